package lines

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// isStanzas reports whether the lines are "Name: value", with few names that
// each recur, as servers format records for a model.
func isStanzas(s sample) bool {
	names := map[string]int{}
	fields := s.percent(func(line string) bool {
		name, _, ok := cutField(line)
		names[name]++
		return ok || isRule(line)
	})
	if delete(names, ""); fields < 90 || len(names) < 2 || len(names)*6 > len(s) {
		return false
	}
	// The levels of a log look the same, but no record has one as a field's name.
	return !slices.ContainsFunc([]string{"INFO", "info", "DEBUG", "debug", "WARNING", "warning", "W", "E"}, func(level string) bool { return names[level] > 0 })
}

func cutField(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, ": ")
	if !ok || !patterns().fieldName.MatchString(name) {
		return "", "", false
	}
	return name, strings.TrimSpace(value), true
}

func isRule(line string) bool { return strings.Trim(line, "-= ") == "" }

// stanzas reads records that blank lines or rules divide. It returns no data unless
// each opens with the same name; a first and a last stanza that do not are kept whole.
func stanzas(lines []string) Data {
	var groups [][]string
	for start, i := 0, 0; i <= len(lines); i++ {
		if i == len(lines) || isRule(lines[i]) {
			if i > start {
				groups = append(groups, lines[start:i])
			}
			start = i + 1
		}
	}
	if len(groups) < 3 {
		return Data{}
	}
	opening, _, _ := cutField(groups[len(groups)/2][0])
	opens := func(line string) bool { return strings.HasPrefix(line, opening+": ") }
	data := Data{Root: &node{Raw: "["}}
	if title := slices.IndexFunc(groups[0], opens); title < 0 {
		data.Before, groups = strings.Join(groups[0], "\n"), groups[1:]
	} else {
		data.Before, groups[0] = strings.Join(groups[0][:title], "\n"), groups[0][title:]
	}
	if last := groups[len(groups)-1]; !opens(last[0]) {
		data.After, groups = "\n"+strings.Join(last, "\n"), groups[:len(groups)-1]
	}
	for _, group := range groups {
		if !opens(group[0]) {
			return Data{}
		}
		record := node{Raw: "{"}
		for _, line := range group {
			if name, value, ok := cutField(line); ok {
				record.Kids = append(record.Kids, scalar(name, value))
			} else {
				record.Kids = append(record.Kids, rawjson.String("text", line))
			}
		}
		data.Root.Kids = append(data.Root.Kids, record)
	}
	return data
}
