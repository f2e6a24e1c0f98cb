package digest

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

// detail says how much of an object to keep. Depths do not count wrappers.
type detail struct {
	scalars int // keep scalars down to this depth
	telling int // keep ids, names and states down to this depth
	items   int // of an array
	members int // of an object
}

// mostSearched bounds the search for cursors among what is skipped.
const mostSearched = 2000

const emptyFields = "empty fields"

// details go from richest to leanest. None keeps empty values.
var details = [...]detail{
	{24, 24, 100, 2000}, {24, 24, 50, 1000}, {24, 24, 20, 1000}, {4, 8, 10, 1000}, {2, 5, 6, 1000}, {1, 3, 5, 1000}, {1, 1, 5, 1000}, {0, 3, 4, 1000}, {0, 1, 4, 1000}, {0, 0, 4, 1000},
	{0, 0, 3, 500}, {0, 0, 3, 300}, {0, 0, 3, 200}, {0, 0, 3, 130}, {0, 0, 3, 90}, {0, 0, 3, 65}, {0, 0, 2, 45}, {0, 0, 2, 35}, {0, 0, 2, 25}, {0, 0, 1, 12}, {-1, 0, 1, 4},
}

// preview is an object, less the lists that are shown apart, at one level of detail.
type preview struct {
	*document
	detail
	clip    int
	links   bool // it keeps links and noise
	empties bool // it dropped an empty value
	apart   []*list
	work    int // how many more values it may visit, a long text counting as several
	text    string
	whole   bool // it shows every item of every array
	lost    [][]string
	kept    [][]string
}

type previewKey struct {
	detail
	clip, apart int
	links       bool
}

// preview returns the richest preview around the lists that room holds, or the leanest.
func (d *document) preview(room fit.Room) *preview {
	s, _ := d.previewAmong(details[:], d.lists, room)
	return s
}

// previewAmong returns the preview for the first of choices that fits, if one does.
func (d *document) previewAmong(choices []detail, apart []*list, room fit.Room) (best *preview, fits bool) {
	render := func(level detail, clip int, links bool) (*preview, bool) {
		key := previewKey{level, clip, len(apart), links}
		s := d.previews[key]
		if s == nil {
			s = &preview{document: d, detail: level, clip: clip, links: links, apart: apart, work: d.work, whole: true}
			if pruned, ok := s.prune(d.root, nil, 0, plain); ok && s.work > 0 {
				s.text = table.Plain(&pruned) + "\n"
			}
			d.previews[key] = s
		}
		return s, s.work > 0 && room.Fits(s.text)
	}
	// Links stay only where nothing else has to go.
	if len(apart) == 0 {
		if best, fits = render(choices[0], math.MaxInt32, true); fits && best.whole {
			return best, true
		}
	}
	richest := 0
	if _, fits = render(choices[0], 2*usualClip, false); !fits {
		richest = sort.Search(len(choices)-1, func(i int) bool { _, fits := render(choices[i], 2*usualClip, false); return fits })
	}
	best, fits = render(choices[richest], 2*usualClip, false)
	for fits && best.clip < room.Bytes {
		longer, ok := render(best.detail, best.clip*3/2, false)
		if !ok || longer.text == best.text {
			break
		}
		best = longer
	}
	return best, fits
}

// omitted names the fields that the preview lacks.
func (s *preview) omitted(room fit.Room) (phrases []string) {
	if len(s.lost) > 0 {
		phrases = append(phrases, "fields: "+nameFields(s.lost, s.kept, room))
	}
	if s.empties {
		phrases = append(phrases, emptyFields)
	}
	return phrases
}

// prune returns what to show of n, and false if all of it is shown apart.
func (s *preview) prune(n *node, path []string, depth int, r role) (node, bool) {
	if s.work--; n.IsScalar() {
		s.work -= min(len(n.Raw), s.clip) / 16
	}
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
	last := 0 // how many of the members that it shows come from the end
	if len(n.Kids) > max(s.members, 100) {
		last = s.members / 3
	}
	// Among hundreds of values, the names of folded ones take room from those that can be shown.
	wide := len(n.Kids) > 100 && countScalars(n, 100) == 100 && slices.ContainsFunc(n.Kids, func(kid node) bool { return kid.IsScalar() })
	candidates := s.candidates(n, mostSearched, max(50, last)) // a cursor stands near one end
	s.lost = slices.Grow(s.lost, len(candidates))
	for _, i := range candidates {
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
			(others >= s.members-last && (i < len(n.Kids)-last || others >= s.members) || !s.wants(member, r, depth) || wide && !member.IsScalar() && depth >= s.telling) {
			if isEmpty(member) {
				s.empties = true
			} else if s.lost = append(s.lost, below); r != noise && !isLink(member) {
				skipped++
			}
			continue
		}
		others++
		deeper := depth + 1
		// A member that is most of the document only wraps what was asked for.
		if isWrapper(member.Name) && len(path) < 3 || len(member.Raw)*3 > len(s.root.Raw) {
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
	case isEmpty(member):
		return false
	case (r == address || member.Name == "url") && depth == 0 && s.scalars >= 0:
		return true
	case r == noise || isLink(member) || depth > 0 && r == plain && isOpaque(member):
		return s.links
	}
	return depth <= s.scalars || !member.IsScalar() && (depth < s.telling || len(member.Raw)*3 > len(s.root.Raw))
}

// candidates returns the positions of n's first and last children, and of those
// between that lead to a failure.
func (s *preview) candidates(n *node, first, last int) []int {
	positions := slices.DeleteFunc(slices.Clone(s.failing[n]), func(i int) bool { return !s.urgent(&n.Kids[i]) })
	positions = slices.Grow(positions, min(first, len(n.Kids))+min(last, len(n.Kids)))
	for i := range min(first, len(n.Kids)) {
		positions = append(positions, i)
	}
	for i := max(0, len(n.Kids)-last); i < len(n.Kids); i++ {
		positions = append(positions, i)
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// urgent reports whether n leads to one of the failures that this detail has room for.
func (s *preview) urgent(n *node) bool {
	before, leads := s.failures[n]
	return leads && before <= min(s.members/8, 40)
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
