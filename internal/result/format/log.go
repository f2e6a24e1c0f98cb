package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/result/format/fit"
)

const usualClip = 200

var (
	logLine = pattern(`^(?:.{0,48}\d\d:\d\d:\d\d|\[ *\d+\.\d+\]|\W{0,3}\d{4}[-/]\d\d[-/]\d\d|\d{10,13}\b|` +
		`(?:\S+ ){0,2}\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b[^=]{3}|\[(?i:debug|info|warn|warning|error)\]|(?:level|time|ts)=|` +
		`\s*(?:=== [A-Z]+ |--- (?:PASS|FAIL|SKIP)|(?:PASS|FAIL|ok|not ok)\s|[✓✔✗✘✕] |at \S+ ?\(|File ".*", line \d|(?:Compiling|Downloading|Collecting|Installing|Unpacking|Setting up|Preparing to) \S|npm (?:ERR|WARN|warn|error))|` +
		`#\d+ [\d\[A-Z]|\[ *\d+(?:%|/\d+)\]|.* (?:PASSED|FAILED|SKIPPED|\.\.\. ok)\b|\{".*\}$)`)
	diagnostic = pattern(`^(?:\S+(?::\d+|\(\d+,\d+\))(?::| -) )?(?:fatal )?(?:error|warning)(?:\[\w+\]| [A-Z]+\d+)?: `)
)

func isLogLine(line string) bool {
	return logLine().MatchString(line) && !strings.HasSuffix(line, ";") && !strings.HasSuffix(line, ",")
}

// detectDiagnostics detects what compilers and test runners print, whatever source it quotes.
func detectDiagnostics(t *text) *Document {
	if s := t.sample(); !strings.HasPrefix(s[0], "TAP version ") && (s.percent(diagnostic().MatchString) < 6 || detectHits(t) != nil) {
		return nil
	}
	return logDocument(t, false)
}

// detectLog detects lines with times, levels or test verdicts.
func detectLog(t *text) *Document {
	if logged := t.sample().percent(isLogLine); logged < 30 || logged <= t.sample().percent(isCode) {
		return nil
	}
	return logDocument(t, false)
}

// detectOutput detects words at the margin, as programs print them, that hold
// numbers and follow a few templates.
func detectOutput(t *text) *Document {
	const fewest = 100 // fewer lines may be a list in which each one counts
	s, templates := t.sample(), map[string]bool{}
	statements := s.percent(func(line string) bool {
		templates[string(appendOpening(nil, appendTemplate(nil, line)))] = true
		return strings.IndexByte(" \t#;%+-", line[0]) < 0 && strings.Contains(line, " ")
	})
	// A first line may be code, or a comment in any language.
	if len(t.lines()) < fewest || strings.IndexByte(`#;%!"'*-`, s[0][0]) >= 0 || codeLine().MatchString(s[0]) || statements < 90 || len(templates)*4 > len(s) ||
		s.percent(isCode) >= 3 || s.percent(isProse) >= 30 || s.percent(func(line string) bool { return strings.ContainsAny(line, "0123456789") }) < 60 {
		return nil
	}
	return logDocument(t, true)
}

func logDocument(t *text, fill bool) *Document {
	read := sync.OnceValue(func() *log { return readLog(t.lines(), t.FirstLine) })
	return &Document{Log: true, cut: func(room fit.Room) fit.View { return read().fold(room, fill) }}
}

// log is a text's lines, sorted into templates.
type log struct {
	lines     []string
	firstLine int
	templates []*template
	byLine    []*template
	troubled  int            // how many lines report trouble
	outliers  []int          // calm lines with a rare or extreme value
	points    map[int]string // of each such line, that value
	coloured  bool
}

func readLog(lines []string, firstLine int) *log {
	l := &log{lines: lines, firstLine: firstLine}
	l.coloured = slices.ContainsFunc(lines, func(line string) bool {
		return strings.IndexByte(line, 0x1b) >= 0 || strings.IndexByte(line, '\r') >= 0
	})
	l.templates, l.byLine = group(lines)
	l.findOutliers()
	for _, t := range l.templates {
		if t.severity > fit.Calm {
			l.troubled += t.count
		}
	}
	return l
}

// clipped shortens a line, keeping what it is shown for.
func (l *log) clipped(i, size int) string {
	line, at := l.lines[i], 0
	if point := l.points[i]; len(line) > size && point != "" {
		at = strings.LastIndex(line[:min(len(line), 1000)], point)
	} else if len(line) > size {
		_, at = fit.FindTrouble(line[:min(len(line), longestRated)])
	}
	return fit.ClipAround(line, at, size)
}

// selection is a choice of lines that fits a room.
type selection struct {
	*log
	shown map[int]string
	said  map[string]bool // the shown lines, without their times
	spare fit.Room
}

func (e *selection) show(i, clip int) bool {
	if _, done := e.shown[i]; done || i < 0 || i >= len(e.lines) || isBlank(e.lines[i]) {
		return true
	}
	text := strconv.Itoa(e.firstLine+i+1) + ": " + e.clipped(i, clip)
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
func (e *selection) String() string {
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
func (e *selection) showFirsts(templates []*template, clip int) (missing int) {
	for _, t := range templates {
		if e.spare.Tokens < 8 || !e.show(t.first, clip) {
			missing++
		}
	}
	return missing
}

const logLegend = "[pith: numbered lines of the original (offset is one less); [×N] marks a line that occurs N times]"

// fold keeps each distinct error and warning with the lines around it, the
// end, and a line for each template. With fill it then shows lines from the top.
func (l *log) fold(room fit.Room, fill bool) fit.View {
	var bySeverity [3][]*template
	for _, t := range l.templates {
		bySeverity[t.severity] = append(bySeverity[t.severity], t)
	}
	calm, troubles := bySeverity[fit.Calm], mostUnlikeFirst(slices.Concat(bySeverity[fit.Failure], bySeverity[fit.Warning]))
	slices.SortStableFunc(calm, func(a, b *template) int { return b.count - a.count })

	var e selection
	missing, last := 0, len(l.lines)-1
	for _, clip := range []int{400, usualClip, 120} {
		e = selection{l, map[int]string{}, map[string]bool{}, room.Minus(fit.Of(logLegend)).Minus(fit.Room{Tokens: 40, Bytes: 160})}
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
	showOutliers := func(most int) {
		for _, i := range l.outliers[:min(len(l.outliers), most)] {
			e.show(i, usualClip)
		}
	}
	showOutliers(10)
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
	showOutliers(40)
	e.showFirsts(calm, usualClip)
	e.showRare()
	e.showReports(troubles, maxPlaces, 30)
	showVariants(func(*template) int { return 3 })
	for i := 0; fill && i < last && e.show(i, usualClip); {
		i++
	}

	view := fit.View{Text: logLegend + e.String(), Omitted: []string{fmt.Sprintf("%d of %d lines", len(l.lines)-len(e.shown), len(l.lines))}}
	if l.coloured {
		view.Omitted = append(view.Omitted, "terminal codes")
	}
	if missing > 0 {
		view.Omitted[0] += fmt.Sprintf(", among them at least %d more kinds of error or warning", missing)
	}
	return view
}

// showRare shows each different line of the templates that have few, rarest first.
// Among a dozen similar lines, any one may be the point.
func (e *selection) showRare() {
	few := min(40, max(20, len(e.lines)/20))
	var lines []int
	for i, t := range e.byLine {
		if t != nil && t.varied && t.count <= few {
			lines = append(lines, i)
		}
	}
	slices.SortStableFunc(lines, func(a, b int) int {
		return cmp.Or(e.byLine[a].count-e.byLine[b].count, e.byLine[a].first-e.byLine[b].first)
	})
	for _, i := range lines {
		if e.spare.Tokens >= 8 && !e.said[untimed(e.lines[i])] {
			e.show(i, usualClip)
		}
	}
}

// showContext shows the lines within reach of each template's first, and further
// along an indented block such as a stack trace.
func (e *selection) showContext(templates []*template, reach int) {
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

// showReports shows trouble with the lines that explain it, up to reach on either
// side. The templates take turns, each for its first few places. A place is passed
// over if its explanation is in the view already, as a recurring stack trace is.
func (e *selection) showReports(templates []*template, places, reach int) {
	templates = templates[:min(len(templates), 200)]
	for turn := range places {
		for _, t := range templates {
			if turn >= len(t.places) || e.spare.Tokens < 8 {
				continue
			}
			at := t.places[turn]
			report := slices.Concat(e.explanation(at, 1, reach), e.explanation(at, -1, reach))
			if slices.ContainsFunc(report, func(i int) bool { return e.byLine[i] != t && !e.said[untimed(e.lines[i])] }) && e.show(at, usualClip) {
				for _, i := range report {
					e.show(i, usualClip)
				}
			}
		}
	}
}

// explanation returns up to reach lines in one direction from a line, as far as
// the log's routine resumes.
func (l *log) explanation(from, direction, reach int) (found []int) {
	blanks := 0
	for i := from + direction; i >= 0 && i < len(l.lines) && len(found) < reach && blanks <= 2; i += direction {
		switch {
		case l.byLine[i] == nil:
			blanks++
		case l.isRoutine(i):
			return found
		default:
			found, blanks = append(found, i), 0
		}
	}
	return found
}

// isRoutine reports whether a line would be there without any trouble: it has a
// calm level or verdict, or stands at the margin and is far more common than trouble.
func (l *log) isRoutine(i int) bool {
	line := l.lines[i]
	count := l.byLine[i].count
	return hasCalmLevel(line) || line[0] != ' ' && line[0] != '\t' && (count > 2*l.troubled || count*8 > len(l.lines))
}
