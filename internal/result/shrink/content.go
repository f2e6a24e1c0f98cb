package shrink

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
)

// block is one item of a result's content.
type block struct {
	raw     rawjson.Value // nil once the text has changed
	members rawjson.Object
	isText  bool
	text    string
	exact   bool          // text is what was sent: it had no lone surrogate
	json    *rawjson.Node // the object or array that text holds, once parsed
	vast    bool          // text is JSON with too many values to parse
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
	root, _ := readJSON(text)
	return root
}

// readJSON is parseJSON, and reports whether text is JSON too vast for a tree.
func readJSON(text string) (tree *rawjson.Node, vast bool) {
	text = strings.Trim(text, " \t\r\n\uFEFF")
	if text == "" || text[0] != '{' && text[0] != '[' {
		return nil, false
	}
	root, err := rawjson.ParseTree(text)
	if err != nil {
		return nil, errors.Is(err, rawjson.ErrTooManyValues)
	}
	return &root, false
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
		blocks[i].json, blocks[i].vast = readJSON(blocks[i].text)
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
