package lines

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/result/shrink/fit"
)

const usualClip = 200

// log is a text's lines, sorted into templates.
type log struct {
	lines     []string
	firstLine int
	templates []*template
	byLine    []*template
	troubled  int // how many lines report trouble
}

func readLog(lines []string, firstLine int) *log {
	l := &log{lines: lines, firstLine: firstLine}
	l.templates, l.byLine = group(lines)
	for _, t := range l.templates {
		if t.severity > fit.Calm {
			l.troubled += t.count
		}
	}
	return l
}

// excerpt is a choice of lines that fits a room.
type excerpt struct {
	*log
	shown map[int]string
	said  map[string]bool // the shown lines, without their times
	spare fit.Room
}

func (e *excerpt) show(i, clip int) bool {
	if _, done := e.shown[i]; done || i < 0 || i >= len(e.lines) || strings.TrimSpace(e.lines[i]) == "" {
		return true
	}
	text := strconv.Itoa(e.firstLine+i+1) + ": " + fit.Clip(e.lines[i], clip)
	if !e.spare.Take(fit.Of(text + e.mark(i) + "\n")) {
		return false
	}
	e.shown[i], e.said[untimed(e.lines[i])] = text, true
	return true
}

// mark returns the count that follows a template's first line.
func (l *log) mark(i int) string {
	switch t := l.byLine[i]; {
	case t == nil || t.first != i || t.count == 1:
		return ""
	case t.varied:
		return " [1 of " + strconv.Itoa(t.count) + " similar]"
	default:
		return " [×" + strconv.Itoa(t.count) + "]"
	}
}

// String returns the shown lines in order. A count goes where all its lines are among them.
func (e *excerpt) String() string {
	seen := map[*template]int{}
	for i := range e.shown {
		seen[e.byLine[i]]++
	}
	var out strings.Builder
	for _, i := range slices.Sorted(maps.Keys(e.shown)) {
		out.WriteString("\n" + e.shown[i])
		if t := e.byLine[i]; t != nil && seen[t] < t.count {
			out.WriteString(e.mark(i))
		}
	}
	return out.String()
}

// showFirsts shows each template's first line, and returns how many did not fit.
func (e *excerpt) showFirsts(templates []*template, clip int) (missing int) {
	for _, t := range templates {
		if e.spare.Tokens < 8 || !e.show(t.first, clip) {
			missing++
		}
	}
	return missing
}

const logLegend = "[pith: numbered lines of the original (offset is one less); [×N] marks a line that occurs N times]"

func logCutter(lines []string, firstLine int, fill bool) fit.Cutter {
	read := sync.OnceValue(func() *log { return readLog(lines, firstLine) })
	return func(room fit.Room) fit.View { return read().fold(room, fill) }
}

// fold keeps each distinct error and warning with the lines around it, the
// end, and a line for each template. With fill it then shows lines from the top.
func (l *log) fold(room fit.Room, fill bool) fit.View {
	var bySeverity [3][]*template
	for _, t := range l.templates {
		bySeverity[t.severity] = append(bySeverity[t.severity], t)
	}
	calm, troubles := bySeverity[fit.Calm], mostUnlikeFirst(slices.Concat(bySeverity[fit.Failure], bySeverity[fit.Warning]))
	slices.SortStableFunc(calm, func(a, b *template) int { return b.count - a.count })

	var e excerpt
	missing, last := 0, len(l.lines)-1
	for _, clip := range []int{400, usualClip, 120} {
		e = excerpt{l, map[int]string{}, map[string]bool{}, room.Minus(fit.Of(logLegend)).Minus(fit.Room{Tokens: 30, Bytes: 120})}
		for i := range 3 {
			e.show(last-i, clip)
		}
		if missing = e.showFirsts(troubles, clip); missing == 0 {
			break
		}
	}
	e.showFirsts(calm[:min(len(calm), 3)], usualClip)
	showVariants := func(wanted func(*template) int) {
		for _, t := range troubles[:min(len(troubles), max(0, room.Tokens))] {
			for _, i := range slices.Sorted(maps.Values(t.variants))[:min(len(t.variants), wanted(t))] {
				e.show(i, usualClip)
			}
		}
	}
	// Numbers that take few values, such as codes, tell errors apart. Ids do not.
	few := func(limit int) func(*template) int {
		return func(t *template) int {
			if len(t.variants) > limit {
				return 1
			}
			return limit
		}
	}
	showVariants(few(5))
	e.showReports(troubles, 5, 3)
	e.showContext(troubles, 1)
	for i := range 8 {
		e.show(last-i, usualClip)
	}
	e.show(0, usualClip)
	e.showFirsts(calm[:min(len(calm), 12)], usualClip)
	e.showReports(troubles, 12, 12)
	e.showContext(bySeverity[fit.Failure], 2)
	showVariants(few(maxVariants))
	e.showFirsts(calm, usualClip)
	e.showReports(troubles, maxPlaces, 30)
	showVariants(func(*template) int { return 3 })
	for i := 0; fill && i < last && e.show(i, usualClip); {
		i++
	}

	view := fit.View{Text: logLegend + e.String(), Omitted: []string{fmt.Sprintf("%d of %d lines", len(l.lines)-len(e.shown), len(l.lines))}}
	if missing > 0 {
		view.Omitted[0] += fmt.Sprintf(", among them at least %d more kinds of error or warning", missing)
	}
	return view
}

// showContext shows the lines within reach of each template's first, and further
// along an indented block such as a stack trace.
func (e *excerpt) showContext(templates []*template, reach int) {
	indented := func(i int) bool {
		return i >= 0 && i < len(e.lines) && (strings.HasPrefix(e.lines[i], " ") || strings.HasPrefix(e.lines[i], "\t"))
	}
	for _, t := range templates[:min(len(templates), 200)] {
		for _, direction := range [...]int{1, -1} {
			for n := 1; n <= reach || n <= 4*reach && indented(t.first+n*direction); n++ {
				e.show(t.first+n*direction, usualClip)
			}
		}
	}
}
