package format

import (
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/outline"
)

var yamlLine = pattern(`^ *(?:(?:- +)*["']?[\w./:@$-]+["']?:(?: |$)|- |---$)`)

// detectYAML folds by indentation what the parser cannot take.
func detectYAML(t *text) *Document {
	if s := t.sample(); s.percent(yamlLine().MatchString) < 85 || s.percent(func(line string) bool { return line[0] == ' ' }) < 30 || s.containing(": ") < 30 ||
		s.percent(func(line string) bool { return strings.HasSuffix(line, ":") || strings.HasPrefix(line, "- ") }) < 5 || strings.HasPrefix(s[0], "#") {
		return nil
	}
	return &Document{records: t.readYAML, cut: func(room fit.Room) fit.View {
		items := nest(t.lines(), indentOf)
		markFailures(items)
		return outline.Fold(items, room)
	}}
}

// markFailures makes urgent each "name: value" whose short value is a failure.
func markFailures(items []*outline.Item) {
	for _, item := range items {
		_, value, _ := strings.Cut(item.Label, ": ")
		item.Urgent = len(value) <= 24 && fit.Trouble(value) == fit.Failure
		markFailures(item.Kids)
	}
}

// suitsYAMLParser reports whether the text is safe to parse: the parser is slow,
// quadratic in the width of a mapping, and recurses without a limit.
func (t *text) suitsYAMLParser() bool {
	const largest, widest, deepest = 2 << 20, 1500, 20_000
	if len(t.whole) > largest || strings.Count(t.whole, "[")+strings.Count(t.whole, "{") > deepest {
		return false
	}
	var widths []int // of the open mappings, by indentation
	for _, line := range t.lines() {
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

func (t *text) readYAML() *records {
	if !t.suitsYAMLParser() {
		return nil
	}
	file, err := parser.ParseBytes([]byte(strings.Join(t.lines(), "\n")), 0)
	if err != nil || len(file.Docs) == 0 {
		return nil
	}
	starts, built := yamlStarts{}, node{Raw: "["}
	for _, doc := range file.Docs {
		starts.add(&built, starts.read(doc.Body), doc.Body)
	}
	if len(built.Kids) == 1 {
		built = built.Kids[0]
	}
	// Parsed, each container knows its size.
	root := ParseJSON(string(built.AppendJSON(nil)))
	if root == nil {
		return nil
	}
	return &records{root: root, locate: func(trail []*node) []Table {
		list := &built
		for i, parent := range trail[:len(trail)-1] {
			list = &list.Kids[digest.Position(parent, trail[i+1])]
		}
		lines := t.lines()
		firsts := append(starts[list.Raw], len(lines))
		rows := make([]lineRange, len(list.Kids))
		for i, first := range firsts[:len(rows)] {
			end := first + 1
			for end < firsts[i+1] && lines[end] != "---" && (list == &built || isBlank(lines[end]) || indentOf(lines[end]) > indentOf(lines[first])) {
				end++
			}
			rows[i] = lineRange{first, end}
		}
		return t.table(lineRange{}, rows)
	}}
}

// yamlStarts holds the first line of each child, by its container's Raw, which add makes unique.
type yamlStarts map[string][]int

func (s yamlStarts) add(container *node, kid node, at ast.Node) {
	if len(container.Kids) == 0 {
		container.Raw += strconv.Itoa(len(s))
	}
	line := 0
	if at != nil {
		line = at.GetToken().Position.Line - 1
	}
	container.Kids, s[container.Raw] = append(container.Kids, kid), append(s[container.Raw], line)
}

// read keeps scalars as they were spelled, and aliases unexpanded.
func (s yamlStarts) read(from ast.Node) node {
	switch from := from.(type) {
	case nil, *ast.NullNode:
		return node{Raw: "null"}
	case *ast.MappingNode:
		object := node{Raw: "{"}
		for _, pair := range from.Values {
			member := s.read(pair.Value)
			member.Name = pair.Key.GetToken().Value
			s.add(&object, member, pair.Key)
		}
		return object
	case *ast.SequenceNode:
		array := node{Raw: "["}
		for _, item := range from.Values {
			s.add(&array, s.read(item), item)
		}
		return array
	case *ast.AnchorNode:
		return s.read(from.Value)
	case *ast.TagNode:
		return s.read(from.Value)
	case *ast.LiteralNode:
		return s.read(from.Value)
	case *ast.StringNode:
		return rawjson.String("", from.Value)
	case *ast.AliasNode:
		return rawjson.String("", from.String())
	}
	return scalar("", from.GetToken().Value)
}
