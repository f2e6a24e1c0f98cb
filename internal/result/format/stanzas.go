package format

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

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
	return &Document{records: sync.OnceValue(func() *records { return t.stanzas(len(t.lines())) })}
}

func cutField(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, ": ")
	if !ok || name == "" || len(name) > 48 || name[0] < 'A' || strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsLetter(c) && c != ' ' && c != '_' && c != '-' }) {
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
	opening += ": "
	opens := func(line string) bool { return strings.HasPrefix(line, opening) }
	r := &records{root: &node{Raw: "["}, filter: t.ownFilter()}
	head := lines[groups[0].first:groups[0].end]
	if title := slices.IndexFunc(head, opens); title < 0 {
		r.before, groups = strings.Join(head, "\n"), groups[1:]
	} else {
		r.before, groups[0].first = strings.Join(head[:title], "\n"), groups[0].first+title
	}
	if last := groups[len(groups)-1]; !opens(lines[last.first]) {
		r.after, groups = "\n"+strings.Join(lines[last.first:last.end], "\n"), groups[:len(groups)-1]
	}
	r.locate = t.rowsAt(lineRange{}, groups)
	r.root.Kids = make([]node, len(groups))
	var b recordBuilder
	var names, values []string
	for i, group := range groups {
		if !opens(lines[group.first]) {
			return nil
		}
		names, values = names[:0], values[:0]
		for _, line := range lines[group.first:group.end] {
			name, value, ok := cutField(line)
			if !ok {
				name, value = "text", line
			}
			names, values = append(names, name), append(values, value)
		}
		r.root.Kids[i] = b.record(names, values)
	}
	return r
}
