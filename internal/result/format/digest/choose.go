package digest

import (
	"maps"
	"slices"

	"github.com/pith/pith/internal/result/format/fit"
)

// fit returns the most useful projection that room holds.
func (l *list) fit(room fit.Room) *projection {
	s := &projection{list: l, highlights: map[int32][]highlight{}}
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
	for _, wanted := range []role{label, state, message} {
		i := slices.IndexFunc(varying, func(f *field) bool {
			return f.role == wanted && (f.score >= 45 || wanted == label && f.unique && f.depth == 0)
		})
		if i >= 0 && varying[i] != l.key {
			chosen = append(chosen, varying[i])
		}
	}
	return chosen
}

// everyRow tries to show all rows, with as many fields as fit.
func (s *projection) everyRow(varying []*field, room fit.Room) bool {
	if s.rows*2 > room.Tokens {
		return false
	}
	for _, r := range slices.Concat(s.failures.distinct, first(s.failures.others, 10)) {
		s.note(r)
	}
	if !s.chooseEssentials(varying, room) {
		clear(s.highlights)
		return false
	}
	// The estimate's error on a rare word adds up down a column, so extras keep a wider margin.
	used, essential, modest := fit.Of(s.String()), len(s.columns), room.Share(9, 10)
	// Fields that do not fit still get their ranges and counts.
	spare := modest.Minus(used).Minus(room.Share(1, 20))
	refused := false
	for _, f := range varying {
		// A column that is nearly empty is cheap, and tells as little.
		if slices.Contains(s.columns, f) || len(s.columns) >= maxColumns || f.filled*10 < s.rows && f.score < 15 || f.opaque && refused {
			continue
		}
		cells := []byte(f.name)
		for row := range int32(s.rows) {
			cells = f.appendCell(append(cells, ','), row, s.clip)
		}
		if spare.Take(fit.Of(string(cells))) {
			s.columns = append(s.columns, f)
		} else {
			refused = refused || f.cost < 16
		}
	}
	for !modest.Fits(s.String()) && len(s.columns) > essential {
		s.columns = s.columns[:len(s.columns)-1]
	}
	if s.rows > shortList && s.onlyIDs(varying) {
		clear(s.highlights)
		return false
	}
	if s.rows >= 20 {
		for _, r := range slices.Concat(first(s.rarities(), 5), first(s.extremes(), 2)) {
			before := s.highlights[r.row()]
			if r.field.score >= 20 {
				s.note(r)
			}
			if !room.Fits(s.String()) {
				s.highlights[r.row()] = before
			}
		}
	}
	if s.rows > 8 {
		s.summarize(slices.DeleteFunc(slices.Clone(varying), func(f *field) bool { return slices.Contains(s.columns, f) }), modest.Minus(fit.Of(s.String())))
	}
	for s.clip < room.Bytes {
		if s.clip *= 2; !modest.Fits(s.String()) {
			s.clip /= 2
			break
		}
	}
	return true
}

// onlyIDs reports whether the columns say nothing of most rows but their ids, though there is more to say.
func (s *projection) onlyIDs(varying []*field) bool {
	tells := func(f *field) bool { return f != s.key && f.filled*2 >= s.rows }
	return s.key != nil && (s.key.role == identity || s.key.role == reference || s.key.extent != nil) &&
		!slices.ContainsFunc(s.columns, tells) && slices.ContainsFunc(varying, tells)
}

func (s *projection) chooseEssentials(varying []*field, room fit.Room) bool {
	try := func(columns []*field, clips ...int) bool {
		s.columns = slices.Clone(columns)
		return slices.ContainsFunc(clips, func(clip int) bool { s.clip = clip; return s.fits(room) && s.tellsRowsApart() })
	}
	s.coverage = rowsWithEssentials
	essentials := s.essentials(varying)
	if s.key == nil || s.key.role == plain {
		// Without an id or a name, only its values together say which row this is.
		if essentials = varying[:min(len(varying), 8)]; try(essentials, usualClip, 60, 36) {
			return true
		}
	} else {
		dated := withFirst(essentials, varying, func(f *field) bool { return f.role == timestamp && f.score >= 45 })
		if slices.ContainsFunc(essentials, func(f *field) bool { return f.role == message }) {
			// Who said it is part of a message.
			if signed := withFirst(dated, varying, (*field).namesAuthor); len(signed) > len(dated) && try(signed, usualClip, 60, 44) {
				return true
			}
		}
		if reached := withFirst(dated, varying, func(f *field) bool { return f.mail && f.depth < 2 && f.score > 0 }); len(reached) > len(dated) && try(reached, usualClip, 60, 44) {
			return true
		}
		if len(dated) > len(essentials) && try(dated, usualClip, 60, 44) ||
			try(essentials, usualClip, 60, 36) || len(essentials) > 3 && try(essentials[:3], 60, 36) {
			return true
		}
	}
	s.coverage = rowsWithKey
	if s.rows > shortList {
		// All the names are worth having, with room left to count the rest. Ids alone are not.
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
	s.coverage = rowsWithoutKey
	candidates := s.fields[:min(len(s.fields), maxColumns)]
	if slices.ContainsFunc(candidates, func(f *field) bool { return f.unique && try([]*field{f}, 300, usualClip, 60, 36) }) {
		return true
	}
	// The index still tells the rows apart.
	return slices.ContainsFunc(varying, func(f *field) bool {
		s.columns, s.clip = []*field{f}, 48
		return f != s.key && s.fits(room)
	})
}

// withFirst returns chosen with the first of fields that suits, unless it has one that does.
func withFirst(chosen, fields []*field, suits func(*field) bool) []*field {
	if i := slices.IndexFunc(fields, suits); i >= 0 && !slices.ContainsFunc(chosen, suits) {
		return append(slices.Clip(chosen), fields[i])
	}
	return chosen
}

// tellsRowsApart reports whether clipping leaves a column that differs in every row.
func (s *projection) tellsRowsApart() bool {
	return s.key == nil || s.key.role == plain || slices.ContainsFunc(s.columns, func(f *field) bool {
		seen := map[string]bool{}
		for row := range int32(s.rows) {
			seen[string(f.appendCell(nil, row, s.clip))] = true
		}
		return len(seen) == s.rows || len(seen) == len(s.key.values)
	})
}

// notableRows describes all rows by ranges and counts, and shows those that stand out.
func (s *projection) notableRows(varying []*field, room fit.Room) {
	s.coverage, s.shown, s.clip, s.columns = someRows, []int32{}, usualClip, s.essentials(varying)
	s.summarize(varying, room.Share(2, 5))
	failures, moreFailures, warnings, moreWarnings := s.failures.distinct, s.failures.others, s.warnings.distinct, s.warnings.others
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
	chosen, columns := map[int32]fit.Room{}, inOrder(s.columns)
	for _, row := range s.shown {
		chosen[row] = fit.Of(string(s.appendRow(nil, columns, row, true)))
	}
	add := func(row int32) bool {
		need := fit.Of(string(s.appendRow(nil, columns, row, true)))
		if !spare.Take(need.Minus(chosen[row])) {
			return false
		}
		chosen[row] = need
		return true
	}
	rarities := s.rarities()
	for _, r := range slices.Concat(first(failures, 20), first(rarities, 3), first(warnings, 5), first(moreFailures, 10), first(s.extremes(), 4),
		failures, first(moreFailures, 50), first(warnings, 15), s.extremes(), first(rarities, 12), moreFailures, warnings, rarities, first(moreWarnings, 10)) {
		if spare.Tokens < 4 {
			break
		}
		before := s.highlights[r.row()]
		if s.note(r); !add(r.row()) {
			s.highlights[r.row()] = before
		}
	}
	for i := 1; i <= s.rows/2 && add(int32(i)) && add(int32(s.rows-1-i)); {
		i++
	}
	s.shown = slices.Sorted(maps.Keys(chosen))
}

func first(highlights []highlight, n int) []highlight { return highlights[:min(n, len(highlights))] }

func (s *projection) summarize(fields []*field, room fit.Room) {
	room = room.Minus(fit.Of("over all rows:\n"))
	for _, f := range fields {
		if line := f.summary(s.rows); line != "" && f.score >= 10 && room.Take(fit.Of(line)) {
			s.summaries += line
		}
	}
}

// note records why a row stands out.
func (s *projection) note(r highlight) {
	known := s.highlights[r.row()]
	if len(known) < 3 && !slices.ContainsFunc(known, func(k highlight) bool { return k.field == r.field }) {
		s.highlights[r.row()] = append(slices.Clip(known), r)
	}
}
