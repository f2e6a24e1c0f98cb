package digest

import (
	"slices"
	"strings"
)

// extent is the range of a field's cells that are on one scale.
type extent struct {
	least, most int // cells
	low, high   measure
	first       int // the first cell in it
	count       int
	// The cells that it leaves out, not counting empty ones, and the first of them.
	strays, stray int
}

// findExtent returns the range that takes in most of the field's values, or nil if none does.
func (f *field) findExtent() *extent {
	const mostScales = 8
	var extents []*extent
	if strings.Contains(strings.ToLower(f.name), "version") && slices.ContainsFunc(f.Cells, func(cell *node) bool { return strings.Contains(cell.Raw, ".") }) {
		return nil // 1.10 comes after 1.9
	}
	values, unread, firstUnread := 0, 0, len(f.Cells)
	for i, cell := range f.Cells {
		if isEmpty(cell) {
			continue
		}
		values++
		m, ok := measureOf(cell)
		k := slices.IndexFunc(extents, func(e *extent) bool { return e.low.scale == m.scale })
		switch {
		case !ok || k < 0 && len(extents) == mostScales:
			if unread, firstUnread = unread+1, min(firstUnread, i); unread*2 > len(f.Cells) {
				return nil
			}
		case k < 0:
			extents = append(extents, &extent{least: i, most: i, low: m, high: m, first: i, count: 1})
		default:
			extents[k].add(i, m)
		}
	}
	k := slices.IndexFunc(extents, func(e *extent) bool { return e.count*2 > values })
	if k < 0 {
		return nil
	}
	widest := extents[k]
	widest.strays, widest.stray = values-widest.count, firstUnread
	for _, other := range slices.Delete(extents, k, k+1) {
		widest.stray = min(widest.stray, other.first)
	}
	return widest
}

func (e *extent) add(cell int, m measure) {
	if e.count++; m.compare(e.low) < 0 {
		e.least, e.low = cell, m
	} else if m.compare(e.high) > 0 {
		e.most, e.high = cell, m
	}
}
