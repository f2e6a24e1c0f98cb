package digest

import (
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

// detail says how much of an object to keep. Depths do not count wrappers.
type detail struct {
	links   int // keep links and empty values down to this depth
	scalars int // keep all other scalars down to this depth
	telling int // keep ids, names and states down to this depth
	items   int // of an array
	members int // of an object
}

// mostSearched bounds the search for cursors among what is skipped.
const mostSearched = 2000

// details go from richest to leanest.
var details = [...]detail{
	{24, 24, 24, 100, 2000}, {0, 24, 24, 50, 500}, {-1, 24, 24, 50, 350}, {-1, 24, 24, 20, 300}, {-1, 4, 8, 10, 250}, {-1, 2, 5, 6, 200}, {-1, 1, 3, 5, 160},
	{-1, 0, 3, 4, 130}, {-1, 0, 2, 3, 110}, {-1, 0, 1, 3, 90}, {-1, 0, 0, 3, 70}, {-1, 0, 0, 2, 45}, {-1, 0, 0, 2, 25}, {-1, 0, 0, 1, 12}, {-1, -1, 0, 1, 4},
}

// preview is an object, less the lists that are shown apart, at one level of detail.
type preview struct {
	*document
	detail
	clip  int
	apart []*list
	work  int // how many more values it may visit
	text  string
	whole bool // it shows every item of every array
	lost  [][]string
	kept  [][]string
}

// preview returns the richest preview around the lists that room holds, or the leanest.
func (d *document) preview(room fit.Room) *preview {
	s, _ := d.previewAmong(details[:], d.lists, room)
	return s
}

// previewAmong returns the preview for the first of choices that fits, if one does.
func (d *document) previewAmong(choices []detail, apart []*list, room fit.Room) (best *preview, fits bool) {
	render := func(level detail, clip int) (*preview, bool) {
		s := &preview{document: d, detail: level, clip: clip, apart: apart, work: max(2*room.Tokens, 400), whole: true}
		if pruned, ok := s.prune(d.root, nil, 0, plain); ok && s.work > 0 {
			s.text = table.Plain(&pruned) + "\n"
		}
		return s, s.work > 0 && room.Fits(s.text)
	}
	for _, level := range choices {
		if best, fits = render(level, 2*usualClip); fits {
			break
		}
	}
	for fits && best.clip < room.Bytes {
		longer, ok := render(best.detail, best.clip*3/2)
		if !ok || longer.text == best.text {
			break
		}
		best = longer
	}
	return best, fits
}

// omitted names the fields that the preview lacks.
func (s *preview) omitted(room fit.Room) []string {
	if len(s.lost) == 0 {
		return nil
	}
	return []string{"fields: " + nameFields(s.lost, s.kept, room)}
}

// prune returns what to show of n, and false if all of it is shown apart.
func (s *preview) prune(n *node, path []string, depth int, r role) (node, bool) {
	s.work--
	switch {
	case s.work <= 0 || isAmong(s.apart, n):
		return node{}, false
	case n.Kind() == '"':
		if text, clipped := shorten(n, r, s.clip); clipped {
			return rawjson.String(n.Name, fmt.Sprintf("%s (%d bytes in all)", text, len(n.Text()))), true
		}
		return *n, true
	case len(n.Kids) == 0:
		return *n, true
	case depth > s.telling && r != paging && r != fault && !s.holdsList(path) && !s.urgent(n), len(path) > 2*maxDepth:
		return folded(n), true
	case n.Kind() == '[':
		return s.pruneItems(n, path, depth, r)
	}
	return s.pruneMembers(n, path, depth, r)
}

func folded(n *node) node {
	noun := "item"
	if n.Kind() == '{' {
		noun = "field"
	}
	return rawjson.String(n.Name, "… "+phrase.Count(len(n.Kids), noun))
}

func isAmong(lists []*list, n *node) bool {
	return slices.ContainsFunc(lists, func(l *list) bool { return l.source == n })
}

// holdsList reports whether a list lies below path. Its cursor will lie there too.
func (s *preview) holdsList(path []string) bool {
	return slices.ContainsFunc(s.apart, func(l *list) bool { return len(l.path) > len(path) && slices.Equal(l.path[:len(path)], path) })
}

func (s *preview) pruneItems(n *node, path []string, depth int, r role) (node, bool) {
	out := node{Name: n.Name, Raw: "["}
	limit := s.items
	if n.Kids[0].IsScalar() {
		limit *= 4
	}
	step := each
	if len(n.Kids) == 1 {
		step = only
	}
	visited := s.candidates(n, limit, 0)
	for _, i := range visited {
		if item, ok := s.prune(&n.Kids[i], append(slices.Clip(path), step), depth, r); ok {
			out.Kids = append(out.Kids, item)
		}
	}
	if skipped := len(n.Kids) - len(visited); skipped > 0 {
		s.whole = false
		out.Kids = append(out.Kids, rawjson.String("", fmt.Sprintf("… %d more", skipped)))
	}
	return out, len(out.Kids) > 0
}

func (s *preview) pruneMembers(n *node, path []string, depth int, outer role) (node, bool) {
	out := node{Name: n.Name, Raw: "{"}
	skipped, others := len(n.Kids), 0
	for _, i := range s.candidates(n, mostSearched, 50) { // a cursor stands near one end
		skipped--
		member := &n.Kids[i]
		r, exact := roleOf(member.Name)
		if outer == paging && r != noise {
			r = paging
		} else if r == paging && depth > 1 && !s.holdsList(path) {
			r = plain
		}
		below := append(slices.Clip(path), member.Name)
		vital := r == paging && len(member.Kids) <= 12 && others < s.members+20 || r.telling() && exact && member.IsScalar() && !isEmpty(member)
		if !vital && !s.urgent(member) && !s.holdsList(below) && !isAmong(s.apart, member) &&
			(others >= s.members || !s.wants(member, r, depth)) {
			s.lost = append(s.lost, below)
			if r != noise && !isLink(member) && !isEmpty(member) {
				skipped++
			}
			continue
		}
		others++
		deeper := depth + 1
		if isWrapper(member.Name) && len(path) < 3 {
			deeper = depth
		}
		if kid, ok := s.prune(member, below, deeper, r); ok {
			out.Kids, s.kept = append(out.Kids, kid), append(s.kept, below)
		}
	}
	if skipped > 0 {
		s.whole = false
		out.Kids = append(out.Kids, rawjson.String("…", fmt.Sprintf("%d more", skipped)))
	}
	return out, len(out.Kids) > 0
}

func (s *preview) wants(member *node, r role, depth int) bool {
	switch {
	case r == address && depth == 0 && s.scalars >= 0:
		return true
	case r == noise || isLink(member) || isEmpty(member):
		return depth <= s.links
	}
	return depth <= s.scalars || !member.IsScalar() && depth < s.telling
}

// candidates returns the positions of n's first and last children, and of those
// between that lead to a failure.
func (s *preview) candidates(n *node, first, last int) []int {
	positions := slices.DeleteFunc(slices.Clone(s.failing[n]), func(i int) bool { return !s.urgent(&n.Kids[i]) })
	for i := range min(first, len(n.Kids)) {
		positions = append(positions, i)
	}
	for i := max(0, len(n.Kids)-last); i < len(n.Kids); i++ {
		positions = append(positions, i)
	}
	return slices.Compact(slices.Sorted(slices.Values(positions)))
}

// urgent reports whether n leads to one of the failures that this detail has room for.
func (s *preview) urgent(n *node) bool {
	before, leads := s.failures[n]
	return leads && before <= s.members/8
}

// findFailures notes the way to the first failures in n, and counts them in found.
func (d *document) findFailures(n *node, r role, depth int, found *int) {
	const most = 40
	before := *found
	if n.IsScalar() && r != message && r != body && r.trouble(n) == fit.Failure {
		*found++
	}
	if len(n.Kids) > 0 && isAmong(d.lists, n) {
		return
	}
	for i := 0; depth > 0 && *found < most && i < len(n.Kids); i++ {
		if n.Kind() == '{' {
			r, _ = roleOf(n.Kids[i].Name)
		}
		known := *found
		if d.findFailures(&n.Kids[i], r, depth-1, found); *found > known {
			d.failing[n] = append(d.failing[n], i)
		}
	}
	if *found > before {
		d.failures[n] = before
	}
}
