package shrink

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/rawjson"
)

// block is one item of a result's content.
type block struct {
	raw     rawjson.Value // nil once the text has changed
	members rawjson.Object
	isText  bool
	text    string
	exact   bool          // text is what was sent: it had no lone surrogate
	json    *rawjson.Node // the object or array that text holds, once parsed
}

func readBlocks(result rawjson.Object) (blocks []block) {
	content := result.Get("content")
	if content.Kind() != '[' {
		return nil
	}
	err := rawjson.Scan(content, func(s *rawjson.Scanner) error {
		_, err := s.Items(func() (err error) {
			var b block
			if b.members, b.raw, err = s.Object(); err != nil {
				return err
			}
			if text := b.members.Get("text"); b.members.Text("type") == "text" && text.Kind() == '"' {
				unquoted, err := jsontext.AppendUnquote(make([]byte, 0, len(text)), text)
				b.isText, b.text, b.exact = true, string(unquoted), err == nil
			}
			blocks = append(blocks, b)
			return nil
		})
		return err
	})
	if err != nil {
		return []block{{raw: content}}
	}
	return blocks
}

// parseJSON returns the object or array that text holds, or nil.
func parseJSON(text string) *rawjson.Node {
	text = strings.Trim(text, " \t\r\n\uFEFF")
	if text == "" || text[0] != '{' && text[0] != '[' {
		return nil
	}
	root, err := rawjson.ParseTree(text)
	if err != nil {
		return nil
	}
	return &root
}

// readContent returns a result's blocks with their JSON parsed. It reports
// false for a result that must stay as it is: an error, or a malformed one.
func readContent(result rawjson.Object) ([]block, bool) {
	if result.IsTrue("isError") || result.Has("content") && result.Get("content").Kind() != '[' {
		return nil, false
	}
	blocks := readBlocks(result)
	for i := range blocks {
		if blocks[i].members == nil {
			return nil, false
		}
		blocks[i].json = parseJSON(blocks[i].text)
	}
	return blocks, true
}

func textBlock(text string) block {
	return block{members: rawjson.Object{{Name: "type", Value: rawjson.Value(`"text"`)}}, isText: true, text: text, exact: true}
}

func (b *block) setText(text string) { b.raw, b.text = nil, text }

func withContent(result rawjson.Object, blocks ...block) rawjson.Object {
	items := make([]rawjson.Value, len(blocks))
	for i, b := range blocks {
		if items[i] = b.raw; b.raw == nil {
			items[i] = b.members.With("text", rawjson.Quote(b.text)).JSON()
		}
	}
	return result.With("content", rawjson.Array(items...))
}

func texts(blocks []block) []string {
	var all []string
	for _, b := range blocks {
		if b.isText {
			all = append(all, b.text)
		}
	}
	return all
}

// repeats reports whether structured says nothing that the text blocks do not.
func repeats(structured *rawjson.Node, blocks []block) bool {
	var listed []rawjson.Node
	for _, b := range blocks {
		if b.json != nil {
			listed = append(listed, *b.json)
		}
		if b.json != nil && equal(b.json, structured) {
			return true
		}
	}
	// SDKs wrap a value that is no object: {"result": …} or {"content": …}.
	if structured.Kind() != '{' || len(structured.Kids) != 1 {
		return false
	}
	inner := &structured.Kids[0]
	switch {
	case inner.Kind() == '"':
		return inner.Text() == strings.Join(texts(blocks), "\n")
	case len(listed) == 1 && equal(inner, &listed[0]):
		return true
	}
	return len(listed) > 0 && equal(inner, &rawjson.Node{Raw: "[", Kids: listed})
}

// equal compares values, whatever their key order and string escapes.
func equal(a, b *rawjson.Node) bool {
	if a.Kind() != b.Kind() || len(a.Kids) != len(b.Kids) {
		return false
	}
	if a.IsScalar() {
		return a.Raw == b.Raw || a.Kind() == '"' && string(a.AppendJSON(nil)) == string(b.AppendJSON(nil))
	}
	var moved map[string]*rawjson.Node // keeps a wide object in another order linear
	for i := range a.Kids {
		other := &b.Kids[i]
		if a.Kind() == '{' && other.Name != a.Kids[i].Name {
			if moved == nil {
				moved = make(map[string]*rawjson.Node, len(b.Kids))
				for j := range b.Kids {
					moved[b.Kids[j].Name] = &b.Kids[j]
				}
			}
			other = moved[a.Kids[i].Name]
		}
		if other == nil || !equal(&a.Kids[i], other) {
			return false
		}
	}
	return true
}
