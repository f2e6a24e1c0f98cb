package format

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
)

// A dialect splits the row that starts at a line into cells, which it appends to
// the given ones, and returns the line after it. A line that is no row has no cells.
type dialect func(lines []string, at int, cells []string) ([]string, int)

// columnTable is one table of a text.
type columnTable struct {
	heading lineRange
	rows    []lineRange
	records []node
	end     int // the line after it
}

const briefLines = 8 // the lines that may stand around a table, such as a title and a cursor

// detectColumns detects CSV, TSV, Markdown and aligned tables, one or several.
func detectColumns(t *text) *Document {
	const examined = 200
	first := nextTable(t.lines()[:min(len(t.lines()), examined)], 0)
	if first == nil {
		return nil
	}
	d := &Document{text: t, records: sync.OnceValue(t.readTables)}
	if len(first.rows) < minLines/2 && d.readRecords() == nil {
		return nil
	}
	return d
}

// readTables reads a text that is tables, with only a few lines around each.
func (t *text) readTables() *records {
	const mostTables, mostAround = 16, 2000
	var tables []*columnTable
	var titles []string
	at, around, root := 0, 0, &node{Raw: "["}
	for next := nextTable(t.lines(), 0); next != nil; next = nextTable(t.lines(), at) {
		title := strings.TrimSpace(strings.Join(t.lines()[at:next.heading.first], "\n"))
		if tables, titles, around, at = append(tables, next), append(titles, title), around+len(title), next.end; len(tables) > mostTables {
			return nil
		} else if root.Kids == nil {
			root.Kids = next.records
		} else {
			root.Kids = append(root.Kids, next.records...)
		}
	}
	after := strings.TrimSpace(strings.Join(t.lines()[at:min(len(t.lines()), at+briefLines)], "\n"))
	if len(root.Kids) < minLines/2 || len(t.lines())-at > briefLines || around+len(after) > min(mostAround, len(t.whole)/4) {
		return nil
	}
	r := &records{root: root, filter: t.ownFilter(), before: titles[0], after: strings.TrimSuffix("\n"+after, "\n")}
	r.locate = func([]*node) (string, []Table) {
		starts, found := t.lineStarts(), []Table(nil)
		for _, table := range tables {
			found = append(found, starts.table(t.whole, table.heading, table.rows))
		}
		return t.whole, found
	}
	if len(tables) > 1 {
		var parts []fit.Part
		first := 0
		for i, table := range tables {
			if i > 0 {
				parts = append(parts, fit.Part{Text: titles[i]})
			}
			written := strings.Join(t.lines()[table.heading.first:table.end], "\n")
			parts = append(parts, fit.Part{Text: written, Name: "table " + strconv.Itoa(i+1), Cut: digest.CutterFrom(&node{Raw: "[", Kids: table.records}, first)})
			first += len(table.records)
		}
		r.cut = withFilter(fit.Stack(parts), ".[0]")
	}
	return r
}

// nextTable returns the table that starts within a few lines, or nil.
func nextTable(lines []string, from int) *columnTable {
	for at := from; at < min(from+briefLines, len(lines)-1); at++ {
		if isBlank(lines[at]) {
			continue
		}
		if found := readPiped(lines, at); found != nil {
			return found
		}
		// Only a blank line or a title sets a plain table off from words.
		if at > from && lines[at-1] != "" && !strings.HasSuffix(lines[at-1], ":") && strings.IndexByte("#=-", lines[at-1][0]) < 0 && from == 0 {
			continue
		}
		for _, split := range []dialect{delimited(','), delimited('\t'), delimited(';'), delimited('|'), aligned(lines[at])} {
			if found := readRows(lines, at, split, nil); found != nil && len(found.rows) >= 2 {
				return found
			}
		}
	}
	return nil
}

// readRows reads the table whose heading is at a line, up to the next heading or other text.
func readRows(lines []string, at int, split dialect, isHeadingAt func(int) bool) *columnTable {
	heading, next := split(lines, at, nil)
	if !isHeading(heading) && (isHeadingAt == nil || !isDistinct(heading)) {
		return nil
	}
	t := &columnTable{heading: lineRange{at, next}, end: next}
	b := recordBuilder{numeric: make([]int, len(heading))}
	var cells []string
	for misfits, blank, titled := 0, false, false; next < len(lines) && misfits < 3; {
		if at = next; isBlank(lines[at]) {
			if next, blank = at+1, true; misfits > 0 || isHeadingAt != nil {
				break
			}
			continue
		}
		cells, next = split(lines, at, cells[:0])
		fits := len(cells) == len(heading)
		if isHeadingAt != nil && isHeadingAt(at) || isHeadingAt == nil && len(t.rows) > 0 && b.opensTable(cells, heading, blank || titled) || blank && !fits {
			break
		}
		// A first row whose values recur is data, and no heading.
		if isHeadingAt == nil && len(t.rows) < minLines/2 && (fits && cells[1] == heading[1] || !fits && len(t.rows) < 2) {
			return nil
		}
		if len(t.rows) == 256 {
			t.rows, t.records = slices.Grow(t.rows, len(lines)-at), slices.Grow(t.records, len(lines)-at)
		}
		if t.rows, blank, titled = append(t.rows, lineRange{at, next}), false, len(cells) < 2; fits {
			t.records, t.end, misfits = append(t.records, b.record(heading, cells)), next, 0
		} else {
			// Which of its cells belongs under which name is not known.
			t.records, misfits = append(t.records, node{Raw: "{", Kids: []node{rawjson.String("unparsed", strings.Join(lines[at:next], "\n"))}}), misfits+1
		}
	}
	for len(t.rows) > 0 && t.rows[len(t.rows)-1].first >= t.end {
		t.rows, t.records = t.rows[:len(t.rows)-1], t.records[:len(t.records)-1]
	}
	if len(t.rows) == 0 {
		return nil
	}
	return t
}

// recordBuilder makes records of rows, with few allocations.
type recordBuilder struct {
	nodes   []node
	texts   strings.Builder
	quoted  []byte
	rows    int
	numeric []int // by column, the rows whose cell has a digit
}

func (b *recordBuilder) record(names, cells []string) node {
	if b.rows++; cap(b.nodes)-len(b.nodes) < len(cells) {
		b.nodes = make([]node, 0, len(cells)*min(b.rows, 1024))
	}
	start := len(b.nodes)
	for k, cell := range cells {
		if cell == "" {
			continue
		}
		if k < len(b.numeric) && b.numeric[k] == b.rows-1 && hasDigit(cell) {
			b.numeric[k]++
		}
		if !isLiteral(cell) {
			if b.quoted = rawjson.AppendQuote(b.quoted[:0], cell); b.texts.Cap()-b.texts.Len() < len(b.quoted) {
				b.texts = strings.Builder{}
				b.texts.Grow(len(b.quoted) + 32*min(b.rows, 1024))
			}
			b.texts.Write(b.quoted)
			cell = b.texts.String()[b.texts.Len()-len(b.quoted):]
		}
		b.nodes = append(b.nodes, node{Name: names[k], Raw: cell})
	}
	return node{Raw: "{", Kids: b.nodes[start:len(b.nodes):len(b.nodes)]}
}

// opensTable reports whether a row is the heading of another table. Unless it is
// set off or repeats the heading, words must stand where every row had numbers.
func (b *recordBuilder) opensTable(cells, heading []string, setOff bool) bool {
	if len(cells) < 2 || hasDigit(cells[0]) && b.numeric[0] > 0 || !isHeading(cells) {
		return false
	}
	numeric, changed := 0, 0
	for k := range min(len(cells), len(heading)) {
		if b.numeric[k] == b.rows {
			if numeric++; !hasDigit(cells[k]) {
				changed++
			}
		}
	}
	return changed == numeric && (setOff || slices.Equal(cells, heading) || b.rows >= 5 && (changed > 1 || b.numeric[0] == b.rows))
}

func hasDigit(text string) bool {
	for i := range len(text) {
		if text[i]-'0' < 10 {
			return true
		}
	}
	return false
}

func isDistinct(cells []string) bool {
	return len(cells) > 1 && len(cells) <= 1000 && len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

func isHeading(cells []string) bool {
	for i, cell := range cells {
		if cell == "" && i > 0 || i < 2 && cell != "" && cell[0]-'0' < 10 || strings.HasPrefix(cell, "/") || len(cell) > 64 || strings.Count(cell, " ") > 6 ||
			strings.ContainsAny(cell, "{}=;:\"") || strings.Count(cell, "(") != strings.Count(cell, ")") || strings.HasPrefix(cell, " ") || strings.HasSuffix(cell, ".") {
			return false
		}
	}
	return isDistinct(cells)
}
