package format

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
)

// template is a set of lines that differ only in their variable parts.
type template struct {
	text     string
	severity fit.Severity
	first    int
	count    int
	varied   bool           // its lines differ in more than their time
	variants map[string]int // of trouble: the first line with each wording
	places   []int          // of trouble: its first lines
}

const (
	maxVariants  = 40
	maxPlaces    = 200
	longestRated = 8000   // bytes of a line
	maxTemplates = 20_000 // of one severity; far more than any view shows
)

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
	if strings.HasPrefix(line, "E   ") {
		return fit.Failure // pytest's reason for one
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
	// pino and bunyan number their levels.
	if _, level, found := strings.Cut(line, `"level":`); found && len(level) > 2 && level[1:3] == "0," && level[0]-'4' < 3 {
		return min(fit.Severity(level[0]-'3'), fit.Failure)
	}
	severity := fit.Trouble(line)
	if severity == fit.Calm && strings.HasPrefix(line, "not ok ") {
		return fit.Failure
	}
	if severity > fit.Calm && hasCalmLevel(line) {
		return severity - 1 // it only mentions trouble
	}
	return severity
}

func hasCalmLevel(line string) bool {
	words := strings.Fields(line[:min(len(line), 64)])
	return slices.ContainsFunc(words[:min(len(words), 4)], isLevel)
}

// wording returns a line without the time, and whatever else varies, at its start.
func wording(line string) string {
	clock := strings.IndexByte(line[:min(len(line), 48)], ':')
	if clock < 2 || line[clock-1]-'0' >= 10 {
		return strings.TrimLeft(line, "[]0123456789.-/ ")
	}
	return strings.TrimLeft(line[clock:], "[]0123456789:.,+-Z ")
}

// untimed returns a line without the date and time that open it. Unlike wording it
// keeps all else, so lines that it makes equal do say the same.
func untimed(line string) string {
	clock := strings.IndexByte(line[:min(len(line), 32)], ':') - 2
	if clock < 0 || len(line) < clock+len("00:00:00") || line[clock+5] != ':' {
		return line
	}
	date := line[:clock]
	if len(date) == len("Jan  2 ") && date[3] == ' ' {
		date = date[3:] // syslog's month
	}
	if strings.Trim(date, "[0123456789-/T ") != "" {
		return line
	}
	return strings.TrimLeft(line[clock:], "0123456789:.,")
}

// group sorts lines into templates, in order of first appearance. It also returns
// the template of each line, which is nil for a blank one.
func group(lines []string) (all, byLine []*template) {
	byLine = make([]*template, len(lines))
	var key []byte
	var kinds [fit.Failure + 1]int
	index := map[string]*template{}
	for i := range lines {
		lines[i] = visible(lines[i])
		line := lines[i][:min(len(lines[i]), 1000)]
		if isBlank(line) {
			continue
		}
		severity := severityOf(lines[i][:min(len(lines[i]), longestRated)])
		if key = append(key[:0], byte(severity)); severity == fit.Calm {
			key = appendTemplate(key, line)
		} else {
			key = fit.AppendPattern(key, line)
		}
		t := index[string(key)]
		if t == nil && kinds[severity] >= maxTemplates {
			// From here on, only a line that opens in a new way is told apart.
			key = appendOpening(key[:1], appendTemplate(nil, line))
			if t = index[string(key)]; t == nil && kinds[severity] >= 2*maxTemplates {
				continue
			}
		}
		if t == nil {
			kinds[severity]++
			t = &template{text: string(key), severity: severity, first: i}
			index[t.text], all = t, append(all, t)
			if severity > fit.Calm {
				t.variants = map[string]int{}
			}
		}
		t.count, byLine[i] = t.count+1, t
		t.varied = t.varied || untimed(lines[i]) != untimed(lines[t.first])
		if severity > fit.Calm && len(t.places) < maxPlaces {
			t.places = append(t.places, i)
		}
		if t.variants != nil && len(t.variants) <= maxVariants {
			if _, known := t.variants[wording(line)]; !known {
				t.variants[wording(line)] = i
			}
		}
	}
	return mergeSimilar(all, byLine), byLine
}

// mergeSimilar joins calm templates where many have one opening.
func mergeSimilar(all, byLine []*template) []*template {
	const many = 5
	families := map[string][]*template{}
	for _, t := range all {
		if t.severity == fit.Calm {
			opening := string(appendOpening(nil, []byte(t.text[1:])))
			families[opening] = append(families[opening], t)
		}
	}
	heads := map[*template]*template{}
	for _, family := range families {
		for i := 1; len(family) >= many && i < len(family); i++ {
			family[0].count, family[i].count = family[0].count+family[i].count, 0
			family[0].varied, heads[family[i]] = true, family[0]
		}
	}
	for i, t := range byLine {
		if t != nil && t.count == 0 {
			byLine[i] = heads[t]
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

// findOutliers compares the lines of each calm template word by word.
func (l *log) findOutliers() {
	const mostTemplates, mostWords = 300, 40
	slots, order := map[*template][]fit.Outliers{}, []*template(nil)
	for _, t := range l.templates {
		if t.severity == fit.Calm && t.varied && t.count >= 8 && len(order) < mostTemplates {
			slots[t], order = make([]fit.Outliers, mostWords), append(order, t)
		}
	}
	each := func(i int, visit func(slot int, word string)) {
		line, slot, start := wording(l.lines[i][:min(len(l.lines[i]), 1000)]), 0, 0
		for end := 0; end <= len(line) && slot < mostWords; end++ {
			if end == len(line) || line[end] <= ' ' || line[end] == ',' || line[end] == '=' {
				if end > start {
					visit(slot, line[start:end])
					slot++
				}
				start = end + 1
			}
		}
	}
	for i, t := range l.byLine {
		if words := slots[t]; words != nil {
			each(i, func(slot int, word string) {
				words[slot].Add(word, strings.TrimRight(word[strings.LastIndexAny(word, "(:")+1:], ").;}"), i)
			})
		}
	}
	l.points = map[int]string{}
	var queues [][]int
	for _, t := range order {
		for slot := range slots[t] {
			places := slots[t][slot].Places()
			for _, i := range places {
				each(i, func(at int, word string) {
					if at == slot {
						l.points[i] = cmp.Or(l.points[i], word)
					}
				})
			}
			queues = append(queues, places)
		}
	}
	slices.SortStableFunc(queues, func(a, b []int) int { return len(a) - len(b) })
	fit.TakeTurns(queues, func(i int) bool { l.outliers = append(l.outliers, i); return true })
}
