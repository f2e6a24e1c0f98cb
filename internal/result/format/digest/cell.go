package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

// appendCell appends what the field holds in a row, clipped to about size bytes.
func (f *field) appendCell(dst []byte, row int32, size int) []byte {
	first, _ := slices.BinarySearch(f.Rows, row)
	end, _ := slices.BinarySearch(f.Rows, row+1)
	if first == end {
		return dst
	}
	if !f.Many {
		return f.appendValue(dst, first, size)
	}
	start := len(dst)
	dst = append(dst, '[')
	if cells := f.Cells[first:end]; len(cells) > 1 && len(cells[0].Raw) > size {
		// No room for the first: the shortest stands for them all.
		shortest := slices.Index(cells, slices.MinFunc(cells, func(a, b *node) int { return len(a.Raw) - len(b.Raw) }))
		return append(f.appendValue(dst, first+shortest, size), ",… "+strconv.Itoa(len(cells)-1)+" more]"...)
	}
	for i := first; i < end; i++ {
		if i > first {
			dst = append(dst, ',')
			if len(dst)-start > min(size, usualClip) {
				dst = append(dst, "… "+strconv.Itoa(end-i)+" more"...)
				break
			}
		}
		dst = f.appendValue(dst, i, size)
	}
	return append(dst, ']')
}

func (f *field) appendValue(dst []byte, cell, size int) []byte {
	n := f.Cells[cell]
	switch {
	case len(n.Kids) > 0:
		return append(dst, "…"...)
	case n.Kind() != '"':
		return append(dst, n.Raw...)
	}
	text, clipped := shorten(n, f.role, size)
	if _, flagged := slices.BinarySearchFunc(f.flagged, cell, func(a flag, cell int) int { return a.cell - cell }); clipped && flagged {
		_, at := fit.FindTrouble(fit.Clip(n.Text(), 400))
		text = fit.ClipAround(n.Text(), at, size)
	}
	return table.AppendText(dst, text)
}

// summary describes the values of all rows, or is empty if nothing brief does.
func (f *field) summary(rows int) string {
	const listed, fewNumbers = 12, 6
	var parts []string
	switch {
	case f.extent != nil && (f.values == nil || len(f.values) > fewNumbers):
		e := f.extent
		parts = append(parts, "min "+f.Cells[e.least].Text(), "max "+f.Cells[e.most].Text())
		if e.uncounted > 0 {
			parts = append(parts, "not counting "+phrase.Count(e.uncounted, "value")+" like "+string(f.appendValue(nil, e.firstUncounted, 48)))
		}
	case f.role == state && len(f.patterns) > 1 && len(f.patterns) <= listed:
		for _, t := range slices.Backward(rarestFirst(f.patterns)) {
			parts = append(parts, "like "+string(f.appendValue(nil, t.cell, 48))+" ×"+strconv.Itoa(t.count))
		}
	case len(f.values) == 0 || len(f.values) > 3 && len(f.values)*2 > f.filled:
		return ""
	default:
		common := rarestFirst(f.values)
		slices.Reverse(common)
		shown := len(common)
		if shown > listed {
			if shown = listed / 2; common[0].count*len(common) < 2*len(f.Cells) {
				parts, common, shown = append(parts, phrase.Count(len(common), "distinct value")), nil, 0
			}
		}
		for _, t := range common[:shown] {
			parts = append(parts, string(f.appendValue(nil, t.cell, 48))+" ×"+strconv.Itoa(t.count))
		}
		if shown < len(common) {
			parts = append(parts, phrase.Count(len(common)-shown, "other value"))
		}
	}
	if f.filled < rows {
		parts = append(parts, "empty ×"+strconv.Itoa(rows-f.filled))
	}
	return "  " + f.name + ": " + strings.Join(parts, ", ") + "\n"
}

// shorten clips a string to about size bytes. An id is never clipped, nor is
// any other single word of a length that an id could have.
func shorten(n *node, r role, size int) (text string, clipped bool) {
	const longestID, longestCursor = 300, 3000
	if text = n.Text(); len(text) <= size+8 {
		return text, false
	}
	oneWord := len(text) <= longestCursor && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' })
	if r == identity && len(text) <= longestID || oneWord && (len(text) <= longestID || r == paging || r == identity || r == reference) {
		return text, false
	}
	if len(text) > longestID && !strings.ContainsFunc(text[:longestID], func(c rune) bool { return c == ' ' || c > '~' }) {
		size = min(size, 60) // more of a blob tells no more
	}
	return fit.Clip(text, size), true
}
