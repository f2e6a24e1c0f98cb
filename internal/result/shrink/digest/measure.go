package digest

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

const exactDigits = 15 // longer numbers may tie as floats

// measure is a number or a time. It compares only with one on the same scale.
type measure struct {
	scale    string  // a currency, "%", or what a time is counted from; empty for a bare number
	value    float64 // of a time, in whole seconds
	fraction float64 // of a second
	digits   string  // of a number, as written
}

func (m *measure) less(other *measure) bool {
	if m.value != other.value {
		return m.value < other.value
	}
	if len(m.digits) <= exactDigits {
		return m.fraction < other.fraction
	}
	whole, _, _ := strings.Cut(m.digits, ".")
	otherWhole, _, _ := strings.Cut(other.digits, ".")
	order := cmp.Or(len(whole)-len(otherWhole), strings.Compare(m.digits, other.digits))
	return order != 0 && order < 0 != (m.value < 0)
}

// read takes a number, also one written in a string, or an ISO 8601 time.
func (m *measure) read(n *node) bool {
	const longest = 48
	switch {
	case n.Kind() == '0':
		return m.readNumber(n.Raw)
	case isDate(n):
		return m.readTime(n.Raw[1 : len(n.Raw)-1])
	case n.Kind() == '"' && len(n.Raw) <= longest:
		return m.readAmount(n.Raw[1 : len(n.Raw)-1])
	}
	return false
}

func (m *measure) readNumber(digits string) bool {
	m.digits = digits
	if len(digits) <= exactDigits && countDigits(digits) == len(digits) {
		// Most are counts, which need none of ParseFloat's care.
		for i := range len(digits) {
			m.value = m.value*10 + float64(digits[i]-'0')
		}
		return true
	}
	value, err := strconv.ParseFloat(digits, 64)
	m.value = value
	return err == nil
}

// readAmount reads 00130, -$12,500.00, 1.5e9 or 12%.
func (m *measure) readAmount(text string) bool {
	text, negative := strings.CutPrefix(text, "-")
	for _, currency := range [...]string{"$", "€", "£", "¥", "₹"} {
		if strings.HasPrefix(text, currency) {
			m.scale, text = currency, text[len(currency):]
			break
		}
	}
	if m.scale == "" && strings.HasSuffix(text, "%") {
		m.scale, text = "%", text[:len(text)-1]
	}
	lead := countDigits(text)
	end := lead
	for lead <= 3 && strings.HasPrefix(text[end:], ",") && text[0] != '0' && countDigits(text[end+1:]) == 3 {
		end += len(",000")
	}
	if strings.HasPrefix(text[end:], ".") {
		end += 1 + countDigits(text[end+1:])
		// Without a point, 12e45 is more likely a hash.
		if rest := text[end:]; len(rest) > 1 && rest[0]|0x20 == 'e' {
			end = len(text)
		}
	}
	if lead == 0 || end < len(text) {
		return false
	}
	digits := strings.TrimLeft(strings.ReplaceAll(text, ",", ""), "0")
	if digits == "" || digits[0] == '.' {
		digits = "0" + digits
	}
	if negative {
		digits = "-" + digits
	}
	return m.readNumber(digits)
}

func countDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}

// readTime reads a date with as much of a time and a zone as it has. time.Parse
// would need a try for each layout, and allocates for each that fails.
func (m *measure) readTime(text string) bool {
	// take reads a number of a fixed width, after one of the separators.
	take := func(separators string, width int) (n int, found bool) {
		rest := text
		if separators != "" {
			if rest == "" || strings.IndexByte(separators, rest[0]) < 0 {
				return 0, false
			}
			rest = rest[1:]
		}
		if countDigits(rest) < width {
			return 0, false
		}
		for i := range width {
			n = n*10 + int(rest[i]-'0')
		}
		text = rest[width:]
		return n, true
	}
	year, _ := take("", 4)
	month, _ := take("-", 2)
	day, _ := take("-", 2)
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return false
	}
	hour, _ := take("T ", 2)
	minute, _ := take(":", 2)
	second, _ := take(":", 2)
	if text != "" && (text[0] == '.' || text[0] == ',') {
		text = text[1:]
		for unit := 0.1; text != "" && text[0]-'0' < 10; unit, text = unit/10, text[1:] {
			m.fraction += unit * float64(text[0]-'0')
		}
	}
	text = strings.TrimPrefix(text, " ")
	east := strings.HasPrefix(text, "+")
	if hours, found := take("+-", 2); found {
		text = strings.TrimPrefix(text, ":")
		minutes, _ := take("", 2)
		if east {
			hours, minutes = -hours, -minutes
		}
		hour, minute, m.scale = hour+hours, minute+minutes, "UTC"
	} else {
		switch {
		case text == "":
			m.scale = "local"
		case text == "Z" || text == "GMT":
			m.scale = "UTC"
		case len(text) >= 3 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "":
			m.scale = text // a zone's name does not give its offset
		default:
			return false
		}
	}
	m.value = float64(time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC).Unix())
	return true
}
