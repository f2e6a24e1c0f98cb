// Package lines recognises what a text is by its lines, and cuts the kinds that
// bear cutting: logs, search hits, file listings and page snapshots. A text is
// cut only on positive evidence; anything doubtful is Other.
package lines

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/shrink/fit"
)

// Shape is a kind of text.
type Shape uint8

// The shapes.
const (
	Other     Shape = iota // prose, or unknown
	Code                   // source or a diff
	Mixed                  // a source file beside something else
	Log                    // lines with times, levels or test verdicts
	Output                 // other lines that follow a few templates
	Hits                   // path:line:text
	Paths                  // a path on each line
	Listing                // ls, ls -lR
	Tree                   // the output of tree
	Page                   // a browser's accessibility snapshot
	JSONLines              // a JSON object on each line
	Columns                // CSV, TSV, or a Markdown or aligned table
	Stanzas                // records as groups of "Name: value" lines
	YAML
)

// split returns the lines of text, without their endings.
func split(text string) []string {
	all := strings.Split(strings.TrimRight(strings.TrimPrefix(text, "\uFEFF"), "\r\n"), "\n")
	for i, line := range all {
		all[i] = strings.TrimRight(line, "\r")
	}
	return all
}

// Text is a text and what it was recognised to be.
type Text struct {
	Shape Shape
	Vast  bool // too many lines or cells to study: only its top was read
	whole string
	lines []string
}

// Read recognises a text.
func Read(text string) Text {
	const cellsPerLine, top = 2, 1 << 20 // a line takes about twice the memory of a cell
	t := Text{whole: text}
	if len(text) > rawjson.MaxValues {
		cells := cellsPerLine * strings.Count(text, "\n")
		for _, separator := range [...]string{",", "\t", ";", "|", "[", "{"} {
			cells += strings.Count(text, separator)
		}
		if t.Vast = cells > rawjson.MaxValues; t.Vast {
			t.whole = text[:top]
		}
	}
	t.lines = split(t.whole)
	switch t.Shape = t.detect(); t.Shape {
	case Log, Output, Columns, Paths, Listing, Tree, Hits:
		if t.holdsSource() {
			t.Shape = Mixed
		}
	}
	return t
}

// visible returns what a terminal would show of a line: no colour codes, and
// only the last state of a progress bar.
func visible(line string) string {
	line = line[strings.LastIndexByte(line, '\r')+1:]
	if strings.IndexByte(line, 0x1b) < 0 {
		return line
	}
	var out strings.Builder
	for i, part := range strings.Split(line, "\x1b[") {
		if i > 0 {
			part = strings.TrimLeft(part, "0123456789;?")
			part = part[min(1, len(part)):]
		}
		out.WriteString(part)
	}
	return out.String()
}

// Cutter returns the way to cut the text by its lines, or nil if it has none.
// A log's lines are numbered from firstLine+1.
func (t Text) Cutter(firstLine int) fit.Cutter {
	switch t.Shape {
	case Hits:
		return func(room fit.Room) fit.View { return foldHits(t.lines, room) }
	case Paths, Listing, Tree, YAML:
		return t.foldTree
	case Page:
		return func(room fit.Room) fit.View { return foldPage(t.lines, room) }
	case Log, Output, JSONLines:
		return logCutter(t.lines, firstLine, t.Shape == Output)
	}
	return nil
}
