package digest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/result/format/fit"
)

const exactDigits = 15 // longer numbers may tie as floats

// measure is a number or a time. It compares only with one on the same scale.
type measure struct {
	scale    string  // a currency, a unit, or what a time is counted from; empty for a plain number
	value    float64 // of a time, in whole seconds
	fraction int     // of a second, in nanoseconds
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

// read takes a number, also one written in a string, a size, a duration or an ISO 8601 time.
func (m *measure) read(n *node) bool {
	const longest = 48
	switch {
	case n.Kind() == '0':
		return m.readNumber(n.Raw)
	case isDate(n):
		return m.readTime(n.Raw[1 : len(n.Raw)-1])
	case n.Kind() == '"' && len(n.Raw) <= longest:
		text := n.Raw[1 : len(n.Raw)-1]
		if value, unit, ok := fit.Quantity(text); ok && unit != "" {
			m.value, m.scale = value, unit
			return true
		}
		return m.readAmount(text)
	}
	return false
}

func (m *measure) readNumber(digits string) bool {
	if m.digits = digits; len(digits) <= exactDigits && countDigits(digits) == len(digits) {
		count, _ := strconv.Atoi(digits) // several times faster than ParseFloat
		m.value = float64(count)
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

// readTime reads a date with as much of a time and a zone as it has.
func (m *measure) readTime(text string) bool {
	zone := strings.TrimLeft(text[len(time.DateOnly):], "T :.,0123456789")
	clock, layout := strings.TrimSuffix(text[:len(text)-len(zone)], " "), time.DateTime
	if strings.Contains(clock, "T") {
		layout = time.RFC3339
	}
	at, err := time.Parse(layout[:min(len(clock), len(time.DateTime))], clock)
	m.value, m.fraction, m.scale = float64(at.Unix()), at.Nanosecond(), "UTC"
	switch {
	case zone == "":
		m.scale = "local"
	case len(zone) >= 3 && (zone[0] == '+' || zone[0] == '-'):
		offset, _ := strconv.Atoi((strings.Replace(zone, ":", "", 1) + "00")[:5]) // ±hhmm
		m.value -= float64(offset/100*3600 + offset%100*60)
	case zone != "Z" && zone != "GMT":
		m.scale = zone // a zone's name does not give its offset
		return err == nil && len(zone) >= 3 && strings.Trim(zone, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	}
	return err == nil
}

// extent is the range of a field's cells that are on one scale.
type extent struct {
	least, most int // cells
	low, high   measure
	count       int
	// The cells that it leaves out, not counting empty ones, and the first of them.
	uncounted, firstUncounted int
}

// findExtent returns the range that takes in most of the values, or nil if none does.
func findExtent(cells []*node, values int) *extent {
	byScale, unread := map[string]*extent{}, 0
	var e *extent
	for i, cell := range cells {
		var m measure
		read := m.read(cell)
		if read && (e == nil || e.low.scale != m.scale) {
			e = byScale[m.scale]
		}
		if !read {
			if unread++; (unread-len(cells)+values)*2 > values {
				return nil
			}
		} else if e == nil {
			byScale[m.scale] = &extent{least: i, most: i, low: m, high: m, count: 1}
		} else if e.count++; m.less(&e.low) {
			e.least, e.low = i, m
		} else if e.high.less(&m) {
			e.most, e.high = i, m
		}
	}
	for scale, e := range byScale {
		if e.uncounted = values - e.count; e.uncounted < e.count {
			if e.uncounted > 0 {
				e.firstUncounted = slices.IndexFunc(cells, func(cell *node) bool { var m measure; return !isEmpty(cell) && (!m.read(cell) || m.scale != scale) })
			}
			return e
		}
	}
	return nil
}

// isVersion reports whether the field's numbers only look like decimals: 1.10 comes after 1.9.
func (f *field) isVersion() bool {
	return strings.Contains(strings.ToLower(f.name), "version") &&
		slices.ContainsFunc(f.Cells, func(cell *node) bool { return strings.Contains(cell.Raw, ".") })
}
