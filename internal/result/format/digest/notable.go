package digest

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pith/pith/internal/result/format/fit"
)

// highlight is a cell that makes its row worth showing.
type highlight struct {
	field *field
	cell  int
}

func (r highlight) row() int32 { return r.field.Rows[r.cell] }

// troubles are the cells that report trouble of one severity: one of each kind,
// rarest first, and then the others in the same order.
type troubles struct{ distinct, others []highlight }

func (l *list) troubles(severity fit.Severity) (found troubles) {
	const most = 2000 // more than any view holds
	type group struct {
		count      int
		turn       int // how many groups before it have as many words
		highlights []highlight
	}
	var groups []*group
	var pattern []byte
	// Rows of one level or status are of different kinds if their messages are.
	messages := slices.IndexFunc(l.fields, func(f *field) bool { return f.role == message && !f.Many })
	for _, f := range l.fields {
		index, turns := map[string]*group{}, map[int]int{}
		for _, flag := range f.flagged {
			if flag.severity != severity {
				continue
			}
			raw := f.Cells[flag.cell].Raw
			if pattern = append(pattern[:0], raw[:min(len(raw), 200)]...); len(raw) > 24 {
				pattern = fit.AppendPattern(pattern[:0], raw[:min(len(raw), 200)])
			}
			if messages >= 0 && f.role != message {
				if i, found := slices.BinarySearch(l.fields[messages].Rows, f.Rows[flag.cell]); found {
					pattern = fit.AppendPattern(pattern, fit.Clip(l.fields[messages].Cells[i].Raw, 200))
				}
			}
			g := index[string(pattern)]
			if g == nil {
				// One error about many names makes many groups, but all of one length.
				length := bytes.Count(pattern, []byte(" "))
				g = &group{turn: turns[length]}
				turns[length]++
				index[string(pattern)], groups = g, append(groups, g)
			}
			if g.count++; g.count <= most {
				g.highlights = append(g.highlights, highlight{f, flag.cell})
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(a.turn/3-b.turn/3, a.count-b.count) })
	for _, g := range groups[:min(len(groups), most)] {
		found.distinct = append(found.distinct, g.highlights[0])
		if len(found.others) < most {
			found.others = append(found.others, g.highlights[1:]...)
		}
	}
	return found
}

// rarities returns a cell for each value that few rows have in a field where
// most rows agree, and for each field that few rows have. Rarest first.
func (l *list) rarities() []highlight {
	var found []highlight
	weight := map[highlight]int{}
	add := func(r highlight, w int) { found, weight[r] = append(found, r), w }
	few := max(1, l.rows/50)
	for _, f := range l.fields {
		kinds := f.values
		if f.patterns != nil {
			kinds = f.patterns
		}
		if f.role == noise || f.filled == 0 || len(kinds) == 0 {
			continue
		}
		tallies := rarestFirst(kinds)
		if f.filled <= few {
			add(highlight{f, tallies[0].cell}, f.filled)
			continue
		}
		if len(tallies) > fewKinds || len(tallies)*8 > f.filled {
			continue
		}
		for _, t := range tallies {
			if t.count <= few {
				add(highlight{f, t.cell}, t.count*len(tallies))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b highlight) int { return weight[a] - weight[b] })
	return found
}

// extremes returns the cells with the greatest and least of each measure, and
// one that could not be compared with them.
func (l *list) extremes() []highlight {
	var greatest, least, uncounted []highlight
	for _, f := range l.fields {
		if e := f.extent; e != nil && f.score > 0 && f.role != identity && f.role != reference && (f.values == nil || len(f.values) > 2) {
			greatest, least = append(greatest, highlight{f, e.most}), append(least, highlight{f, e.least})
			if e.uncounted > 0 {
				uncounted = append(uncounted, highlight{f, e.firstUncounted})
			}
		}
	}
	return slices.Concat(first(greatest, 8), first(least, 6), first(uncounted, 4))
}
