package format

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/result/format/fit"
)

// fold keeps the rows that stand out, a page's headings and controls with their
// references, and then the first links and text of each section.
func (s *snapshot) fold(room fit.Room, firstLine int) fit.View {
	const clip = 300
	shown := make([]bool, len(s.lines))
	text := func(i int) string {
		return fit.Clip(strings.TrimLeft(s.lines[i].text, " "), clip*(1+min(s.lines[i].table, 2)))
	}
	spare := room.Minus(fit.Room{Tokens: 40, Bytes: 160, Lines: 2})
	// within offers lines to a share of what is left.
	within := func(percent int, queues ...[]int) {
		left := spare.Share(percent, 100)
		spare = spare.Minus(left)
		fit.TakeTurns(queues, func(i int) bool {
			need := fit.Of(" " + text(i) + "\n")
			if s.lines[i].heading {
				need = need.Plus(fit.Room{Tokens: 9, Bytes: 32, Lines: 1})
			}
			shown[i] = shown[i] || left.Take(need)
			return shown[i] || len(queues) == 1 && left.Tokens > 20
		})
		spare = spare.Plus(left)
	}
	var byRank [content + 1][]int
	links, sections := [][]int{nil}, [][]int{nil}
	for i, line := range s.lines {
		if line.heading {
			links, sections = append(links, nil), append(sections, nil)
		}
		if byRank[line.rank] = append(byRank[line.rank], i); line.rank == link {
			links[len(links)-1] = append(links[len(links)-1], i)
		}
		sections[len(sections)-1] = append(sections[len(sections)-1], i)
	}
	controls := byRank[control]
	within(40, byRank[landmark])
	within(40, s.outliers())
	within(50, controls[:len(controls)-min(len(controls), 5)], controls[len(controls)-min(len(controls), 5):]) // a pager stands last
	within(50, links...)
	within(100, sections...)

	var out strings.Builder
	hidden, inSection, first := 0, 0, 0
	endSection := func() {
		if inSection > 0 {
			fmt.Fprintf(&out, " … %d more from offset %d\n", inSection, firstLine+first)
		}
		hidden, inSection = hidden+inSection, 0
	}
	for i, line := range s.lines {
		switch {
		case !shown[i] && inSection == 0:
			first, inSection = i, 1
		case !shown[i]:
			inSection++
		case line.heading:
			endSection()
			fallthrough
		case line.says == nil:
			out.WriteString(text(i) + "\n")
		default:
			out.WriteString(" " + text(i) + "\n")
		}
	}
	endSection()
	return fit.View{
		Text:    strings.TrimSuffix(out.String(), "\n"),
		Omitted: []string{phrase.Count(hidden, "line") + ", counted by section", "nesting and " + emptyWrappers},
	}
}

// outliers returns the lines that break a pattern: a row with a rare value in a
// column, or a text that is unusual beside a neighbour that recurs, with what is around it.
func (s *snapshot) outliers() (found []int) {
	type place struct {
		table, column int
		neighbour     string
	}
	patterns, counts := make([]string, len(s.lines)), map[string]int{}
	var buffer []byte
	patternOf := func(text string) string {
		buffer = fit.AppendPattern(buffer[:0], fit.Clip(text, 60))
		return string(buffer)
	}
	for i, line := range s.lines {
		if line.table == 0 && line.says != nil {
			patterns[i] = patternOf(line.says[0])
			counts[patterns[i]]++
		}
	}
	var groups []*fit.Outliers
	index := map[place]*fit.Outliers{}
	add := func(p place, key, value string, i int) {
		if index[p] == nil {
			index[p] = &fit.Outliers{}
			groups = append(groups, index[p])
		}
		index[p].Add(key, strings.TrimLeft(value, "$€£¥"), i)
	}
	for i, line := range s.lines {
		for k := 0; line.table > 0 && line.rank != landmark && k < len(line.says); k++ {
			add(place{line.table, k, ""}, patternOf(line.says[k]), line.says[k], i)
		}
		for _, side := range [...]int{-1, 1} {
			if near := i + side; patterns[i] != "" && near < len(s.lines) && patterns[near] != "" && counts[patterns[near]] >= 20 {
				add(place{0, side, patterns[near]}, patterns[i], line.says[0], i)
			}
		}
	}
	var queues [][]int
	for _, g := range groups {
		queues = append(queues, g.Places())
	}
	fit.TakeTurns(queues, func(i int) bool {
		for near := i - 4; s.lines[i].table == 0 && near <= min(i+1, len(s.lines)-1); near++ {
			found = append(found, max(near, 0))
		}
		found = append(found, i)
		return true
	})
	return found
}
