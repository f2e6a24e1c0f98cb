package digest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/shrink/fit"
	"github.com/pith/pith/internal/shrink/table"
	"github.com/pith/pith/internal/tokens"
)

const (
	each        = "\x00[]" // the step of a path that enters every item of an array
	maxDepth    = 10
	maxDistinct = 512 // values are counted exactly up to this many
	sampleCells = 64
)

// field is a column of scalars, with what is known of its values. Below an
// array it has any number of cells in a row.
type field struct {
	*table.Column
	name    string
	order   int
	role    role
	exact   bool
	many    bool // lies below an array
	depth   int  // steps below the row, wrappers aside
	score   int
	filled  int               // rows with a value
	values  map[string]*tally // nil beyond maxDistinct
	least   int               // the cells with the extreme number or date, or -1
	most    int
	cost    int // tokens in a typical cell
	unique  bool
	flagged []flag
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
	members, rest := c.Split()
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
		case name.Len() > 0:
			name.WriteString("." + table.Key(fit.Clip(step, 100)))
		default:
			name.WriteString(table.Key(fit.Clip(step, 100)))
		}
	}
	return name.String()
}

// study finds the field's role and reads all its cells.
func (f *field) study(rows int) {
	f.name = cmp.Or(strings.TrimSuffix(pathName(f.Path), "[]"), "value")
	f.many = slices.Contains(f.Path, each)
	f.findRole()
	f.values, f.least, f.most = map[string]*tally{}, -1, -1
	var low, high float64
	lastRow := int32(-1)
	for i, cell := range f.Cells {
		if isEmpty(cell) {
			continue
		}
		if f.Rows[i] != lastRow {
			f.filled, lastRow = f.filled+1, f.Rows[i]
		}
		if f.values != nil {
			if t := f.values[cell.Raw]; t != nil {
				t.count++
			} else if f.values[cell.Raw] = (&tally{1, i}); len(f.values) > maxDistinct {
				f.values = nil
			}
		}
		if severity := f.role.trouble(cell); severity > fit.Calm && (f.role != plain || !f.many) {
			f.flagged = append(f.flagged, flag{i, severity})
		}
		if cell.Kind() == '0' || isDate(cell) {
			// Dates, and integers too long for a float, tie here and compare as text.
			value := 0.0
			if cell.Kind() == '0' {
				value, _ = strconv.ParseFloat(cell.Raw, 64)
			}
			if f.least < 0 || value < low || value == low && cell.Raw < f.Cells[f.least].Raw != (value < 0) {
				f.least, low = i, value
			}
			if f.most < 0 || value > high || value == high && cell.Raw > f.Cells[f.most].Raw != (value < 0) {
				f.most, high = i, value
			}
		}
	}
	// An id still counts where a few records are listed twice.
	f.unique = !f.many && f.filled == rows && (f.values == nil || len(f.values) == rows || f.role == identity && f.depth == 0 && len(f.values)*4 >= rows*3)
	f.rate(rows)
}

func (f *field) findRole() {
	var names []string
	for _, step := range f.Path {
		if step != each {
			names = append(names, step)
		}
	}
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
	}
}

// rate scores how much the field tells for what it costs. At 0 or below it is not shown.
func (f *field) rate(rows int) {
	sampled, links, dates := 0, 0, 0
	for i := 0; i < len(f.Cells); i += len(f.Cells)/sampleCells + 1 {
		if cell := f.Cells[i]; !isEmpty(cell) {
			sampled++
			f.cost += tokens.EstimateString(fit.Clip(strings.Trim(cell.Raw, `"`), 120))
			if isLink(cell) {
				links++
			} else if isDate(cell) {
				dates++
			}
		}
	}
	if f.filled == 0 {
		f.score = -100
		return
	}
	f.cost /= max(sampled, 1)
	named := f.role == moment
	if dates*2 > sampled {
		f.role, f.cost = moment, max(f.cost, 12)
	} else if links*2 > sampled && f.role != address && f.role != identity {
		f.role = noise
	}
	f.score = [...]int{plain: 50, identity: 100, reference: 36, label: 96, message: 84, body: 52, state: 92, class: 66, fault: 90,
		success: 70, exit: 70, moment: 72, address: 16, noise: -20}[f.role]
	if f.role.telling() && !f.exact || f.role == moment && !named {
		f.score -= 28
	}
	if f.depth > 0 && (f.role == identity || f.role == class) {
		f.score /= 2 // of another thing, the name says more
	}
	for range f.depth {
		f.score = f.score * 7 / 10
	}
	if strings.HasPrefix(f.Cells[0].Raw, `"{`) {
		f.score /= 4 // JSON inside a string
	}
	if f.many {
		f.score = f.score * 8 / 10
	}
	if f.score > 0 {
		f.score = f.score * 60 / (60 + min(f.cost*len(f.Cells)/f.filled, 60))
		f.score = f.score * (rows + 2*f.filled) / (3 * rows)
	}
}

// constant reports whether every row has the one same value.
func (f *field) constant(rows int) bool {
	return len(f.values) == 1 && f.filled == rows && len(f.Cells) == rows
}

// rank sorts fields from most to least telling. Each further date, and each
// further detail of one nested thing, tells less than the one before.
func rank(fields []*field, rows int) {
	byScore := func(a, b *field) int { return cmp.Or(b.score-a.score, a.order-b.order) }
	slices.SortFunc(fields, byScore)
	moments, details := 0, map[string]int{}
	for i, f := range fields {
		if f.score <= 0 {
			break
		}
		if f.depth > 0 {
			parent := pathName(f.Path[:len(f.Path)-1])
			f.score = max(1, f.score*2/(2+details[parent]))
			details[parent]++
		}
		if f.constant(rows) {
			continue
		}
		if f.role == moment {
			if f.score = max(1, f.score*2/(2+moments)); moments == 0 && f.depth < 2 {
				f.score = max(f.score, 66)
			}
			moments++
		}
		if i < 200 && slices.ContainsFunc(fields[:i], f.copies) {
			f.score = 0
		}
	}
	slices.SortFunc(fields, byScore)
}

func (f *field) copies(other *field) bool {
	return f.cost > 2 && slices.EqualFunc(f.Cells, other.Cells, func(a, b *node) bool { return a.Raw == b.Raw })
}

// appendCell appends what the field holds in a row, clipped to about size bytes.
func (f *field) appendCell(dst []byte, row int32, size int) []byte {
	first, _ := slices.BinarySearch(f.Rows, row)
	end, _ := slices.BinarySearch(f.Rows, row+1)
	if first == end {
		return dst
	}
	if !f.many {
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
	text, _ := shorten(n, f.role, size)
	return table.AppendText(dst, text)
}

// summary describes the values of all rows, or is empty if nothing brief does.
func (f *field) summary(rows int) string {
	const listed, fewNumbers = 12, 6
	var parts []string
	switch {
	case f.least >= 0 && (f.values == nil || len(f.values) > fewNumbers):
		parts = append(parts, "min "+f.Cells[f.least].Text(), "max "+f.Cells[f.most].Text())
	case len(f.values) == 0 || len(f.values) > 3 && len(f.values)*2 > f.filled:
		return ""
	default:
		common := f.tallies()
		slices.Reverse(common)
		shown := len(common)
		if shown > listed {
			if shown = listed / 2; common[0].count*len(common) < 2*len(f.Cells) {
				parts, common, shown = append(parts, fit.Count(len(common), "distinct value")), nil, 0
			}
		}
		for _, t := range common[:shown] {
			parts = append(parts, string(f.appendValue(nil, t.cell, 48))+" ×"+strconv.Itoa(t.count))
		}
		if shown < len(common) {
			parts = append(parts, fit.Count(len(common)-shown, "other value"))
		}
	}
	if f.filled < rows {
		parts = append(parts, "empty ×"+strconv.Itoa(rows-f.filled))
	}
	return "  " + f.name + ": " + strings.Join(parts, ", ") + "\n"
}

// tallies returns the field's values, rarest first.
func (f *field) tallies() []*tally {
	all := make([]*tally, 0, len(f.values))
	for _, t := range f.values {
		all = append(all, t)
	}
	slices.SortFunc(all, func(a, b *tally) int { return cmp.Or(a.count-b.count, b.cell-a.cell) })
	return all
}
