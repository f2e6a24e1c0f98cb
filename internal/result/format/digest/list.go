package digest

import (
	"slices"
	"strconv"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

const (
	shortList  = 50 // up to here, a row is kept even if only its id fits
	usualClip  = 100
	maxColumns = 40
)

// list is a collection of records, read as columns.
type list struct {
	path   []string
	trail  []*node // from the root to source
	source *node
	rows   int
	first  int      // the number of the first row
	fields []*field // most telling first
	key    *field   // tells the rows apart, if any does

	failures, warnings troubles
}

// study reads the list's fields, once.
func (l *list) study() {
	if l.fields != nil {
		return
	}
	source := l.source
	whole := table.Whole(source.Kids)
	if source.Kind() == '{' {
		keys := whole.Child("\x00(key)")
		for i := range source.Kids {
			keys.Add(int32(i), new(rawjson.String("", source.Kids[i].Name)))
		}
		l.fields = flatten(keys, nil)
	}
	for _, c := range positions(whole) {
		l.fields = flatten(c, l.fields)
	}
	for _, f := range l.fields {
		f.study(l.rows)
	}
	rank(l.fields, l.rows)
	l.key, l.failures, l.warnings = keyOf(l.fields), l.troubles(fit.Failure), l.troubles(fit.Warning)
}

// keyOf returns the field that best tells rows apart: an id before a name.
func keyOf(fields []*field) *field {
	opening := slices.MinFunc(fields, func(a, b *field) int { return a.order - b.order })
	for _, suits := range []func(*field) bool{
		func(f *field) bool { return f.role == identity && f.depth == 0 },
		// A record that opens with function_name is known by that, not by a revision_id.
		func(f *field) bool { return f == opening && f.role == label && !f.exact },
		func(f *field) bool { return f.role == reference && f.depth == 0 && !f.isIncidental() },
		func(f *field) bool {
			return f.role != timestamp && f.role != body && f.role != noise && !f.isIncidental()
		},
		func(*field) bool { return true },
	} {
		if i := slices.IndexFunc(fields, func(f *field) bool { return f.unique && !f.derived && suits(f) }); i >= 0 {
			return fields[i]
		}
	}
	return nil
}

// positions splits rows that are arrays of one length, as from SQL, into columns.
func positions(whole *table.Column) []*table.Column {
	width := len(whole.Cells[0].Kids)
	if width == 0 || width > 200 || slices.ContainsFunc(whole.Cells, func(row *node) bool { return row.Kind() != '[' || len(row.Kids) != width }) {
		return []*table.Column{whole}
	}
	columns := make([]*table.Column, width)
	for k := range columns {
		columns[k] = whole.Child("\x00[" + strconv.Itoa(k) + "]")
		for i, row := range whole.Cells {
			columns[k].Add(int32(i), &row.Kids[k])
		}
	}
	return columns
}
