package lines

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/pith/pith/internal/base/rawjson"
)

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
