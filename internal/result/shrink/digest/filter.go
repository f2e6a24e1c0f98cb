package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// Filter returns the jq filter that leads along a trail of values, each a child
// of the one before. It is empty if it would be too long for a hint.
func Filter(trail []*rawjson.Node) string {
	var path []string
	for i, parent := range trail[:len(trail)-1] {
		step := trail[i+1].Name
		for k := 0; parent.Kind() == '[' && k < len(parent.Kids); k++ {
			if &parent.Kids[k] == trail[i+1] {
				step = "\x00[" + strconv.Itoa(k) + "]"
			}
		}
		path = append(path, step)
	}
	return filter(path)
}

// example returns a jq filter that fetches one whole row, or one member.
func (d *document) example() string {
	root, lists := d.root, d.lists
	if len(lists) == 0 {
		if root.Kind() == '[' || len(root.Kids) == 0 {
			return filter([]string{only})
		}
		return filter([]string{slices.MaxFunc(root.Kids, func(a, b node) int { return len(a.Raw) - len(b.Raw) }).Name})
	}
	l := slices.MaxFunc(lists, func(a, b *list) int { return len(a.source.Raw) - len(b.source.Raw) })
	if l.source.Kind() == '{' {
		return filter(append(slices.Clip(l.path), l.source.Kids[0].Name))
	}
	return filter(append(slices.Clip(l.path), only))
}

func filter(path []string) string {
	var text string
	for _, step := range path {
		switch {
		case strings.HasPrefix(step, "\x00["):
			text += step[1:]
		case step != "" && step[0] > '9' && !strings.ContainsFunc(step, func(c rune) bool {
			return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
		}):
			text += "." + step
		default:
			text += "[" + string(rawjson.Quote(step)) + "]"
		}
	}
	if len(text) > 100 {
		return ""
	}
	return "." + strings.TrimPrefix(text, ".")
}
