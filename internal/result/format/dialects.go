package format

import (
	"strings"
	"unicode/utf8"
)

// delimited reads CSV and its like. Unlike encoding/csv it starts at any line, and
// takes a stray quote for text and not for the start of a cell that swallows rows.
func delimited(comma byte) dialect {
	return func(lines []string, at int, cells []string) ([]string, int) {
		for line, more := lines[at], true; more; {
			cell, rest, last, quoted := cutQuoted(lines, at, line, comma)
			if quoted {
				at, more, line = last, rest != "", strings.TrimPrefix(rest, string(comma))
			} else {
				cell, line, more = strings.Cut(line, string(comma))
			}
			cells = append(cells, cell)
		}
		return cells, at + 1
	}
}

// cutQuoted reads the quoted cell that opens text, which is the rest of a line, if one does.
func cutQuoted(lines []string, at int, text string, comma byte) (cell, rest string, last int, ok bool) {
	const longest = 200 // lines
	if !strings.HasPrefix(text, `"`) {
		return "", "", 0, false
	}
	var above []string
	for text = text[1:]; len(above) < longest; text = lines[at] {
		for i := 0; i < len(text); i++ {
			if text[i] != '"' {
				continue
			}
			if i++; i == len(text) || text[i] == comma {
				return strings.ReplaceAll(strings.Join(append(above, text[:i-1]), "\n"), `""`, `"`), text[i:], at, true
			} else if text[i] != '"' {
				return "", "", 0, false
			}
		}
		if above, at = append(above, text), at+1; at == len(lines) {
			break
		}
	}
	return "", "", 0, false
}

// isBorder reports whether a line is a rule of a table, with at least so many dashes in a row.
func isBorder(line string, dashes int) bool {
	return line != "" && strings.Contains(line, "---"[:dashes]) && strings.Trim(line, "|+-: ") == "" || strings.Contains(line, "+==") && strings.Trim(line, "+=") == ""
}

// readPiped reads a Markdown table, or one as psql and mysql draw it.
func readPiped(lines []string, at int) *columnTable {
	top := at
	if isBorder(lines[at], 3) {
		at++
	}
	if at+2 >= len(lines) || !strings.Contains(lines[at], "|") || !isBorder(lines[at+1], 1) {
		return nil
	}
	ruled := at+4 < len(lines) && isBorder(lines[at+3], 3) && strings.HasPrefix(lines[at+4], "|") && top < at // a rule follows every row
	isHeadingAt := func(i int) bool {
		return isBorder(lines[i], 3) || !strings.Contains(lines[i], "|") || !ruled && i+2 < len(lines) && isBorder(lines[i+1], 1+2*min(1, strings.Count(lines[i+1], " "))) && strings.Contains(lines[i+2], "|") && !isBorder(lines[i+2], 3)
	}
	t := readRows(lines, at, func(lines []string, i int, cells []string) ([]string, int) {
		line := strings.TrimPrefix(strings.TrimRight(lines[i], " "), "|")
		if strings.HasPrefix(strings.TrimLeft(lines[at], " "), "|") {
			line = strings.TrimPrefix(strings.TrimSpace(lines[i]), "|")
			if !strings.HasSuffix(line, `\|`) {
				line = strings.TrimSuffix(line, "|")
			}
		}
		for start, end := 0, 0; end <= len(line); end++ {
			if end == len(line) || line[end] == '|' && (end == 0 || line[end-1] != '\\') {
				cells, start = append(cells, strings.ReplaceAll(strings.TrimSpace(line[start:end]), `\|`, "|")), end+1
			}
		}
		if i+1 < len(lines) && (i == at || top < at && isBorder(lines[i+1], 3)) {
			i++
		}
		return cells, i + 1
	}, isHeadingAt)
	if t != nil {
		t.heading.first = top
	}
	return t
}

// aligned reads columns under a heading in capitals, as kubectl and docker print them.
func aligned(heading string) dialect {
	var starts []int
	for i := range min(len(heading), 2000) {
		if heading[i] != ' ' && (i == 0 || i > 1 && heading[i-2:i] == "  ") {
			starts = append(starts, utf8.RuneCountInString(heading[:i]))
		}
	}
	capitals := func(line string) bool { return line == strings.ToUpper(line) && line != strings.ToLower(line) }
	usable := len(heading) < 2000 && heading[0] != ' ' && capitals(heading)
	return func(lines []string, at int, cells []string) ([]string, int) {
		line, column, start := lines[at], 0, 0
		if !usable {
			return nil, at + 1
		}
		for i := range line {
			if next := len(cells) + 1; next < len(starts) && column == starts[next] {
				if line[i-1] != ' ' || strings.Contains(strings.TrimSpace(line[start:i]), "  ") {
					return nil, at + 1
				}
				cells, start = append(cells, strings.TrimSpace(line[start:i])), i
			}
			column++
		}
		if cells = append(cells, strings.TrimSpace(line[start:])); len(cells) > 1 {
			cells = append(cells, make([]string, len(starts)-len(cells))...)
		}
		return cells, at + 1
	}
}
