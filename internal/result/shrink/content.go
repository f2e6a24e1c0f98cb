package shrink

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format"
	"github.com/pith/pith/internal/result/format/fit"
)

// block is one item of a result's content.
type block struct {
	raw        rawjson.Value // nil for one that pith adds
	members    rawjson.Object
	isText     bool
	text       string
	exact      bool      // text is what was sent: it had no lone surrogate
	structured bool      // it stands for structured content that differs from the text blocks
	view       *fit.View // what replaces text, if anything does
	lossy      bool      // the view needs the original behind it
	*format.Document
}

func (b *block) shown() string {
	if b.view != nil {
		return b.view.Text
	}
	return b.text
}

func (b *block) show(text string) { b.view = &fit.View{Text: text} }

func readBlocks(result rawjson.Object) (blocks []block) {
	content := result.Get("content")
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
	if err != nil && result.Has("content") {
		return []block{{raw: content}}
	}
	return blocks
}

// readContent returns a result's blocks. It reports false for a malformed result.
func readContent(result rawjson.Object) ([]block, bool) {
	blocks := readBlocks(result)
	return blocks, !slices.ContainsFunc(blocks, func(b block) bool { return b.members == nil })
}

func textBlock(text string) block {
	return block{members: rawjson.Object{{Name: "type", Value: rawjson.Value(`"text"`)}}, isText: true, text: text, exact: true}
}

func withContent(result rawjson.Object, blocks ...block) rawjson.Object {
	items := make([]rawjson.Value, len(blocks))
	for i, b := range blocks {
		if items[i] = b.raw; b.raw == nil || b.view != nil {
			items[i] = b.members.With("text", rawjson.Quote(b.shown())).JSON()
		}
	}
	return result.With("content", rawjson.Array(items...))
}

func texts(blocks []block) []string {
	var all []string
	for _, b := range blocks {
		if b.isText {
			all = append(all, b.shown())
		}
	}
	return all
}
