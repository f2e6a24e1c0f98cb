// Package digest cuts structured data down to a budget: lists of records to
// their telling fields, objects to their keys and scalars, trees to their top.
package digest

import (
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
)

type node = rawjson.Node

// only is the step of a path into an array's single item.
const only = "\x00[0]"

// document is an object or array, studied once for views of any size.
type document struct {
	root  *node
	lists []*list // shown apart, as projections
	// failures holds the values outside the lists that lead to a failure, each
	// with the number of failures before its first.
	failures map[*node]int
	failing  map[*node][]int // the positions of such values in their container

	previews map[previewKey]*preview // the same few are tried in many rooms
	work     int                     // how many values one may visit
}

// Cutter returns the way to cut an object or array. A view, with its omissions, fits its room.
func Cutter(root *rawjson.Node) fit.Cutter { return CutterFrom(root, 0) }

// CutterFrom is Cutter for a list whose rows are numbered from first.
func CutterFrom(root *rawjson.Node, first int) fit.Cutter {
	study := sync.OnceValue(func() *document {
		d := &document{root: root, lists: findLists(root), failures: map[*node]int{}, failing: map[*node][]int{}}
		for _, l := range d.lists {
			l.first = first
		}
		d.findFailures(root, plain, 2*maxDepth, new(int))
		return d
	})
	return func(room fit.Room) fit.View {
		d := study()
		if work := max(room.Tokens, 400); work > d.work {
			d.previews, d.work = map[previewKey]*preview{}, work
		}
		view, isTree := d.asTree(room)
		if !isTree {
			view = d.asRecords(room)
		}
		view.Text, view.JQ = strings.TrimSuffix(view.Text, "\n"), d.example()
		return view
	}
}

func (d *document) asRecords(room fit.Room) fit.View {
	for _, l := range d.lists {
		l.study()
	}
	// What the names of omitted fields take is known only afterwards. They get a
	// share of the room, and hand back what they do not use.
	names := room.Share(min(room.Tokens/7, 300), max(room.Tokens, 1))
	if !slices.ContainsFunc(d.lists, func(l *list) bool { return l.rows > details[0].items }) {
		if s, fits := d.previewAmong(details[:1], nil, room.Minus(names)); fits && s.whole {
			return fit.View{Text: s.text, Omitted: s.omitted(names)} // links and long texts were all the trouble
		}
	}
	view, reached := d.compose(room.Minus(names), names)
	if used := fit.Of(strings.Join(view.Omitted, "; ")).Plus(fit.Room{Tokens: 24, Bytes: 96}); names.Share(2, 3).Holds(used) {
		view, reached = d.compose(room.Minus(used), used)
	}
	if reached < rowsWithEssentials && slices.ContainsFunc(d.lists, func(l *list) bool { return l.rows <= 2*shortList }) {
		names = names.Share(7, 24)
		if tight, better := d.compose(room.Minus(names), names); better > reached {
			return tight
		}
	}
	return view
}

// compose shares room between the lists and what surrounds them, and returns
// the coverage of the worst list.
func (d *document) compose(room, names fit.Room) (view fit.View, reached coverage) {
	// An object with an id of its own is the answer; its lists are details.
	percents := []int{45, 10}
	if slices.ContainsFunc(d.root.Kids[:min(len(d.root.Kids), 100)], func(member node) bool { r, _ := roleOf(member.Name); return r == identity }) {
		percents = []int{65, 45, 10}
	}
	var projections []*projection
	var spare fit.Room
	for attempt, percent := range percents {
		reserved := fit.Of(d.preview(room.Share(percent, 100)).text)
		tried, left, worst := fitLists(d.lists, room.Minus(reserved))
		if attempt == 0 || worst > reached {
			projections, spare, reached = tried, left.Plus(reserved), worst
		}
		if worst == rowsWithEssentials || room.Share(1, 10).Holds(reserved) {
			break
		}
	}
	around := d.preview(spare)
	names = names.Share(1, max(1, len(projections)+min(len(around.lost), 1)))
	view = fit.View{Text: around.text, Omitted: around.omitted(names)}
	for _, s := range projections {
		view.Text += s.String()
		view.Omitted = append(view.Omitted, s.omitted(names)...)
	}
	return view, reached
}

// fitLists gives each list an equal share of what the shorter ones leave.
func fitLists(lists []*list, room fit.Room) (projections []*projection, left fit.Room, worst coverage) {
	projections, worst = make([]*projection, len(lists)), rowsWithEssentials
	for done, l := range slices.SortedStableFunc(slices.Values(lists), func(a, b *list) int { return a.rows - b.rows }) {
		s := l.fit(room.Share(1, len(lists)-done))
		if s.coverage < rowsWithKey && l.rows <= shortList && done < len(lists)-1 {
			if wider := l.fit(room.Share(4, 5)); wider.coverage > s.coverage {
				s = wider
			}
		}
		projections[slices.Index(lists, l)], room = s, room.Minus(fit.Of(s.String()))
		worst = min(worst, s.coverage)
	}
	return projections, room, worst
}

// findLists returns the few collections that make up much of root, in order.
func findLists(root *node) []*list {
	const most, deepest = 6, 8
	var lists []*list
	var walk func(n *node, path []string, trail []*node)
	walk = func(n *node, path []string, trail []*node) {
		trail = append(trail, n)
		switch {
		case n.IsScalar() || len(path) > deepest || len(lists) == most || len(n.Raw)*12 < len(root.Raw):
		case n.Kind() == '[' && len(n.Kids) > 1 && len(n.Kids) <= 3 && len(n.Raw) > len(n.Kids)*8000 && countScalars(&n.Kids[0], 300) == 300:
			// Two or three records with hundreds of fields read better as objects than as rows.
		case n.Kind() == '[' && len(n.Kids) == 1:
			walk(&n.Kids[0], append(slices.Clip(path), only), trail)
		case isList(n):
			lists = append(lists, &list{path: path, trail: slices.Clone(trail), source: n, rows: len(n.Kids)})
		case n.Kind() == '{':
			for i := range n.Kids {
				walk(&n.Kids[i], append(slices.Clip(path), n.Kids[i].Name), trail)
			}
		}
	}
	walk(root, nil, nil)
	return lists
}

// isList reports whether n is an array of records, a long array of anything, or
// an object whose members are records under their ids.
func isList(n *node) bool {
	const long = 12
	if n.Kind() == '[' {
		return len(n.Kids) > long || len(n.Kids) > 1 && !n.Kids[0].IsScalar()
	}
	if len(n.Kids) <= long {
		return false
	}
	model, alike := &n.Kids[len(n.Kids)/2], 0
	if model.Kind() != '{' || len(model.Kids) == 0 {
		return false
	}
	for i := range n.Kids {
		if n.Kids[i].Member(model.Kids[0].Name, 0) != nil {
			alike++
		}
	}
	return alike*10 >= len(n.Kids)*8
}

// countScalars counts the values outside any array, up to most.
func countScalars(n *node, most int) (count int) {
	if n.IsScalar() {
		return 1
	}
	for i := 0; n.Kind() == '{' && i < len(n.Kids) && count < most; i++ {
		count += countScalars(&n.Kids[i], most-count)
	}
	return count
}
