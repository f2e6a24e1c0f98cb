package digest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

const (
	each        = "\x00[]"               // the step of a path that enters every item of an array
	further     = "\x00(further fields)" // stands for the members beyond maxFields
	maxFields   = 1000
	maxDepth    = 10
	maxDistinct = 512 // values are counted exactly up to this many
	fewKinds    = 24  // among more kinds of value, none stands out
	sampleCells = 64
)

// field is a column of scalars, with what is known of its values. Below an
// array it has any number of cells in a row.
type field struct {
	*table.Column
	name     string
	order    int
	role     role
	exact    bool
	depth    int // steps below the row, wrappers aside
	score    int
	filled   int               // rows with a value
	values   map[string]*tally // nil beyond maxDistinct
	patterns map[string]*tally // of texts too varied to count, with their numbers masked; nil beyond fewKinds
	extent   *extent           // nil unless most values are numbers or times
	cost     int               // tokens in a typical cell
	unique   bool
	opaque   bool // its values are hashes or random keys
	mail     bool // its values are e-mail addresses
	derived  bool // it says nothing that another field does not
	flagged  []flag
}

type tally struct{ count, cell int }

type flag struct {
	cell     int
	severity fit.Severity
}

// flatten returns the columns of scalars below c.
func flatten(c *table.Column, fields []*field) []*field {
	if len(c.Cells) == 0 {
		return fields
	}
	if len(c.Path) >= maxDepth || !slices.ContainsFunc(c.Cells, func(cell *node) bool { return len(cell.Kids) > 0 }) {
		return append(fields, &field{Column: c, order: len(fields)})
	}
	// Where names are data, such as ids, there would be a column for each cell.
	overflowed := false
	members, rest := c.Split(func(name string, columns int) bool {
		admitted := columns < max(maxColumns, maxFields-len(fields)) || columns < 2*maxFields && roleOfWord(name).telling()
		overflowed = overflowed || !admitted
		return admitted
	})
	scalars, items := &table.Column{Path: c.Path}, c.Child(each)
	for i, cell := range rest.Cells {
		if cell.IsScalar() && !isEmpty(cell) {
			scalars.Add(rest.Rows[i], cell)
		}
		for k := range cell.Kids {
			items.Add(rest.Rows[i], &cell.Kids[k])
		}
	}
	for _, below := range append(append([]*table.Column{scalars}, members...), items) {
		fields = flatten(below, fields)
	}
	if overflowed {
		fields = append(fields, &field{Column: c.Child(further), order: len(fields)})
	}
	return fields
}

func pathName(path []string) string {
	var name strings.Builder
	for _, step := range path {
		switch {
		case step == each:
			name.WriteString("[]")
		case step != "" && step[0] == 0:
			name.WriteString(step[1:])
		default:
			name.WriteString("." + table.Key(fit.Clip(step, 100)))
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

// study finds the field's role and reads all its cells.
func (f *field) study(rows int) {
	f.name = cmp.Or(pathName(f.Path), "value")
	f.Many = f.Many || slices.Contains(f.Path, each)
	f.findRole()
	f.values = map[string]*tally{}
	values, lastRow := 0, int32(-1)
	for i, cell := range f.Cells {
		if isEmpty(cell) {
			continue
		}
		if values++; f.Rows[i] != lastRow {
			f.filled, lastRow = f.filled+1, f.Rows[i]
		}
		if f.values != nil {
			if t := f.values[cell.Raw]; t != nil {
				t.count++
			} else if f.values[cell.Raw] = (&tally{1, i}); len(f.values) > maxDistinct {
				f.values = nil
			}
		}
		if severity := f.role.trouble(cell); severity > fit.Calm && (f.role != plain || !f.Many) {
			f.flagged = append(f.flagged, flag{i, severity})
		}
	}
	if f.extent = findExtent(f.Cells, values); f.extent != nil && f.isVersion() {
		f.extent = nil
	}
	f.findPatterns()
	// An id still counts where a few records are listed twice.
	f.unique = !f.Many && f.filled == rows && (f.values == nil || len(f.values) == rows || f.role == identity && f.depth == 0 && len(f.values)*4 >= rows*3)
	f.rate(rows)
}

// findPatterns counts texts that differ only in their numbers, such as "Up 5 minutes", as one.
func (f *field) findPatterns() {
	if f.extent != nil || f.values != nil && len(f.values) <= fewKinds || f.role == identity || f.role == reference || f.role == noise {
		return
	}
	patterns := map[string]*tally{}
	var pattern []byte
	for i, cell := range f.Cells {
		if isEmpty(cell) {
			continue
		}
		// A lone word may be a hash, which has a digit or none by chance.
		text := cell.Raw
		if len(text) > 2*usualClip || len(patterns) == 0 && f.role != state && !strings.Contains(text, " ") {
			return
		}
		pattern = fit.AppendPattern(pattern[:0], text)
		if t := patterns[string(pattern)]; t != nil {
			t.count++
		} else if patterns[string(pattern)] = (&tally{1, i}); len(patterns) > fewKinds {
			return
		}
	}
	f.patterns = patterns
}

func (f *field) findRole() {
	names := slices.DeleteFunc(slices.Clone(f.Path), func(step string) bool { return step == each })
	if len(names) == 0 {
		f.role = message
		return
	}
	f.role, f.exact = roleOf(names[len(names)-1])
	for i, name := range names[:len(names)-1] {
		outer, _ := roleOf(name)
		switch direct := i == len(names)-2; {
		case outer == noise:
			f.role = noise
		case direct && (outer == state || outer == class) && f.role == label:
			f.role = outer // status.name
		case direct && outer == fault && f.role != noise:
			f.role = fault // error.code
		case !isWrapper(name):
			f.depth++
		}
	}
	if f.role == paging {
		f.role = plain // inside a row, a count is just a number
		if strings.EqualFold(names[len(names)-1], "total") {
			f.role = amount
		}
	}
}

// constant reports whether every row has the one same value.
func (f *field) constant(rows int) bool {
	return len(f.values) == 1 && f.filled == rows && len(f.Cells) == rows
}

// rarestFirst returns the tallies of a field's values or patterns.
func rarestFirst(tallies map[string]*tally) []*tally {
	return slices.SortedFunc(maps.Values(tallies), func(a, b *tally) int { return cmp.Or(a.count-b.count, b.cell-a.cell) })
}
