package digest

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// measure is a number or a time. It compares only with one on the same scale.
type measure struct {
	scale    string  // a currency, "%", or what a time is counted from; empty for a bare number
	value    float64 // of a time, in whole seconds
	fraction float64 // of a second
	digits   string  // of a number, as written
}

func (m measure) compare(other measure) int {
	if order := cmp.Or(cmp.Compare(m.value, other.value), cmp.Compare(m.fraction, other.fraction)); order != 0 || len(m.digits) <= 15 {
		return order
	}
	// Numbers too long for a float tie above.
	whole, _, _ := strings.Cut(m.digits, ".")
	otherWhole, _, _ := strings.Cut(other.digits, ".")
	order := cmp.Or(len(whole)-len(otherWhole), strings.Compare(m.digits, other.digits))
	if m.value < 0 {
		return -order
	}
	return order
}

// measureOf reads a number, also one written in a string, or an ISO 8601 time.
func measureOf(n *node) (m measure, ok bool) {
	const longest = 48
	switch {
	case n.Kind() == '0':
		value, err := strconv.ParseFloat(n.Raw, 64)
		return measure{value: value, digits: n.Raw}, err == nil
	case isDate(n):
		return readTime(n.Raw[1 : len(n.Raw)-1])
	case n.Kind() == '"' && len(n.Raw) <= longest:
		return readAmount(n.Raw[1 : len(n.Raw)-1])
	}
	return m, false
}

// readAmount reads 00130, -$12,500.00, 1.5e9 or 12%.
func readAmount(text string) (m measure, ok bool) {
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
		return m, false
	}
	m.digits = strings.TrimLeft(strings.ReplaceAll(text, ",", ""), "0")
	if m.digits == "" || m.digits[0] == '.' {
		m.digits = "0" + m.digits
	}
	if negative {
		m.digits = "-" + m.digits
	}
	value, err := strconv.ParseFloat(m.digits, 64)
	m.value = value
	return m, err == nil
}

func countDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}

// readTime reads a date with as much of a time and a zone as it has. time.Parse
// would need a try for each layout, and allocates for each that fails.
func readTime(text string) (m measure, ok bool) {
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
		return m, false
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
			return m, false
		}
	}
	m.value = float64(time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC).Unix())
	return m, true
}
