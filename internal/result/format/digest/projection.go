package digest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
)

// projection is one choice of what to show of a list.
type projection struct {
	*list
	constants  []*field
	columns    []*field
	summaries  string
	shown      []int32 // the rows, or nil for all
	highlights map[int32][]highlight
	clip       int
	coverage   coverage
}

// coverage says how much of what matters a projection shows.
type coverage int

const (
	someRows       coverage = iota
	rowsWithoutKey          // told apart by their index and something cheaper than their ids
	rowsWithKey
	rowsWithEssentials
)

// hidden returns the highlights on a row that its columns do not show.
func (s *projection) hidden(row int32) []highlight {
	return slices.DeleteFunc(slices.Clone(s.highlights[row]), func(r highlight) bool {
		return !r.field.Many && slices.Contains(s.columns, r.field) || slices.Contains(s.constants, r.field)
	})
}

func inOrder(fields []*field) []*field {
	return slices.SortedFunc(slices.Values(fields), func(a, b *field) int { return a.order - b.order })
}

func (s *projection) appendRow(dst []byte, columns []*field, row int32, notable bool) []byte {
	if s.coverage <= rowsWithoutKey {
		dst = append(strconv.AppendInt(dst, int64(s.first)+int64(row), 10), ',')
	}
	for _, f := range columns {
		clip := s.clip
		if slices.ContainsFunc(s.highlights[row], func(r highlight) bool { return r.field == f }) {
			clip = max(clip, 200)
		}
		dst = append(f.appendCell(dst, row, clip), ',')
	}
	if notable {
		for i, r := range s.hidden(row) {
			if i > 0 {
				dst = append(dst, "; "...)
			}
			dst = r.field.appendValue(append(dst, r.field.name+"="...), r.cell, 200)
		}
	} else if len(dst) > 0 && dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, '\n')
}

// fits is for a projection of every row. Most that are tried are far too large, and are not written out.
func (s *projection) fits(room fit.Room) bool {
	columns, step := inOrder(s.columns), s.rows/16+1
	var sample []byte
	for row := 0; step > 4 && row < s.rows; row += step {
		sample = s.appendRow(sample, columns, int32(row), false)
	}
	return room.Share(2, 1).Holds(fit.Of(string(sample)).Share(step, 1)) && room.Fits(s.String())
}

// String returns the projection's lines, each with its newline.
func (s *projection) String() string {
	out := []byte(strings.TrimPrefix(pathName(s.path)+" ", " "))
	rows, heading := s.shown, []string{}
	if rows == nil {
		if out = fmt.Appendf(out, "(%d rows", s.rows); s.first > 0 {
			out = fmt.Appendf(out, ", from index %d", s.first)
		}
		out = append(out, ")\n"...)
		for row := range int32(s.rows) {
			rows = append(rows, row)
		}
	} else {
		out = fmt.Appendf(out, "(%d rows, only %d shown: the first, the last and those that stand out; # is the index)\n", s.rows, len(rows))
	}
	if s.coverage <= rowsWithoutKey {
		heading = append(heading, "#")
	}
	if len(s.constants) > 0 {
		out = append(out, "every row: {"...)
		for _, f := range inOrder(s.constants) {
			out = append(f.appendCell(append(out, f.name+":"...), 0, usualClip), ',')
		}
		out = append(out[:len(out)-1], "}\n"...)
	}
	if s.summaries != "" {
		out = append(out, "over all rows:\n"+s.summaries...)
	}
	columns := inOrder(s.columns)
	for _, f := range columns {
		heading = append(heading, f.name)
	}
	notable := slices.ContainsFunc(rows, func(row int32) bool { return len(s.hidden(row)) > 0 })
	if notable {
		heading = append(heading, "(notable)")
	}
	if len(heading) == 0 {
		return string(out)
	}
	out = append(out, "columns: "+strings.Join(heading, ",")+"\n"...)
	for _, row := range rows {
		out = s.appendRow(out, columns, row, notable)
	}
	return string(out)
}

// omitted says which rows and fields the projection lacks, naming as many fields as room holds.
func (s *projection) omitted(room fit.Room) []string {
	of := ""
	if len(s.path) > 0 {
		of = " in " + pathName(s.path)
	}
	var phrases []string
	if s.shown != nil && len(s.shown) < s.rows {
		phrase := fmt.Sprintf("%d of %d rows%s", s.rows-len(s.shown), s.rows, of)
		if n := s.failuresHidden(); n > 0 {
			phrase += fmt.Sprintf(" (%d of them with a failure)", n)
		}
		phrases = append(phrases, phrase)
	}
	var kept, lost [][]string
	empty := 0
	for _, f := range s.fields {
		if slices.Contains(s.columns, f) || slices.Contains(s.constants, f) {
			kept = append(kept, f.Path)
		} else if f.filled == 0 && len(f.Cells) > 0 {
			empty++
		} else {
			lost = append(lost, f.Path)
		}
	}
	if len(lost) > 0 {
		phrases = append(phrases, "fields"+of+": "+nameFields(lost, kept, room))
	}
	if empty > 0 {
		phrases = append(phrases, emptyFields)
	}
	return phrases
}

func (s *projection) failuresHidden() int {
	hidden := map[int32]bool{}
	for _, f := range s.fields {
		for _, flag := range f.flagged {
			if _, shown := slices.BinarySearch(s.shown, f.Rows[flag.cell]); flag.severity == fit.Failure && !shown {
				hidden[f.Rows[flag.cell]] = true
			}
		}
	}
	return len(hidden)
}
