package digest

import (
	"maps"
	"slices"
	"strconv"

	"github.com/pith/pith/internal/rawjson"
	"github.com/pith/pith/internal/shrink/fit"
	"github.com/pith/pith/internal/shrink/table"
)

const (
	shortList  = 50 // up to here, a row is kept even if only its id fits
	usualClip  = 100
	maxColumns = 40
)

// list is a collection of records, read as columns.
type list struct {
	path   []string
	source *node
	rows   int
	fields []*field // most telling first
	key    *field   // tells the rows apart, if any does
}

func newList(path []string, source *node) *list {
	l := &list{path: path, source: source, rows: len(source.Kids)}
	whole := table.Whole(source.Kids)
	if source.Kind() == '{' {
		keys := whole.Child("\x00(key)")
		for i := range source.Kids {
			key := rawjson.String("", source.Kids[i].Name)
			keys.Add(int32(i), &key)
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
	l.key = keyOf(l.fields)
	return l
}

// keyOf returns the field that best tells rows apart: an id before a name.
func keyOf(fields []*field) *field {
	for _, suits := range []func(*field) bool{
		func(f *field) bool { return f.role == identity && f.depth == 0 },
		func(f *field) bool { return f.role == reference && f.depth == 0 },
		func(f *field) bool { return f.role != moment && f.role != body && f.role != noise },
		func(*field) bool { return true },
	} {
		if i := slices.IndexFunc(fields, func(f *field) bool { return f.unique && suits(f) }); i >= 0 {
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

// fit returns the most useful sheet that room holds.
func (l *list) fit(room fit.Room) *sheet {
	s := &sheet{list: l, remarks: map[int32][]remark{}}
	spare := room.Share(1, 8)
	var varying []*field
	for _, f := range l.fields {
		switch {
		case f.score < 8 && f != l.key:
		case !f.constant(l.rows):
			varying = append(varying, f)
		case f.score >= 15 && spare.Take(fit.Of(f.name+":,"+string(f.appendCell(nil, 0, usualClip)))):
			s.constants = append(s.constants, f)
		}
	}
	varying = varying[:min(len(varying), 3*maxColumns)]
	if !s.everyRow(varying, room) {
		s.notableRows(varying, room)
	}
	return s
}

// essentials returns the row's id, its name and its state, where it has them.
func (l *list) essentials(varying []*field) []*field {
	var chosen []*field
	if l.key != nil {
		chosen = append(chosen, l.key)
	}
	for _, roles := range [][]role{{label}, {state}, {message}} {
		if i := slices.IndexFunc(varying, func(f *field) bool { return slices.Contains(roles, f.role) && f.score >= 45 }); i >= 0 && varying[i] != l.key {
			chosen = append(chosen, varying[i])
		}
	}
	return chosen
}

// everyRow tries to show all rows, with as many fields as fit.
func (s *sheet) everyRow(varying []*field, room fit.Room) bool {
	if s.rows*2 > room.Tokens {
		return false
	}
	distinct, others := s.troubles(fit.Failure)
	for _, r := range append(distinct, first(others, 10)...) {
		s.note(r)
	}
	if !s.chooseEssentials(varying, room) {
		clear(s.remarks)
		return false
	}
	used := fit.Of(s.String())
	// Fields that do not fit still get their ranges and counts.
	spare := room.Minus(used).Minus(room.Share(1, 16))
	for _, f := range varying {
		if slices.Contains(s.columns, f) || len(s.columns) >= maxColumns {
			continue
		}
		cells := []byte(f.name)
		for row := range int32(s.rows) {
			cells = f.appendCell(append(cells, ','), row, s.clip)
		}
		if spare.Take(fit.Of(string(cells))) {
			s.columns = append(s.columns, f)
		}
	}
	for !room.Fits(s.String()) && len(s.columns) > 1 {
		s.columns = s.columns[:len(s.columns)-1]
	}
	if rarities := s.rarities(); s.rows >= 20 {
		for _, r := range first(rarities, 5) {
			before := s.remarks[r.row()]
			if r.field.score >= 20 {
				s.note(r)
			}
			if !room.Fits(s.String()) {
				s.remarks[r.row()] = before
			}
		}
	}
	if s.rows > 8 {
		s.summarize(slices.DeleteFunc(slices.Clone(varying), func(f *field) bool { return slices.Contains(s.columns, f) }), room.Minus(fit.Of(s.String())))
	}
	for s.clip < room.Bytes {
		if s.clip *= 2; !room.Fits(s.String()) {
			s.clip /= 2
			break
		}
	}
	return true
}

func (s *sheet) chooseEssentials(varying []*field, room fit.Room) bool {
	try := func(columns []*field, clips ...int) bool {
		s.columns = slices.Clone(columns)
		return slices.ContainsFunc(clips, func(clip int) bool { s.clip = clip; return room.Fits(s.String()) && s.tellsRowsApart() })
	}
	s.grade = rowsWithEssentials
	essentials := s.essentials(varying)
	if s.key == nil || s.key.role == plain {
		// Without an id or a name, only its values together say which row this is.
		if essentials = varying[:min(len(varying), 8)]; try(essentials, usualClip, 60, 36) {
			return true
		}
	} else {
		when := slices.IndexFunc(varying, func(f *field) bool { return f.role == moment && f != s.key && f.score >= 45 })
		if when >= 0 && try(append(slices.Clip(essentials), varying[when]), usualClip, 60, 44) ||
			try(essentials, usualClip, 60, 36) || len(essentials) > 3 && try(essentials[:3], 60, 36) {
			return true
		}
	}
	s.grade = rowsWithKey
	if s.rows > shortList {
		// All the names are worth having, with room left to count the rest. Bare ids are not.
		room = room.Share(7, 8)
		name := slices.IndexFunc(essentials, func(f *field) bool { return f.role == label })
		return name >= 0 && s.key != nil && try(essentials[:max(name, slices.Index(essentials, s.key))+1], usualClip, 48)
	}
	s.constants = slices.DeleteFunc(slices.Clone(s.constants), func(f *field) bool { return f.role != state || f.depth > 0 })
	for n := min(len(essentials), 7); n > 0; n-- {
		if try(essentials[:n], usualClip, 60, 36, 20) {
			return true
		}
	}
	s.grade = rowsWithoutKey
	return slices.ContainsFunc(s.fields[:min(len(s.fields), maxColumns)], func(f *field) bool {
		return f.unique && try([]*field{f}, 300, usualClip, 60, 36)
	})
}

// tellsRowsApart reports whether clipping leaves a column that differs in every row.
func (s *sheet) tellsRowsApart() bool {
	return s.key == nil || s.key.role == plain || slices.ContainsFunc(s.columns, func(f *field) bool {
		seen := map[string]bool{}
		for row := range int32(s.rows) {
			seen[string(f.appendCell(nil, row, s.clip))] = true
		}
		return len(seen) == s.rows || len(seen) == len(s.key.values)
	})
}

// notableRows describes all rows by ranges and counts, and shows those that stand out.
func (s *sheet) notableRows(varying []*field, room fit.Room) {
	s.grade, s.shown, s.clip, s.columns = someRows, []int32{}, usualClip, s.essentials(varying)
	s.summarize(varying, room.Share(2, 5))
	failures, moreFailures := s.troubles(fit.Failure)
	warnings, moreWarnings := s.troubles(fit.Warning)
	// The more rows must be shown, the fewer fields each can have.
	width := room.Tokens / min(max(36, 2*(len(failures)+len(moreFailures))), 120)
	for _, f := range s.columns {
		width -= f.cost + 1
	}
	for _, f := range varying {
		if !slices.Contains(s.columns, f) && f.filled*10 >= s.rows && (f.cost < width || len(s.columns) == 0) {
			s.columns, width = append(s.columns, f), width-f.cost-1
		}
	}

	s.shown = []int32{0, int32(s.rows - 1)}
	spare := room.Minus(fit.Of(s.String())).Minus(fit.Of(",(notable)"))
	chosen := map[int32]fit.Room{}
	for _, row := range s.shown {
		chosen[row] = fit.Of(string(s.appendRow(nil, row, true)))
	}
	add := func(row int32) bool {
		need := fit.Of(string(s.appendRow(nil, row, true)))
		if !spare.Take(need.Minus(chosen[row])) {
			return false
		}
		chosen[row] = need
		return true
	}
	rarities := s.rarities()
	for _, r := range slices.Concat(first(failures, 20), first(rarities, 3), first(warnings, 5), first(moreFailures, 10), first(s.extremes(), 4),
		failures, first(moreFailures, 50), first(warnings, 15), s.extremes(), first(rarities, 12), moreFailures, warnings, rarities, first(moreWarnings, 10)) {
		before := s.remarks[r.row()]
		if s.note(r); !add(r.row()) {
			s.remarks[r.row()] = before
		}
	}
	for i := 1; i <= s.rows/2 && add(int32(i)) && add(int32(s.rows-1-i)); {
		i++
	}
	s.shown = slices.Sorted(maps.Keys(chosen))
}

func first(remarks []remark, n int) []remark { return remarks[:min(n, len(remarks))] }

func (s *sheet) summarize(fields []*field, room fit.Room) {
	room = room.Minus(fit.Of("over all rows:\n"))
	for _, f := range fields {
		if line := f.summary(s.rows); line != "" && f.score >= 10 && room.Take(fit.Of(line)) {
			s.summaries += line
		}
	}
}

// note records why a row stands out.
func (s *sheet) note(r remark) {
	known := s.remarks[r.row()]
	if len(known) < 3 && !slices.ContainsFunc(known, func(k remark) bool { return k.field == r.field }) {
		s.remarks[r.row()] = append(slices.Clip(known), r)
	}
}
