package lines

import (
	"encoding/csv"
	"slices"
	"strings"
)

// A rowReader splits lines into cells, the heading first. It returns nil if
// they are not all in its format.
type rowReader func(lines []string) [][]string

const brief = 4 // the lines that may stand before or after a table

// tabular is a table, and the few lines around it such as a title and a cursor.
type tabular struct {
	before, lines, after []string
	read                 rowReader
}

// findTable returns the table that makes up the text, or nil.
func (t Text) findTable() *tabular {
	found := &tabular{lines: t.lines}
	for i := len(t.lines) - 2; i >= len(t.lines)-brief && !strings.Contains(t.lines[i+1], `"`); i-- {
		if t.lines[i] == "" {
			found.lines, found.after = t.lines[:i], t.lines[i+1:]
		}
	}
	for start := range brief {
		if start > 0 && t.lines[start-1] != "" && !strings.HasSuffix(t.lines[start-1], ":") || t.lines[start] == "" {
			continue
		}
		if found.read = readerOf(found.lines[start:min(len(found.lines), 200)]); found.read != nil {
			found.before, found.lines = found.lines[:start], found.lines[start:]
			return found
		}
	}
	return nil
}

// readerOf returns the reader that finds a table in the top lines of a text.
func readerOf(top []string) rowReader {
	for _, read := range []rowReader{delimited(','), delimited('\t'), delimited(';'), piped, aligned} {
		rows := read(top)
		if len(rows) < minLines/2 || !isHeading(rows[0]) {
			continue
		}
		// The last row may end inside a quoted cell. A first row whose values recur is data.
		if !slices.ContainsFunc(rows[1:len(rows)-1], func(row []string) bool {
			return len(row) != len(rows[0]) || row[1] == rows[0][1]
		}) {
			return read
		}
	}
	return nil
}

func (t *tabular) data() Data {
	rows := t.read(t.lines)
	for len(rows) > 0 && len(rows[len(rows)-1]) == 1 && len(t.after) < 2*brief {
		rows, t.after = rows[:len(rows)-1], append(rows[len(rows)-1], t.after...)
	}
	if breaksOff(rows) {
		return Data{}
	}
	data := Data{Root: records(rows), Before: strings.TrimSpace(strings.Join(t.before, "\n"))}
	if len(t.after) > 0 {
		data.After = "\n" + strings.Join(t.after, "\n")
	}
	return data
}

// breaksOff reports whether something else follows the top lines, by which the
// table was recognised. A stray row with too few or too many cells is still a row.
func breaksOff(rows [][]string) bool {
	misfits := 0
	for _, row := range rows {
		if len(row) == len(rows[0]) {
			misfits = 0
		} else if misfits++; misfits == 3 {
			return true
		}
	}
	return false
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
	return func(lines []string) [][]string {
		reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
		reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = comma, true, -1
		rows, _ := reader.ReadAll()
		return rows
	}
}

// piped reads a Markdown table, or one as psql and mysql draw it.
func piped(lines []string) (rows [][]string) {
	for i, line := range lines {
		if strings.Trim(line, "|+-: ") == "" || i == len(lines)-1 && strings.HasSuffix(line, " rows)") {
			continue
		}
		cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(strings.TrimRight(line, " "), `\|`, "¦"), "|"), "|"), "|")
		for k := range cells {
			cells[k] = strings.TrimSpace(cells[k])
		}
		rows = append(rows, cells)
	}
	return rows
}

// aligned reads columns under a heading in capitals, as kubectl and docker print them.
func aligned(lines []string) (rows [][]string) {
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
	for _, line := range lines {
		characters := []rune(line)
		cells := make([]string, len(starts))
		for k := len(starts) - 1; k >= 0; k-- {
			start := min(starts[k], len(characters))
			if start > 0 && start < len(characters) && characters[start-1] != ' ' {
				return nil
			}
			cells[k], characters = strings.TrimSpace(string(characters[start:])), characters[:start]
		}
		rows = append(rows, cells)
	}
	return rows
}
