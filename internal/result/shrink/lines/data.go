package lines

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

type node = rawjson.Node

// Data is the records or the document that a text holds, with any words around
// them. It is meant for a view: it does not keep every detail of the text.
type Data struct {
	Root          *rawjson.Node // nil if there is none
	Before, After string
}

// Data reads the text as data.
func (t Text) Data() Data {
	switch {
	case t.Vast:
	case t.Shape == JSONLines:
		rows := slices.DeleteFunc(slices.Clone(t.lines), func(line string) bool { return strings.TrimSpace(line) == "" })
		if root, err := rawjson.ParseTree("[" + strings.Join(rows, ",") + "]"); err == nil && len(root.Kids) == len(rows) {
			return Data{Root: &root}
		}
	case t.Shape == Columns:
		return t.findTable().data()
	case t.Shape == Stanzas:
		return stanzas(t.lines)
	case t.Shape == YAML:
		return Data{Root: t.readYAML()}
	}
	return Data{}
}

func isJSON(text string) bool { return rawjson.Valid([]byte(text)) }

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
	if text == "true" || text == "false" || text == "null" || isDecimal(text) {
		return node{Name: name, Raw: text}
	}
	return rawjson.String(name, text)
}

// isDecimal reports whether text is a JSON number with no exponent.
func isDecimal(text string) bool {
	digits := func(run string) bool {
		return run != "" && !strings.ContainsFunc(run, func(c rune) bool { return c < '0' || c > '9' })
	}
	whole, fraction, dotted := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return digits(whole) && (whole[0] != '0' || whole == "0") && (!dotted || digits(fraction))
}
