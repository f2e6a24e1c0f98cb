package lines

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/pith/pith/internal/rawjson"
)

type node = rawjson.Node

// Data returns the records or the document that the text holds, or nil. It is
// meant for a view: it does not keep every detail of the text.
func (t Text) Data() *rawjson.Node {
	switch t.Shape {
	case JSONLines:
		rows := slices.DeleteFunc(slices.Clone(t.lines), func(line string) bool { return strings.TrimSpace(line) == "" })
		if root, err := rawjson.ParseTree("[" + strings.Join(rows, ",") + "]"); err == nil && len(root.Kids) == len(rows) {
			return &root
		}
	case Columns:
		return records(t.columnReader()(t.lines))
	case YAML:
		return t.readYAML()
	}
	return nil
}

func isJSON(text string) bool { return rawjson.Valid([]byte(text)) }

// A rowReader splits lines into cells, the heading first. It returns nil if
// they are not all in its format.
type rowReader func(lines []string) [][]string

// columnReader returns the reader that finds a table at the top of the text.
func (t Text) columnReader() rowReader {
	for _, read := range []rowReader{delimited(','), delimited('\t'), delimited(';'), piped, aligned} {
		if rows := read(t.lines[:min(len(t.lines), 200)]); len(rows) >= minLines/2 && isHeading(rows[0]) {
			// The last row may end inside a quoted cell.
			if !slices.ContainsFunc(rows[:len(rows)-1], func(row []string) bool { return len(row) != len(rows[0]) }) {
				return read
			}
		}
	}
	return nil
}

func isHeading(cells []string) bool {
	for i, cell := range cells {
		if cell == "" && i > 0 || len(cell) > 64 || strings.Count(cell, " ") > 6 || strings.ContainsAny(cell, "{}=;:\"") || slices.Contains(cells[:i], cell) ||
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

func records(rows [][]string) *node {
	if len(rows) < 3 {
		return nil
	}
	heading, root := rows[0], &node{Raw: "[", Kids: make([]node, len(rows)-1)}
	for i, row := range rows[1:] {
		cells := make([]node, 0, len(heading))
		if extra := len(row) - len(heading); extra > 0 {
			row = append(row[:len(heading)-1:len(heading)-1], strings.Join(row[len(heading)-1:], " "))
		}
		for k, cell := range row {
			if cell != "" {
				cells = append(cells, scalar(heading[k], cell))
			}
		}
		root.Kids[i] = node{Raw: "{", Kids: cells}
	}
	return root
}

// scalar returns text as the number, boolean or null that it spells, or else as a string.
func scalar(name, text string) node {
	if text == "true" || text == "false" || text == "null" || text != "" && strings.Trim(text, "-.0123456789") == "" && isJSON(text) {
		return node{Name: name, Raw: text}
	}
	return rawjson.String(name, text)
}

// suitsYAMLParser reports whether the text is safe to parse: the parser is slow,
// quadratic in the width of a mapping, and recurses without a limit.
func (t Text) suitsYAMLParser() bool {
	const largest, widest, deepest = 2 << 20, 1500, 20_000
	if len(t.whole) > largest || strings.Count(t.whole, "[")+strings.Count(t.whole, "{") > deepest {
		return false
	}
	var widths []int // of the open mappings, by indentation
	for _, line := range t.lines {
		key := strings.TrimLeft(line, " -?")
		indent := len(line) - len(key)
		if indent > 200 {
			return false
		}
		if key == "" || key[0] == '#' {
			continue
		}
		widths = append(widths[:min(len(widths), indent+1)], make([]int, max(0, indent+1-len(widths)))...)
		if strings.Contains(line[:indent], "-") {
			widths[indent] = 0
		}
		if widths[indent]++; widths[indent] > widest {
			return false
		}
	}
	return true
}

func (t Text) readYAML() *node {
	if !t.suitsYAMLParser() {
		return nil // indentation alone will guide the view
	}
	file, err := parser.ParseBytes([]byte(strings.Join(t.lines, "\n")), 0)
	if err != nil || len(file.Docs) == 0 {
		return nil
	}
	root := node{Raw: "["}
	for _, doc := range file.Docs {
		root.Kids = append(root.Kids, fromYAML(doc.Body))
	}
	if len(root.Kids) == 1 {
		root = root.Kids[0]
	}
	// Parsed, each container knows its size.
	root, err = rawjson.ParseTree(string(root.AppendJSON(nil)))
	if err != nil || root.IsScalar() {
		return nil
	}
	return &root
}

// fromYAML keeps scalars as they were spelled, and aliases unexpanded.
func fromYAML(from ast.Node) node {
	switch from := from.(type) {
	case nil, *ast.NullNode:
		return node{Raw: "null"}
	case *ast.MappingNode:
		object := node{Raw: "{"}
		for _, pair := range from.Values {
			member := fromYAML(pair.Value)
			member.Name = pair.Key.GetToken().Value
			object.Kids = append(object.Kids, member)
		}
		return object
	case *ast.SequenceNode:
		array := node{Raw: "["}
		for _, item := range from.Values {
			array.Kids = append(array.Kids, fromYAML(item))
		}
		return array
	case *ast.AnchorNode:
		return fromYAML(from.Value)
	case *ast.TagNode:
		return fromYAML(from.Value)
	case *ast.LiteralNode:
		return fromYAML(from.Value)
	case *ast.StringNode:
		return rawjson.String("", from.Value)
	case *ast.AliasNode:
		return rawjson.String("", from.String())
	}
	return scalar("", from.GetToken().Value)
}
