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

// survey gathers the ranges of a field's cells, one for each scale.
type survey struct {
	extents             []extent
	cells               int // in the field, empty ones too
	unread, firstUnread int // those that are in no range
}

func (s *survey) add(i int, cell *node) {
	const mostScales = 8
	if s.unread*2 > s.cells {
		return // no range can take in most of them
	}
	var m measure
	if m.read(cell) {
		for k := range s.extents {
			if e := &s.extents[k]; e.low.scale == m.scale {
				e.add(i, &m)
				return
			}
		}
		if len(s.extents) < mostScales {
			s.extents = append(s.extents, extent{least: i, most: i, low: m, high: m, first: i, count: 1})
			return
		}
	}
	if s.unread++; s.unread == 1 {
		s.firstUnread = i
	}
}

// widest returns the range that takes in most of the values, or nil if none does.
func (s *survey) widest() *extent {
	values, stray := s.unread, s.cells
	if s.unread > 0 {
		stray = s.firstUnread
	}
	for _, e := range s.extents {
		values += e.count
	}
	var widest *extent
	for k := range s.extents {
		if e := &s.extents[k]; e.count*2 > values {
			widest = e
		} else {
			stray = min(stray, e.first)
		}
	}
	if widest != nil {
		widest.strays, widest.stray = values-widest.count, stray
	}
	return widest
}

func (e *extent) add(cell int, m *measure) {
	if e.count++; m.less(&e.low) {
		e.least, e.low = cell, *m
	} else if e.high.less(m) {
		e.most, e.high = cell, *m
	}
}

// isVersion reports whether the field's numbers only look like decimals: 1.10 comes after 1.9.
func (f *field) isVersion() bool {
	return strings.Contains(strings.ToLower(f.name), "version") &&
		slices.ContainsFunc(f.Cells, func(cell *node) bool { return strings.Contains(cell.Raw, ".") })
}
