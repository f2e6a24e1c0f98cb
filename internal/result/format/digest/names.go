package digest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
)

// nameFields lists the lost fields, in their order, as far as room allows. A
// field that is lost with all it holds is named once, and fields of one parent
// share its name: body,user.{id,url}.
func nameFields(lost, kept [][]string, room fit.Room) string {
	partly := map[string]bool{}
	for _, path := range kept {
		for n := range path {
			partly[pathName(path[:n+1])] = true
		}
	}
	var paths [][]string
	seen := map[string]bool{}
	for _, path := range lost {
		n := min(1, len(path))
		for n < len(path) && partly[pathName(path[:n])] {
			n++
		}
		if name := pathName(path[:n]); !seen[name] {
			seen[name], paths = true, append(paths, path[:n])
		}
	}
	// A record's own fields come before the details of what it refers to.
	slices.SortStableFunc(paths, func(a, b []string) int { return depthOf(a) - depthOf(b) })

	const ofNested = 4 // names to give for one nested thing
	var parents []string
	children := map[string][]string{}
	unnamed := 0
	for _, path := range paths {
		split := max(0, len(path)-1)
		parent, name := pathName(path[:split]), cmp.Or(pathName(path[split:]), "value")
		need := name + ","
		if children[parent] == nil {
			need += parent + ".{}"
		}
		if depthOf(path) > 0 && len(children[parent]) >= ofNested {
			children[parent] = append(children[parent][:ofNested], "…")
			continue
		}
		if unnamed > 0 || !room.Take(fit.Of(need).Share(5, 6)) {
			unnamed++
			continue
		}
		if children[parent] == nil {
			parents = append(parents, parent)
		}
		children[parent] = append(children[parent], name)
	}
	var groups []string
	for _, parent := range parents {
		names := strings.Join(children[parent], ",")
		if parent != "" && len(children[parent]) > 1 {
			names = "{" + names + "}"
		}
		groups = append(groups, strings.TrimPrefix(parent+"."+names, "."))
	}
	if unnamed > 0 {
		groups = append(groups, "… "+strconv.Itoa(unnamed)+" more")
	}
	return strings.Join(groups, ",")
}

// depthOf counts the steps above a field, wrappers aside.
func depthOf(path []string) int {
	depth := 0
	for _, step := range path[:max(0, len(path)-1)] {
		if !isWrapper(step) {
			depth++
		}
	}
	return depth
}
