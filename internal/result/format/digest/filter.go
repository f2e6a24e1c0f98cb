package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/table"
)

// Filter returns the jq filter that leads along a trail of values, each a child
// of the one before. It is empty if it would be too long for a hint.
func Filter(trail []*rawjson.Node) string {
	var path []string
	for i, parent := range trail[:len(trail)-1] {
		if parent.Kind() == '{' {
			path = append(path, trail[i+1].Name)
		} else {
			path = append(path, "\x00["+strconv.Itoa(Position(parent, trail[i+1]))+"]")
		}
	}
	return filter(path)
}

// Position returns the index of a child.
func Position(parent, child *rawjson.Node) (i int) {
	for &parent.Kids[i] != child {
		i++
	}
	return i
}

// MainList returns the trail from root to the largest list that a view shows as rows, or nil.
func MainList(root *rawjson.Node) []*rawjson.Node {
	if lists := findLists(root); lists != nil {
		return largest(lists).trail
	}
	return nil
}

func largest(lists []*list) *list {
	return slices.MaxFunc(lists, func(a, b *list) int { return len(a.source.Raw) - len(b.source.Raw) })
}

// example returns a jq filter that fetches one whole row, or one member.
func (d *document) example() string {
	if len(d.lists) == 0 {
		if d.root.Kind() == '[' || len(d.root.Kids) == 0 {
			return filter([]string{only})
		}
		return filter([]string{slices.MaxFunc(d.root.Kids, func(a, b node) int { return len(a.Raw) - len(b.Raw) }).Name})
	}
	l := largest(d.lists)
	if l.source.Kind() == '{' {
		return filter(append(slices.Clip(l.path), l.source.Kids[0].Name))
	}
	return filter(append(slices.Clip(l.path), only))
}

func filter(path []string) string {
	text, stage := "", ""
	for _, step := range path {
		name := strings.TrimSuffix(strings.TrimSuffix(step, table.Parsed), table.EachParsed)
		switch {
		case strings.HasPrefix(name, "\x00["):
			stage += name[1:]
		case name != "" && name[0] > '9' && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") == "":
			stage += "." + name
		default:
			stage += "[" + string(rawjson.Quote(name)) + "]"
		}
		if name != step {
			text, stage = text+"."+strings.TrimPrefix(stage, ".")+step[len(name):]+"|", ""
		}
	}
	text += "." + strings.TrimPrefix(stage, ".")
	if len(text) > 100 {
		return ""
	}
	return strings.TrimSuffix(text, "|.")
}
