package format

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// markdown writes Markdown. Breaks, markers and the openings of spans wait for
// text, so that an empty element leaves nothing.
type markdown struct {
	out    []byte
	breaks int
	space  bool
	marker string
	spans  []span
	lists  []int // the next number of each open list, or -1
	tables []*htmlTable
	fenced bool
}

// span is an open link, or other inline markup.
type span struct {
	tag              atom.Atom
	opening, closing string
	fallback         string // its text, if it turns out to have none
	started          bool
	start            int // of its opening in the output
}

const deepestMarkup = 8

func (m *markdown) block(breaks int) {
	if m.fenced {
		m.lineBreak()
	} else if len(m.lists) > 0 {
		m.breaks = 1
	} else {
		m.breaks = max(m.breaks, breaks)
	}
}

func (m *markdown) lineBreak() {
	if !m.fenced {
		m.breaks = min(m.breaks+1, 2)
	} else if m.out[len(m.out)-1] != '\n' {
		m.out = append(m.out, '\n')
	}
}

// flush writes what was waiting for text.
func (m *markdown) flush() {
	inSpan := len(m.spans) > 0 && m.spans[0].started
	switch {
	case m.breaks > 0 && !inSpan:
		m.out = append(m.out, "\n\n"[:m.breaks]...)
		for i := 1; i < min(len(m.lists), deepestMarkup) && !strings.HasPrefix(m.marker, "#"); i++ {
			m.out = append(m.out, "  "...)
		}
		m.out = append(m.out, m.marker...)
	case m.breaks > 0 || m.space:
		m.out = append(m.out, ' ')
	}
	m.breaks, m.space, m.marker = 0, false, ""
	for i := range m.spans {
		if s := &m.spans[i]; !s.started {
			m.out, s.started, s.start = append(m.out, s.opening...), true, len(m.out)
		}
	}
}

// text writes text with each run of white space as one space.
func (m *markdown) text(text []byte) {
	if m.fenced {
		m.out = append(m.out, text...)
		return
	}
	for len(text) > 0 {
		end := 0
		for end < len(text) && text[end] > ' ' && (text[end] != 0xC2 || !bytes.HasPrefix(text[end:], []byte("\u00a0"))) {
			end++
		}
		if end > 0 {
			m.flush()
			m.out = append(m.out, text[:end]...)
		} else if m.space, end = true, 1; text[0] == 0xC2 {
			end = 2
		}
		text = text[end:]
	}
}

func (m *markdown) word(text string) { m.text([]byte(text)) }

func (m *markdown) spaced(text string) { m.word(" " + text + " ") }

// verbatim writes text as a paragraph, with its own line breaks.
func (m *markdown) verbatim(text string) {
	if text = strings.Trim(text, " \t\r\n\uFEFF"); text != "" {
		m.out = append(append(m.out, '\n'), text...)
	}
	m.breaks = 1
}

func (m *markdown) startSpan(s span) {
	if !m.fenced && len(m.spans) < deepestMarkup {
		m.spans = append(m.spans, s)
	}
}

func (m *markdown) endSpan(tag atom.Atom) {
	if i := slices.IndexFunc(m.spans, func(s span) bool { return s.tag == tag }); i >= 0 {
		m.endSpans(i)
	}
}

func (m *markdown) endSpans(kept int) {
	for len(m.spans) > kept {
		s := &m.spans[len(m.spans)-1]
		if !s.started && s.fallback != "" {
			m.flush()
			m.word(strings.TrimSpace(s.fallback))
		}
		// A link whose text is its address says it once.
		if target := strings.TrimPrefix(strings.TrimPrefix(s.closing, "]("), "mailto:"); s.started && s.tag == atom.A && string(m.out[s.start+1:]) == target[:len(target)-1] {
			m.out = append(m.out[:s.start], target[:len(target)-1]...)
		} else if s.started {
			m.out = append(m.out, s.closing...)
		}
		m.spans = m.spans[:len(m.spans)-1]
	}
}

func (m *markdown) heading(level int) {
	m.block(2)
	m.marker = "###### "[6-level:]
	m.layoutTable()
}

func (m *markdown) startList(first int) {
	m.block(1)
	m.lists = append(m.lists, first)
}

func (m *markdown) endList() {
	m.lists = m.lists[:max(0, len(m.lists)-1)]
	m.block(2)
}

func (m *markdown) item() {
	m.block(1)
	m.marker = "- "
	if last := len(m.lists) - 1; last >= 0 && m.lists[last] >= 0 {
		m.marker = strconv.Itoa(m.lists[last]) + ". "
		m.lists[last]++
	}
}

func (m *markdown) fence(opens bool) {
	if opens == m.fenced {
		return
	}
	m.endSpans(0)
	m.out, m.fenced, m.breaks = append(bytes.TrimRight(m.out, "\n"), "\n```"...), opens, 2
	if opens {
		m.out = append(m.out, '\n')
		m.layoutTable()
	}
}

// htmlTable is a table whose cells have been written as blocks of text. Unless it
// only lays a page out, they become rows when it ends.
type htmlTable struct {
	cells  []htmlCell
	row    int
	layout bool // it holds a table, a heading or a block of code
}

type htmlCell struct{ start, row, columns, rows int }

func (m *markdown) layoutTable() {
	if len(m.tables) > 0 {
		m.tables[len(m.tables)-1].layout = true
	}
}

func (m *markdown) startTable() {
	m.layoutTable()
	m.block(2)
	m.tables = append(m.tables, &htmlTable{layout: m.fenced})
}

func (m *markdown) startRow() {
	if len(m.tables) > 0 {
		m.tables[len(m.tables)-1].row++
	}
}

func (m *markdown) startCell(columns, rows int) {
	const widest = 30
	m.endSpans(0)
	if m.block(1); len(m.tables) > 0 {
		t := m.tables[len(m.tables)-1]
		t.cells = append(t.cells, htmlCell{len(m.out), t.row, min(max(columns, 1), widest), rows})
	}
}

func (m *markdown) endTable() {
	if len(m.tables) == 0 {
		return
	}
	m.endSpans(0)
	t := m.tables[len(m.tables)-1]
	if m.tables = m.tables[:len(m.tables)-1]; !t.layout && len(t.cells) > 1 && len(t.cells) > t.row {
		m.out = append(m.out[:t.cells[0].start], t.rows(m.out)...)
	}
	m.block(2)
}

// rows renders the cells, each under its own column whatever spans others.
func (t *htmlTable) rows(written []byte) (out []byte) {
	const widest = 200
	var taken [widest]int // by column, the row at which a cell above ends
	column := 0
	for i, cell := range t.cells {
		if i == 0 || cell.row != t.cells[i-1].row {
			if i > 0 && t.cells[i-1].row == t.cells[0].row {
				out = append(append(out, "\n|"...), strings.Repeat("-|", column)...)
			}
			out, column = append(out, "\n|"...), 0
		}
		for ; column < widest && taken[column] > cell.row; column++ {
			out = append(out, " ^ |"...) // the cell above reaches here
		}
		end := len(written)
		if i+1 < len(t.cells) {
			end = t.cells[i+1].start
		}
		separator := " "
		for line := range bytes.Lines(written[cell.start:end]) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				out, separator = append(append(out, separator...), bytes.ReplaceAll(line, []byte("|"), []byte(`\|`))...), "; "
			}
		}
		for range cell.columns {
			if out = append(out, " |"...); column < widest {
				taken[column] = cell.row + cell.rows
			}
			column++
		}
	}
	return append([]byte("\n"), out...)
}

func (m *markdown) closeAll() {
	m.fence(false)
	for m.endSpans(0); len(m.tables) > 0; {
		m.endTable()
	}
}
