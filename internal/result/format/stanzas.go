package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

var fieldName = pattern(`^\pL[\pL _-]{0,30}$`)

// detectStanzas detects "Name: value" lines with few names that each recur, as
// servers format records for a model.
func detectStanzas(t *text) *Document {
	s := t.sample()
	names := map[string]int{}
	fields := s.percent(func(line string) bool {
		name, _, ok := cutField(line)
		names[name]++
		return ok || isRule(line)
	})
	delete(names, "")
	// The levels of a log look the same, but no record has one as a field's name.
	if fields < 90 || len(names) < 2 || len(names)*6 > len(s) || t.stanzas(500) == nil ||
		slices.ContainsFunc([]string{"INFO", "info", "DEBUG", "debug", "WARNING", "warning", "W", "E"}, func(level string) bool { return names[level] > 0 }) {
		return nil
	}
	return &Document{records: func() *records { return t.stanzas(len(t.lines())) }}
}

func cutField(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, ": ")
	if !ok || !fieldName().MatchString(name) {
		return "", "", false
	}
	return name, strings.TrimSpace(value), true
}

func isRule(line string) bool { return strings.Trim(line, "-= ") == "" }

// stanzas reads, in the top lines, records that blank lines or rules divide. Each must
// open with the same name; a first and a last stanza that do not are kept whole.
func (t *text) stanzas(top int) *records {
	lines := t.lines()[:min(len(t.lines()), top)]
	var groups []lineRange
	for start, i := 0, 0; i <= len(lines); i++ {
		if i == len(lines) || isRule(lines[i]) {
			if i > start {
				groups = append(groups, lineRange{start, i})
			}
			start = i + 1
		}
	}
	if len(groups) < 3 {
		return nil
	}
	opening, _, _ := cutField(lines[groups[len(groups)/2].first])
	opens := func(line string) bool { return strings.HasPrefix(line, opening+": ") }
	r := &records{root: &node{Raw: "["}, locate: func([]*node) []Table { return t.table(lineRange{}, groups) }}
	head := lines[groups[0].first:groups[0].end]
	if title := slices.IndexFunc(head, opens); title < 0 {
		r.before, groups = strings.Join(head, "\n"), groups[1:]
	} else {
		r.before, groups[0].first = strings.Join(head[:title], "\n"), groups[0].first+title
	}
	if last := groups[len(groups)-1]; !opens(lines[last.first]) {
		r.after, groups = "\n"+strings.Join(lines[last.first:last.end], "\n"), groups[:len(groups)-1]
	}
	for _, group := range groups {
		if !opens(lines[group.first]) {
			return nil
		}
		record := node{Raw: "{"}
		for _, line := range lines[group.first:group.end] {
			if name, value, ok := cutField(line); ok {
				record.Kids = append(record.Kids, scalar(name, value))
			} else {
				record.Kids = append(record.Kids, rawjson.String("text", line))
			}
		}
		r.root.Kids = append(r.root.Kids, record)
	}
	return r
}
