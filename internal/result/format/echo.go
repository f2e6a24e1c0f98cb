package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

// echo is what a call's arguments held.
type echo struct {
	values map[string][]string // for each scalar's text, the names on the way to it
	names  map[string]bool

	repeated, longest, size int // of the values dropped for repeating an argument
	empties                 bool
}

// withoutEcho returns a result that repeats much of its call's arguments, as the
// answer to a write does, without those values. What identifies it stays.
func (r *records) withoutEcho(t *text) fit.View {
	const largest = 1 << 20
	arguments := ParseJSON(string(t.Arguments.JSON()))
	if t.File != NotFile || len(t.Arguments) == 0 || arguments == nil || len(t.whole) > largest || len(arguments.Raw)*100 < len(t.whole) {
		return fit.View{}
	}
	e := echo{values: map[string][]string{}, names: map[string]bool{}}
	e.collect(expand(arguments), nil)
	kept, _ := e.prune(r.root, nil, false)
	// A read repeats a name or a filter or two. A write repeats a text, or many values.
	if e.longest < 60 && (e.repeated < 4 || e.size < 40) {
		return fit.View{}
	}
	root := ParseJSON(string(kept.AppendJSON(nil)))
	rest := records{root: root, before: r.before, after: r.after}
	view := fit.View{Text: rest.reencode(t.whole, "JSON, compacted", AnyNotation), Omitted: []string{"values that are the same as in the arguments"}}
	if e.empties {
		view.Omitted = append(view.Omitted, "empty fields")
	}
	return view
}

func plainName(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(strings.TrimSuffix(name, table.Parsed)))
}

func (e *echo) collect(n *node, path []string) {
	if n.Name != "" {
		path = append(slices.Clip(path), plainName(n.Name))
		e.names[plainName(n.Name)] = true
	}
	if known := e.values[n.Text()]; n.IsScalar() && len(path) > 0 && !slices.Contains(known, path[len(path)-1]) {
		e.values[n.Text()] = append(known, path[len(path)-1])
	}
	for i := range n.Kids {
		e.collect(&n.Kids[i], path)
	}
}

// repeats reports whether a scalar was sent: under one of the last names on its
// path, or, if it is a longer text, under any.
func (e *echo) repeats(n *node, path []string) bool {
	names := e.values[n.Text()]
	return len(names) > 0 && len(n.Raw) >= 40 || slices.ContainsFunc(path[max(0, len(path)-2):], func(name string) bool { return slices.Contains(names, name) })
}

// prune returns what to keep of n, and false if nothing. Rows keep their places and names.
func (e *echo) prune(n *node, path []string, inList bool) (node, bool) {
	if n.Name != "" {
		path = append(slices.Clip(path), plainName(n.Name))
	}
	switch {
	case n.Raw == "null" || n.Raw == `""` || !n.IsScalar() && len(n.Kids) == 0:
		// An empty value differs from what was sent under its name, and an empty list may be the answer.
		kept := n.Name == "" || e.names[plainName(n.Name)] || n.Kind() == '[' && len(path) == 1 && !inList
		e.empties = e.empties || !kept
		return *n, kept
	case n.IsScalar():
		if !e.repeats(n, path) || n.Name == "" || digest.Identifies(n) || inList && digest.IsLabel(n) {
			return *n, true
		}
		e.repeated, e.longest, e.size = e.repeated+1, max(e.longest, len(n.Raw)), e.size+len(n.Raw)
		return node{}, false
	case len(path) > 32:
		return *n, true
	}
	out := node{Name: n.Name, Raw: n.Raw[:1]}
	for i := range n.Kids {
		if kid, ok := e.prune(&n.Kids[i], path, inList || n.Kind() == '[' && len(n.Kids) > 1); ok || n.Kind() == '[' {
			out.Kids = append(out.Kids, kid)
		}
	}
	return out, len(out.Kids) > 0
}
