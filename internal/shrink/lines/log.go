package lines

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/shrink/fit"
)

// template is a set of lines that differ only in their variable parts.
type template struct {
	text     string
	severity fit.Severity
	first    int
	count    int
	variants map[string]int // of trouble: the first line with each wording
}

const maxVariants = 40

// appendTemplate appends line with * for each word that is a number, a path or
// an identifier. Trouble is told apart more finely, by fit.AppendPattern.
func appendTemplate(dst []byte, line string) []byte {
	for word := range strings.FieldsSeq(line) {
		variable := false
		for i := 0; i < len(word) && !variable; i++ {
			c := word[i]
			variable = c-'0' < 10 || c == '/' || c == '_' || c == '@' || i > 0 && c-'A' < 26 && word[i-1]-'a' < 26
		}
		if !variable {
			dst = append(append(dst, word...), ' ')
		} else if !bytes.HasSuffix(dst, []byte("* ")) {
			dst = append(dst, "* "...)
		}
	}
	return dst
}

// appendOpening appends a template's first two fixed words and its length, which
// templates share when they differ in a plain word such as a user's name.
func appendOpening(dst, template []byte) []byte {
	fixed, words := 0, 0
	for word := range bytes.FieldsSeq(template) {
		if words++; fixed < 2 {
			dst = append(append(dst, word...), ' ')
			if word[0] != '*' && !isLevel(string(word)) {
				fixed++
			}
		}
	}
	return strconv.AppendInt(dst, int64(words), 10)
}

func isLevel(word string) bool {
	switch strings.Trim(word, "[]:") {
	case "INFO", "info", "DEBUG", "debug", "TRACE", "level=info", "level=debug", "PASS", "PASSED", "RUN", "ok", "✓", "✔":
		return true
	}
	return false
}

func severityOf(line string) fit.Severity {
	// apt and glog abbreviate the level; a web server gives only a status.
	if len(line) > 5 && (line[1:3] == ": " || line[1]-'0' < 10 && line[4]-'0' < 10 && line[5] == ' ') {
		switch line[0] {
		case 'E', 'F':
			return fit.Failure
		case 'W':
			return fit.Warning
		}
	}
	for _, before := range [...]string{`" `, "status=", `"status":`} {
		if _, code, found := strings.Cut(line, before); found && len(code) >= 3 && code[1]-'0' < 4 && code[2]-'0' < 10 && (len(code) == 3 || code[3] == ' ' || code[3] == ',') {
			switch code[0] {
			case '5':
				return fit.Failure
			case '4':
				return fit.Warning
			}
		}
	}
	severity := fit.Trouble(line)
	if severity == fit.Calm && strings.HasPrefix(line, "not ok ") {
		return fit.Failure
	}
	if severity > fit.Calm {
		// A line whose own level is calm only mentions trouble.
		if words := strings.Fields(line[:min(len(line), 64)]); slices.ContainsFunc(words[:min(len(words), 4)], isLevel) {
			return severity - 1
		}
	}
	return severity
}

// wording returns a line without the time, and whatever else varies, at its start.
func wording(line string) string {
	clock := strings.IndexByte(line[:min(len(line), 48)], ':')
	if clock < 2 || line[clock-1]-'0' >= 10 {
		return strings.TrimLeft(line, "[]0123456789.-/ ")
	}
	return strings.TrimLeft(line[clock:], "[]0123456789:.,+-Z ")
}

// group sorts lines into templates, in order of first appearance.
func group(lines []string) []*template {
	var all []*template
	var key []byte
	index := map[string]*template{}
	for i := range lines {
		lines[i] = visible(lines[i])
		line := lines[i][:min(len(lines[i]), 1000)]
		if strings.TrimSpace(line) == "" {
			continue
		}
		severity := severityOf(line)
		if key = append(key[:0], byte(severity)); severity == fit.Calm {
			key = appendTemplate(key, line)
		} else {
			key = fit.AppendPattern(key, line)
		}
		t := index[string(key)]
		if t == nil {
			t = &template{text: string(key), severity: severity, first: i}
			index[t.text], all = t, append(all, t)
			if severity > fit.Calm {
				t.variants = map[string]int{}
			}
		}
		t.count++
		if t.variants != nil && len(t.variants) <= maxVariants {
			if _, known := t.variants[wording(line)]; !known {
				t.variants[wording(line)] = i
			}
		}
	}
	return mergeSimilar(all)
}

// mergeSimilar joins calm templates where many have one opening.
func mergeSimilar(all []*template) []*template {
	const many = 5
	families := map[string][]*template{}
	for _, t := range all {
		if t.severity == fit.Calm {
			opening := string(appendOpening(nil, []byte(t.text[1:])))
			families[opening] = append(families[opening], t)
		}
	}
	for _, family := range families {
		for i := 1; len(family) >= many && i < len(family); i++ {
			family[0].count, family[i].count = family[0].count+family[i].count, 0
		}
	}
	return slices.DeleteFunc(all, func(t *template) bool { return t.count == 0 })
}

// mostUnlikeFirst puts one template of each opening ahead of a second of any, so
// that a flood of one error about many names does not crowd out another.
func mostUnlikeFirst(templates []*template) []*template {
	seen, turn := map[string]int{}, map[*template]int{}
	for _, t := range templates {
		opening := string(appendOpening([]byte(t.text[:1]), appendTemplate(nil, strings.ReplaceAll(t.text[1:], "#", "0"))))
		turn[t] = seen[opening]
		seen[opening]++
	}
	slices.SortStableFunc(templates, func(a, b *template) int { return turn[a] - turn[b] })
	return templates
}

// excerpt is a choice of lines that fits a room.
type excerpt struct {
	lines  []string
	counts map[int]int // by the first line of each template
	shown  map[int]string
	spare  fit.Room
}

func (e *excerpt) show(i, clip int) bool {
	if _, done := e.shown[i]; done || i < 0 || i >= len(e.lines) || strings.TrimSpace(e.lines[i]) == "" {
		return true
	}
	text := strconv.Itoa(i+1) + ": " + fit.Clip(e.lines[i], clip)
	if e.counts[i] > 1 {
		text += " [×" + strconv.Itoa(e.counts[i]) + "]"
	}
	if !e.spare.Take(fit.Of(text + "\n")) {
		return false
	}
	e.shown[i] = text
	return true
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

const logLegend = "[pith: numbered lines of the original; [×N] marks the first of N similar lines]\n"

// foldLog keeps each distinct error and warning with the lines around it, the
// end, and a line for each template. With fill it then shows lines from the top.
func foldLog(lines []string, room fit.Room, fill bool) fit.View {
	const usualClip = 200
	counts := map[int]int{}
	var bySeverity [3][]*template
	for _, t := range group(lines) {
		counts[t.first] = t.count
		bySeverity[t.severity] = append(bySeverity[t.severity], t)
	}
	calm, troubles := bySeverity[fit.Calm], mostUnlikeFirst(slices.Concat(bySeverity[fit.Failure], bySeverity[fit.Warning]))
	slices.SortStableFunc(calm, func(a, b *template) int { return b.count - a.count })

	var e excerpt
	missing, last := 0, len(lines)-1
	for _, clip := range []int{400, usualClip, 120} {
		e = excerpt{lines, counts, map[int]string{}, room.Minus(fit.Of(logLegend)).Minus(fit.Room{Tokens: 30, Bytes: 120})}
		for i := range 3 {
			e.show(last-i, clip)
		}
		if missing = e.showFirsts(troubles, clip); missing == 0 {
			break
		}
	}
	e.showFirsts(calm[:min(len(calm), 3)], usualClip)
	showVariants := func(wanted func(*template) int) {
		for _, t := range troubles[:min(len(troubles), room.Tokens)] {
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
	e.showContext(troubles, 1)
	for i := range 8 {
		e.show(last-i, usualClip)
	}
	e.show(0, usualClip)
	e.showFirsts(calm[:min(len(calm), 12)], usualClip)
	e.showContext(bySeverity[fit.Failure], 2)
	showVariants(few(maxVariants))
	e.showFirsts(calm, usualClip)
	showVariants(func(*template) int { return 3 })
	for i := 0; fill && i < last && e.show(i, usualClip); {
		i++
	}

	view := fit.View{Text: logLegend, Omitted: []string{fmt.Sprintf("%d of %d lines", len(lines)-len(e.shown), len(lines))}}
	for _, i := range slices.Sorted(maps.Keys(e.shown)) {
		view.Text += e.shown[i] + "\n"
	}
	view.Text = strings.TrimSuffix(view.Text, "\n")
	if missing > 0 {
		view.Omitted[0] += fmt.Sprintf(", among them %d more kinds of error or warning", missing)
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
				e.show(t.first+n*direction, 200)
			}
		}
	}
}
