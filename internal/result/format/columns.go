package format

import (
	"encoding/csv"
	"slices"
	"strings"
)

// row is a table's row, and the lines that it takes.
type row struct {
	lineRange
	cells []string
}

// A rowReader splits lines into rows, the heading first. It returns nil if
// they are not all in its format.
type rowReader func(lines []string) []row

const brief = 4 // the lines that may stand before or after a table, such as a title and a cursor

// detectColumns detects CSV, TSV, or a Markdown or aligned table.
func detectColumns(t *text) *Document {
	lines := t.lines()
	end := len(lines)
	for i := end - 2; i >= len(lines)-brief && !strings.Contains(lines[i+1], `"`); i-- {
		if lines[i] == "" {
			end = i
		}
	}
	for start := range brief {
		if start > 0 && lines[start-1] != "" && !strings.HasSuffix(lines[start-1], ":") || lines[start] == "" {
			continue
		}
		for _, read := range []rowReader{delimited(','), delimited('\t'), delimited(';'), piped, aligned} {
			// The last row may end inside a quoted cell. A first row whose values recur is data.
			top := read(lines[start:min(end, 200)])
			if len(top) >= minLines/2 && isHeading(top[0].cells) && !slices.ContainsFunc(top[1:len(top)-1], func(r row) bool {
				return len(r.cells) != len(top[0].cells) || r.cells[1] == top[0].cells[1]
			}) {
				return &Document{records: func() *records { return t.columns(read(lines[start:end]), start, end) }}
			}
		}
	}
	return nil
}

// columns makes records of the rows that were read between two lines.
func (t *text) columns(rows []row, start, end int) *records {
	after := t.lines()[min(end+1, len(t.lines())):]
	for len(rows) > 0 && len(rows[len(rows)-1].cells) == 1 && len(after) < 2*brief {
		rows, after = rows[:len(rows)-1], append(rows[len(rows)-1].cells, after...)
	}
	if len(rows) < 3 {
		return nil
	}
	heading, misfits := rows[0].cells, 0
	root, places := &node{Raw: "[", Kids: make([]node, len(rows)-1)}, make([]lineRange, len(rows)-1)
	for i, r := range rows[1:] {
		// A lone row with too few or too many cells is still a row; three are something else.
		if len(r.cells) == len(heading) {
			misfits = 0
		} else if misfits++; misfits == 3 {
			return nil
		} else if last := len(heading) - 1; len(r.cells) > last {
			r.cells = append(r.cells[:last:last], strings.Join(r.cells[last:], " "))
		}
		root.Kids[i], places[i] = node{Raw: "{", Kids: make([]node, 0, len(heading))}, lineRange{start + r.first, start + r.end}
		for k, cell := range r.cells {
			if cell != "" {
				root.Kids[i].Kids = append(root.Kids[i].Kids, scalar(heading[k], cell))
			}
		}
	}
	return &records{
		root: root, before: strings.TrimSpace(strings.Join(t.lines()[:start], "\n")), after: strings.Join(append([]string{""}, after...), "\n"),
		locate: func([]*node) []Table { return t.table(lineRange{start, places[0].first}, places) },
	}
}

func isHeading(cells []string) bool {
	for i, cell := range cells {
		if cell == "" && i > 0 || strings.HasPrefix(cell, "/") || len(cell) > 64 || strings.Count(cell, " ") > 6 || strings.ContainsAny(cell, "{}=;:\"") || slices.Contains(cells[:i], cell) ||
			strings.Count(cell, "(") != strings.Count(cell, ")") || strings.HasPrefix(cell, " ") || strings.HasSuffix(cell, ".") {
			return false
		}
	}
	return len(cells) > 1 && len(cells) <= 1000 && !slices.ContainsFunc(cells[:2], func(cell string) bool { return cell != "" && cell[0]-'0' < 10 })
}

func delimited(comma rune) rowReader {
	return func(lines []string) (rows []row) {
		reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
		reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = comma, true, -1
		for cells, err := reader.Read(); err == nil; cells, err = reader.Read() {
			first, _ := reader.FieldPos(0)
			last, _ := reader.FieldPos(len(cells) - 1)
			rows = append(rows, row{lineRange{first - 1, min(len(lines), last+strings.Count(cells[len(cells)-1], "\n"))}, cells})
		}
		return rows
	}
}

// piped reads a Markdown table, or one as psql and mysql draw it.
func piped(lines []string) (rows []row) {
	for i, line := range lines {
		if strings.Trim(line, "|+-: ") == "" || i == len(lines)-1 && strings.HasSuffix(line, " rows)") {
			continue
		}
		cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(strings.TrimRight(line, " "), `\|`, "¦"), "|"), "|"), "|")
		for k := range cells {
			cells[k] = strings.TrimSpace(cells[k])
		}
		rows = append(rows, row{lineRange{i, i + 1}, cells})
	}
	return rows
}

// aligned reads columns under a heading in capitals, as kubectl and docker print them.
func aligned(lines []string) (rows []row) {
	heading := lines[0]
	if heading != strings.ToUpper(heading) || heading == strings.ToLower(heading) || heading[0] == ' ' {
		return nil
	}
	starts := []int{0}
	for i := 2; i < len(heading); i++ {
		if heading[i] != ' ' && heading[i-2:i] == "  " {
			starts = append(starts, i)
		}
	}
	for i, line := range lines {
		characters := []rune(line)
		cells := make([]string, len(starts))
		for k := len(starts) - 1; k >= 0; k-- {
			start := min(starts[k], len(characters))
			if start > 0 && start < len(characters) && characters[start-1] != ' ' {
				return nil
			}
			cells[k], characters = strings.TrimSpace(string(characters[start:])), characters[:start]
		}
		rows = append(rows, row{lineRange{i, i + 1}, cells})
	}
	return rows
}
