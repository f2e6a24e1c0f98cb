package format

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/result/format/fit"
)

// FirstPage returns the cutter for a document that should stay whole, but is more
// than a host lets through. Data is cut like any other; text is paged.
func (d *Document) FirstPage() fit.Cutter {
	converted, differs := d.conversion()
	switch r := d.readRecords(); {
	case d.text.oversized:
		return fit.Ends(d.text.whole)
	case differs && !d.protected:
		return func(room fit.Room) fit.View {
			view := firstPage(converted.Text, false, room.Minus(fit.Of(strings.Join(converted.Omitted, "; "))))
			view.Omitted = append(view.Omitted, converted.Omitted...)
			return view
		}
	case d.page != nil:
		return d.page
	case r != nil:
		return r.cutter()
	}
	return func(room fit.Room) fit.View {
		view := firstPage(d.text.whole, d.Traits&Source != 0 || d.text.File == SourceFile && !isMarkdown(d.text.Path), room)
		if differs {
			view.JQ = "$text" // retrieval does not know that this is a file, and would count the converted lines
		}
		return view
	}
}

func isMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown", ".rst", ".tex"}, Extension(path))
}

// firstPage returns the top of a text, and an outline of the rest.
func firstPage(text string, isSource bool, room fit.Room) fit.View {
	room = room.Minus(fit.Room{Tokens: 40, Bytes: 140, Lines: 2})
	// The outline starts where the page ends, and the page has what the outline leaves.
	end := topOf(text, room.Share(3, 4))
	headings := headingsOf(text, end, isSource)
	if len(headings) < 2 {
		headings = nil
	}
	contents := outlineOf(headings, room.Share(1, 4))
	end = topOf(text, room.Minus(fit.Of(contents)))
	next := fit.Position{Offset: strings.Count(text[:end], "\n"), Byte: end - strings.LastIndexByte(text[:end], '\n') - 1}
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	missing := fmt.Sprintf("%d of %d lines", lines-next.Offset, lines)
	if next.Byte > 0 {
		missing = fmt.Sprintf("%d of %d bytes", len(text)-end, len(text))
	}
	return fit.View{Text: strings.TrimSuffix(text[:end], "\n") + contents, Omitted: []string{"after this first page, " + missing}, Next: &next}
}

// topOf returns how much of text room holds: whole lines, unless that would waste half of it.
func topOf(text string, room fit.Room) int {
	most := sort.Search(min(len(text), max(room.Bytes, 0)), func(size int) bool { return !room.Holds(fit.Of(text[:size+1])) })
	if end := strings.LastIndexByte(text[:most], '\n') + 1; end > most/2 {
		return end
	} else if end = strings.LastIndexByte(text[:most], ' ') + 1; end > most*3/4 {
		return end
	}
	for most > 0 && most < len(text) && !utf8.RuneStart(text[most]) {
		most--
	}
	return most
}

type heading struct {
	offset, level int
	title         string
}

var numberedHeading = pattern(`^(?:(?:Chapter|Section|Part|Appendix|Article) [\dA-Z]+\b|\d{1,2}((?:\.\d{1,2})*)\.? +\p{Lu}\pL[^.,;:]*$)`)

// headingsOf returns the headings, page marks or declarations beyond a position.
func headingsOf(text string, from int, isSource bool) (found []heading) {
	offset, at, fenced, last := -1, 0, false, ""
	for line := range strings.Lines(text) {
		offset, at, line = offset+1, at+len(line), strings.TrimRight(line, " \r\n")
		hashes, level := len(line)-len(strings.TrimLeft(line, "#")), 0
		switch {
		case line == "":
		case strings.HasPrefix(line, "diff --git "):
			level, isSource = 1, true
		case isSource:
			if line[0] > '9' && slices.ContainsFunc(definitions, func(word string) bool { return strings.HasPrefix(line, word) }) {
				level = 2
			}
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced:
		case hashes > 0 && hashes <= 6 && strings.HasPrefix(line[hashes:], " "):
			level = hashes
		case len(line) >= 3 && last != "" && len(last) < 100 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "") && at-len(line) > from+len(last):
			found = append(found, heading{offset - 1, 1 + strings.Count(line[:1], "-"), last})
		case strings.HasPrefix(line, `\`) && strings.Contains(line[:min(len(line), 20)], "section{"):
			level = 1 + strings.Count(line[:min(len(line), 20)], "sub")
		case len(line) < 80 && (line[0]-'0' < 10 || strings.IndexByte("CSPA", line[0]) >= 0) && numberedHeading().MatchString(line):
			level = 2 + strings.Count(strings.TrimSuffix(strings.Fields(line)[0], "."), ".")
		case isPageMark(line):
			level = 3
		}
		if last = line; level > 0 && at > from {
			found = append(found, heading{offset, level, line})
		}
	}
	return found
}

var definitions = []string{"func ", "type ", "class ", "def ", "async ", "function ", "export ", "fn ", "pub ", "impl ", "interface ", "struct ", "module ", "public ", "static ", "CREATE "}

// outlineOf lists as many levels as room holds. Of a top level that is too long it lists every Nth.
func outlineOf(headings []heading, room fit.Room) string {
	render := func(deepest, step int) (string, bool) {
		out, count := "\n[pith: outline of the rest, by offset]", 0
		for _, h := range headings {
			if h.level <= deepest {
				if count++; (count-1)%step == 0 {
					out += "\n" + strconv.Itoa(h.offset) + ": " + fit.Clip(strings.TrimSpace(h.title), 70)
				}
				if len(out) > room.Bytes {
					return "", false
				}
			}
		}
		return out, room.Fits(out)
	}
	// A level with a heading or two, such as a title's, makes no outline.
	levels := make([]int, len(headings))
	for i, h := range headings {
		levels[i] = h.level
	}
	if slices.Sort(levels); len(levels) == 0 {
		return ""
	}
	top := levels[min(4, len(levels)-1)]
	for deepest := levels[len(levels)-1]; deepest >= top; deepest-- {
		if out, fits := render(deepest, 1); fits {
			return out
		}
	}
	for step := 2; step < len(headings); step += step/2 + 1 {
		if out, fits := render(top, step); fits {
			return strings.Replace(out, "outline", "partial outline", 1)
		}
	}
	return ""
}

// firstLines returns the cutter that keeps the top of a text about something.
func firstLines(text, about string) fit.Cutter {
	return func(room fit.Room) fit.View {
		end := strings.LastIndexByte(text[:topOf(text, room.Minus(fit.Room{Tokens: 12, Bytes: 60}))], '\n') + 1
		return fit.View{Text: strings.TrimSuffix(text[:end], "\n"), Omitted: []string{phrase.Count(strings.Count(text[end:], "\n")+1, "line") + " of " + about}}
	}
}
