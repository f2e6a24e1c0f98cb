package format

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/result/format/fit"
)

// detectSnapshot detects a browser's accessibility snapshot, alone or inside a report.
func detectSnapshot(t *text) *Document {
	const fewest = 8
	elements, size, total := 0, 0, 0
	for _, line := range t.sample() {
		if e, ok := readElement(line); ok && (e.ref != "" || e.name != "" && isRole(e.role)) {
			elements, size = elements+1, size+len(line)
		}
		total += len(line)
	}
	if s := t.sample(); elements < fewest || size*5 < total || sourceOpening().MatchString(s[0]) || declares(s[0]) || s.percent(diffHunk().MatchString) > 0 {
		return nil
	}
	read := sync.OnceValue(func() *snapshot { return readSnapshot(t.lines()) })
	return &Document{
		protected: t.File != NotFile,
		convert:   func() fit.View { return fit.View{Text: read().String(), Omitted: []string{emptyWrappers}} },
		cut:       func(room fit.Room) fit.View { return read().fold(room, t.FirstLine) },
	}
}

const emptyWrappers = "empty wrappers"

// The ranks of a snapshot's lines, from first to show to last.
const (
	landmark = iota // headings, alerts, and whatever is outside the tree
	control
	link
	content
)

// snapshot is a report with its trees written an element, or a table's row, on each line.
type snapshot struct {
	lines   []snapshotLine
	origins []string // of the page and its frames
	bullet  bool     // the next line opens an item of a list
	tables  int
}

type snapshotLine struct {
	text    string
	rank    int
	heading bool
	says    []string // its text without references; of a row, each cell's
	table   int      // counted from 1, if it is a row
}

func readSnapshot(lines []string) *snapshot {
	s := &snapshot{lines: make([]snapshotLine, 1, len(lines)/2+1)}
	s.lines[0].text = "[pith: a snapshot, compacted. In brackets is the ref or uid of what precedes; of several, use the first]"
	root := &element{indent: -1}
	open := []*element{root}
	finish := func() {
		for _, top := range root.kids {
			s.write(top, 0, false)
		}
		root.kids, open = nil, open[:1]
	}
	var slab []element
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		// After a uid, a text may run over several lines.
		if strings.HasPrefix(line[indentOf(line):], "uid=") && strings.Count(line, `"`)%2 == 1 {
			end := i + 1
			for end < len(lines) && !strings.HasPrefix(lines[end][indentOf(lines[end]):], "uid=") && !strings.HasPrefix(lines[end], "## ") {
				end++
			}
			line, i = strings.Join(lines[i:end], `\n`), end-1
		}
		e, ok := readElement(line)
		if !ok {
			finish()
			s.lines = append(s.lines, snapshotLine{text: line})
			continue
		}
		for open[len(open)-1].indent >= e.indent {
			open = open[:len(open)-1]
		}
		if parent := open[len(open)-1]; e.role == "/url" && parent != root && parent.url == "" {
			parent.url = e.text
		} else {
			if len(slab) == cap(slab) {
				slab = make([]element, 0, 256)
			}
			slab = append(slab, e)
			parent.kids, open = append(parent.kids, &slab[len(slab)-1]), append(open, &slab[len(slab)-1])
		}
	}
	finish()
	return s
}

func (s *snapshot) String() string {
	var out strings.Builder
	for i, line := range s.lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(line.text)
	}
	return out.String()
}

// write adds the lines of an element. Below one that shows a pointer, all do.
func (s *snapshot) write(e *element, depth int, inPointer bool) {
	const deepest = 12
	line := snapshotLine{rank: content}
	if cells := s.cells(e, inPointer); cells != nil {
		line.text, line.table = strings.TrimPrefix(bracketed(e.ref)+e.states, " ")+" | "+strings.Join(cells, " | ")+" |", s.tables+1
		for _, cell := range e.kids {
			line.says = append(line.says, cell.says())
		}
		if e.kids[len(e.kids)-1].role == "columnheader" {
			line.rank = landmark
		}
	} else if line.text = s.label(e, inPointer); line.text != "" {
		line.says = []string{e.name + e.text + e.states}
		switch {
		case e.role == "heading" || e.role == "RootWebArea" || e.role == "status" || strings.HasPrefix(e.role, "alert") || e.role == "dialog":
			line.rank, line.heading = landmark, e.role == "heading"
		case isControl(e.role):
			line.rank = control
		case e.role == "link" || e.role == "menuitem" || e.pointer && !inPointer:
			line.rank = link
		}
	}
	if line.text != "" {
		indent := strings.Repeat(" ", min(depth, deepest))
		if s.bullet {
			indent = indent[min(1, len(indent)):] + "- "
		}
		line.text, s.bullet = indent+line.text, false
		s.lines, depth = append(s.lines, line), depth+1
	} else if e.role == "listitem" && len(e.kids) > 1 {
		s.bullet, depth = true, depth+1
		defer func() { s.bullet = false }()
	}
	if e.role == "table" || e.role == "grid" {
		s.tables++
	}
	for i := 0; i < len(e.kids) && line.table == 0; i++ {
		s.write(e.kids[i], depth, inPointer || e.pointer)
	}
}

// cells returns the text of each cell, if the element is a row that lays nothing out.
func (s *snapshot) cells(row *element, inPointer bool) (cells []string) {
	if row.role != "row" || len(row.kids) == 0 || row.text != "" || row.holdsBlock(0) || slices.ContainsFunc(row.kids, func(kid *element) bool { return !isCell(kid.role) }) {
		return nil
	}
	if row.name != "" && !row.isSpelledByKids() {
		row.states += ` "` + row.name + `"`
	}
	var labels []string
	var collect func(e *element, inPointer bool)
	collect = func(e *element, inPointer bool) {
		if label := s.label(e, inPointer); label != "" {
			labels = append(labels, strings.ReplaceAll(label, "|", `\|`))
		}
		for _, kid := range e.kids {
			collect(kid, inPointer || e.pointer)
		}
	}
	for _, cell := range row.kids {
		role := cell.role
		cell.role, labels = "cell", labels[:0]
		collect(cell, inPointer || row.pointer)
		cell.role, cells = role, append(cells, strings.Join(labels, " "))
	}
	return cells
}

func (e *element) holdsBlock(depth int) bool {
	return depth > 12 || slices.ContainsFunc(e.kids, func(kid *element) bool { return kid.role == "row" || kid.role == "heading" || kid.holdsBlock(depth+1) })
}

// says returns the element's first text.
func (e *element) says() string {
	text := e.name + e.text
	for i := 0; text == "" && i < len(e.kids); i++ {
		text = e.kids[i].says()
	}
	return text
}

// label returns what there is to say of an element itself, or "" for a mere wrapper.
// A text that stands both in its name and below it is said once.
func (s *snapshot) label(e *element, inPointer bool) string {
	isText := func(kid *element) bool {
		return isPlainRole(kid.role) && len(kid.kids) == 0 && kid.states == "" && (!kid.pointer || e.pointer || inPointer)
	}
	if e.name != "" && len(e.kids) > 0 {
		if (isPlainRole(e.role) || e.role == "row") && slices.ContainsFunc(e.kids, func(kid *element) bool { return !isText(kid) }) && e.isSpelledByKids() {
			e.name = ""
		}
		absorb(e, e, 0)
	}
	role, text := e.role, e.text
	if !strings.ContainsFunc(text, isLegible) {
		text = ""
	}
	clickable := e.pointer && !inPointer
	if isPlainRole(role) && clickable {
		role = "clickable"
	}
	silent := !strings.ContainsFunc(e.name, isLegible) && text == "" && e.states == "" && e.url == "" && !clickable
	switch {
	case silent && (isPlainRole(role) || role == "list" || role == "rowgroup" || role == "group" || role == "img"):
		return ""
	case isPlainRole(role) && e.states == "" && (e.name == "" || text == ""):
		role = e.name + text
		text = ""
	case e.name != "":
		role = cmp.Or(role, "text") + ` "` + e.name + `"`
	}
	if role += e.states + bracketed(e.ref); e.url != "" {
		role += " (" + s.relative(e) + ")"
	}
	if text != "" && text != e.name {
		role += ": " + text
	}
	return strings.ReplaceAll(role, "\n", `\n`)
}

// isLegible reports whether a character is no space, and no icon of a private font.
func isLegible(c rune) bool { return c > ' ' && (c < 0xE000 || c > 0xF8FF) }

func bracketed(ref string) string {
	if ref == "" {
		return ""
	}
	return " [" + ref + "]"
}

// absorb drops the texts and pictures below e that named's name repeats, and gives it their references.
func absorb(named, e *element, depth int) {
	e.kids = slices.DeleteFunc(e.kids, func(kid *element) bool {
		text := kid.name + kid.text
		if !isPlainRole(kid.role) && kid.role != "img" || kid.states != "" || kid.url != "" || kid.pointer && !named.pointer || depth > 3 || len(e.kids) > 20 {
			return false
		}
		if text == "" {
			absorb(named, kid, depth+1)
		}
		repeated := text != "" && len(kid.kids) == 0 && strings.Contains(named.name, strings.TrimSpace(text))
		if repeated && kid.ref != "" {
			named.ref = strings.TrimPrefix(named.ref+" "+kid.ref, " ")
		}
		return repeated
	})
}

// isSpelledByKids reports whether the name is only the texts below it, put together.
func (e *element) isSpelledByKids() bool {
	rest := e.name
	var consume func(kid *element) bool
	consume = func(kid *element) (mismatch bool) {
		text := strings.TrimSpace(cmp.Or(kid.name, kid.text))
		after, found := strings.CutPrefix(strings.TrimLeft(rest, " "), text)
		rest = after
		return !found || text == "" && slices.ContainsFunc(kid.kids, consume)
	}
	return !slices.ContainsFunc(e.kids, consume) && isBlank(rest)
}

// relative leaves the page's own origin out of a link, as long as there is one page.
func (s *snapshot) relative(e *element) string {
	if e.role == "RootWebArea" {
		scheme, rest, _ := strings.Cut(e.url, "://")
		host, _, _ := strings.Cut(rest, "/")
		s.origins = append(s.origins, scheme+"://"+host)
	} else if len(s.origins) == 1 && strings.HasPrefix(e.url, s.origins[0]+"/") {
		return e.url[len(s.origins[0]):]
	}
	return e.url
}
