package digest

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/outline"
	"github.com/pith/pith/internal/result/format/table"
)

// asTree shows objects that hold objects like themselves as an outline.
func (d *document) asTree(room fit.Room) (fit.View, bool) {
	root, lists := d.root, d.lists
	tops, around := []node{*root}, ""
	if root.Kind() == '[' {
		tops = root.Kids
	}
	var omitted []string
	branch := branchName(tops)
	if branch == "" && len(lists) == 1 && lists[0].source != root && lists[0].source.Kind() == '[' {
		tops = lists[0].source.Kids
		if branch = branchName(tops); branch != "" {
			outer := d.preview(room.Share(1, 4))
			around, omitted = outer.text+pathName(lists[0].path)+":\n", outer.omitted(room.Share(1, 40))
		}
	}
	if branch == "" {
		return fit.View{}, false
	}
	t := treeReader{branch: branch}
	items := t.read(tops)
	view := outline.Fold(items, room.Minus(fit.Of(around)).Minus(room.Share(1, 14)))
	view.Text, view.Omitted = around+view.Text, append(view.Omitted, omitted...)
	if len(t.dropped) > 0 {
		view.Omitted = append(view.Omitted, "fields: "+nameFields(t.dropped, nil, room.Share(1, 24)))
	}
	if t.empties {
		view.Omitted = append(view.Omitted, emptyFields)
	}
	return view, true
}

// branchName returns the member under which small objects hold more of their kind.
func branchName(tops []node) string {
	const mostFields = 12 // a larger object is a record, with some others attached
	for i := range tops[:min(len(tops), 500)] {
		top := &tops[i]
		for k := 0; top.Kind() == '{' && len(top.Kids) <= mostFields && k < len(top.Kids); k++ {
			branch := &top.Kids[k]
			if branch.Kind() != '[' || len(top.Kids) < 2 {
				continue
			}
			if slices.ContainsFunc(branch.Kids, func(kid node) bool {
				below := kid.Member(branch.Name, k)
				return below != nil && below.Kind() == '[' && len(below.Kids) > 0 && below.Kids[0].Kind() == '{'
			}) {
				return branch.Name
			}
		}
	}
	return ""
}

type treeReader struct {
	branch  string
	dropped [][]string
	empties bool
}

func (t *treeReader) read(nodes []node) []*outline.Item {
	items := make([]*outline.Item, len(nodes))
	for i := range nodes {
		items[i] = t.item(&nodes[i])
	}
	return items
}

// item labels a node with its name and then its other scalars.
func (t *treeReader) item(n *node) *outline.Item {
	if n.Kind() != '{' {
		return &outline.Item{Label: fit.Clip(string(n.AppendJSON(nil)), usualClip)}
	}
	item := &outline.Item{}
	var facts []string
	folder := false
	for i := range n.Kids {
		member := &n.Kids[i]
		r, _ := roleOf(member.Name)
		switch {
		case member.Name == t.branch && member.Kind() == '[':
			item.Kids = t.read(member.Kids)
		case isEmpty(member):
			t.empties = true
		case !member.IsScalar() || r == noise || isLink(member) || len(facts) == 5:
			if len(t.dropped) < maxColumns && !slices.ContainsFunc(t.dropped, func(path []string) bool { return path[0] == member.Name }) {
				t.dropped = append(t.dropped, []string{member.Name})
			}
		case r == class && (member.Raw == `"directory"` || member.Raw == `"dir"` || member.Raw == `"folder"`):
			folder = true
		case r == class && member.Raw == `"file"`: // the lack of a slash says so
		default:
			text, _ := shorten(member, r, usualClip)
			if member.Kind() == '"' {
				text = string(table.AppendText(nil, text))
			}
			item.Urgent = item.Urgent || r.trouble(member) == fit.Failure
			if r == label && item.Label == "" {
				item.Label = text
			} else {
				facts = append(facts, table.Key(member.Name)+"="+text)
			}
		}
	}
	if folder {
		item.Label += "/"
	}
	if len(facts) > 0 {
		item.Label = strings.TrimSpace(item.Label + " (" + strings.Join(facts, " ") + ")")
	}
	return item
}
