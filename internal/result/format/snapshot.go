package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/result/format/fit"
)

// detectSnapshot detects a browser's accessibility snapshot.
func detectSnapshot(t *text) *Document {
	if s := t.sample(); s.percent(func(line string) bool {
		return strings.Contains(line, " [ref=") || strings.HasPrefix(strings.TrimSpace(line), "uid=")
	}) < 30 || s.percent(isCode) >= 30 {
		return nil
	}
	return &Document{cut: func(room fit.Room) fit.View { return foldSnapshot(t.lines(), room) }}
}

// The ranks of a snapshot's lines, from first to show to never shown.
const (
	landmark = iota // headings, alerts, and whatever is outside the tree
	control
	link
	content
	layout // containers with no text, and link targets
)

type element struct {
	text    string
	indent  int
	rank    int
	heading bool
	shown   bool
}

func readElement(line string) element {
	text := strings.TrimLeft(line, " ")
	e := element{indent: len(line) - len(text), text: strings.TrimSuffix(strings.Replace(text, " [cursor=pointer]", "", 1), ":")}
	rest, inTree := strings.CutPrefix(e.text, "- ")
	if strings.HasPrefix(rest, "uid=") {
		_, rest, inTree = strings.Cut(rest, " ")
	}
	role, _, _ := strings.Cut(strings.TrimPrefix(rest, "'"), " ")
	worded := strings.Contains(rest, `"`) || strings.Contains(rest, ": ")
	switch role = strings.TrimSuffix(role, ":"); {
	case text == "" || role == "/url" || strings.HasPrefix(text, "```"):
		e.rank = layout
	case !inTree || role == "Page" || role == "Console" || role == "alert" || role == "dialog" || role == "alertdialog" || role == "status":
		e.rank = landmark
	case role == "heading" && worded:
		e.rank, e.heading = landmark, true
	case role == "button" || role == "tab" || role == "switch" || role == "radio" || role == "slider" || role == "spinbutton" || strings.HasSuffix(role, "box"):
		e.rank = control
	case !worded:
		e.rank = layout
	case role == "link" || role == "menuitem":
		e.rank = link
	default:
		e.rank = content
	}
	return e
}

// foldSnapshot keeps a page's headings and controls with their references, then the
// first links and text of each section.
func foldSnapshot(lines []string, room fit.Room) fit.View {
	elements := make([]element, len(lines))
	sections := [][]*element{nil}
	spare := room.Minus(fit.Room{Tokens: 40, Bytes: 160})
	show := func(e *element, within *fit.Room) bool {
		need := fit.Of(" " + e.text + "\n")
		if e.heading {
			need = need.Plus(fit.Room{Tokens: 5, Bytes: 16})
		}
		e.shown = within.Take(need)
		return e.shown
	}
	for i, line := range lines {
		e := &elements[i]
		*e = readElement(line)
		if e.text = fit.Clip(e.text, 240); e.heading {
			sections = append(sections, nil)
		}
		if e.rank == link || e.rank == content {
			sections[len(sections)-1] = append(sections[len(sections)-1], e)
		}
	}
	for rank, share := range []fit.Room{landmark: spare.Share(2, 5), control: spare.Share(2, 5)} {
		left := share
		for i := range elements {
			if elements[i].rank == rank && left.Tokens > 0 {
				show(&elements[i], &left)
			}
		}
		spare = spare.Minus(share.Minus(left))
	}
	// Sections take turns, first with their links and then with the rest.
	for _, round := range []struct{ rank, percent int }{{link, 70}, {content, 100}} {
		share := spare.Share(round.percent, 100)
		left := share
		queues := make([][]*element, len(sections))
		for i, section := range sections {
			queues[i] = slices.DeleteFunc(slices.Clone(section), func(e *element) bool { return e.shown || e.rank > round.rank })
		}
		fit.TakeTurns(queues, func(e *element) bool { return show(e, &left) })
		spare = spare.Minus(share.Minus(left))
	}

	var out strings.Builder
	hidden, inSection := 0, 0
	endSection := func() {
		if inSection > 0 {
			fmt.Fprintf(&out, " … %d more\n", inSection)
		}
		hidden, inSection = hidden+inSection, 0
	}
	for _, e := range elements {
		switch {
		case e.shown && e.heading:
			endSection()
			out.WriteString(e.text + "\n")
		case e.shown:
			out.WriteString(strings.Repeat(" ", min(e.indent, 1)) + e.text + "\n")
		case e.rank != layout:
			inSection++
		}
	}
	endSection()
	return fit.View{
		Text:    strings.TrimSuffix(out.String(), "\n"),
		Omitted: []string{phrase.Count(hidden, "element") + ", counted by section", "nesting, empty containers and link targets"},
	}
}
