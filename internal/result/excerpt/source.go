package excerpt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
)

// Text returns a CallToolResult's original text: its text blocks joined by
// newlines, or its structured content if it has none.
func Text(result rawjson.Object) string { return read(result).text }

// Structured returns a result's structured content if its blocks do not say the same, or else nil.
func Structured(result rawjson.Object) rawjson.Value {
	if !result.Has("structuredContent") {
		return nil
	}
	src := read(result)
	if len(src.blocks) == 0 {
		src.text = ""
	}
	return src.structured()
}

// source is a result taken apart, or a filter's output.
type source struct {
	result rawjson.Object
	text   string
	blocks []string // the text blocks
	others int      // how many blocks are not text

	filtered bool
	several  bool // the filter gave other than one value
}

func read(result rawjson.Object) source {
	s := source{result: result}
	for _, item := range result.Array("content") {
		if block := rawjson.AsObject(item); block.Text("type") == "text" {
			s.blocks = append(s.blocks, block.Text("text"))
		} else {
			s.others++
		}
	}
	if s.text = strings.Join(s.blocks, "\n"); len(s.blocks) == 0 && result.Has("structuredContent") {
		s.text = string(result.Get("structuredContent"))
	}
	return s
}

// structured returns the structured content, unless it only repeats the blocks.
func (s source) structured() rawjson.Value {
	value := s.result.Get("structuredContent")
	if !s.result.Has("structuredContent") || s.says(value) {
		return nil
	}
	// SDKs wrap a value that is no object: {"result": …} or {"content": …}.
	if wrapper := rawjson.AsObject(value); len(wrapper) == 1 {
		inner := wrapper[0].Value
		if s.says(inner) || sameJSON(inner, s.result.Get("content")) || inner.Kind() == '[' && len(s.blocks) > 0 && s.saysEach(inner) {
			return nil
		}
	}
	return value
}

// says reports whether the text, or one block of it, is value.
func (s source) says(value rawjson.Value) bool {
	return spells(s.text, value) || len(s.blocks) > 1 && slices.ContainsFunc(s.blocks, func(block string) bool {
		return len(block) > len(s.text)/16 && spells(block, value)
	})
}

// saysEach reports whether there is a block for each item of a list.
func (s source) saysEach(list rawjson.Value) bool {
	items, _ := rawjson.ParseArray(list)
	return slices.EqualFunc(s.blocks, items, spells)
}

func spells(text string, value rawjson.Value) bool {
	return value.Kind() == '"' && rawjson.Unquote(value) == text || sameJSON(rawjson.Value(text), value)
}

// sameJSON disregards layout, escapes and the order of keys.
func sameJSON(a, b rawjson.Value) bool {
	if a.Kind() != b.Kind() || !rawjson.Valid(a) {
		return false
	}
	a, b = rawjson.Compact(a), rawjson.Compact(b)
	sorted := func(v *rawjson.Value) bool {
		return v.Format(rawjson.Lenient, jsontext.PreserveRawStrings(true), jsontext.ReorderRawObjects(true)) == nil
	}
	return bytes.Equal(a, b) || len(a) == len(b) && sorted(&a) && sorted(&b) && bytes.Equal(a, b)
}

// beyondText says how to reach what a result holds besides its text.
func (s source) beyondText() (remarks []string) {
	if s.structured() != nil {
		remarks = append(remarks, `for the structured content use jq="$structured"`)
	}
	if s.others > 0 {
		remarks = append(remarks, `for the blocks that are not text use jq="$result.content"`)
	}
	return remarks
}

type span struct{ start, end int }

func (s span) of(data []byte) rawjson.Value { return data[s.start:s.end] }

// containers locates the JSON objects and arrays that text is made of. It
// returns none if there is anything else in it.
func containers(text string) (data []byte, values []span) {
	rest := strings.TrimLeft(text, " \t\r\n\uFEFF")
	if rest == "" || rest[0] != '{' && rest[0] != '[' {
		return nil, nil
	}
	data = []byte(text)
	skipped := len(text) - len(rest)
	err := rawjson.Scan(data[skipped:], func(s *rawjson.Scanner) error {
		for s.Peek() == '{' || s.Peek() == '[' {
			value, err := s.Value()
			if err != nil {
				return err
			}
			values = append(values, span{skipped + s.Offset() - len(value), skipped + s.Offset()})
		}
		return nil
	})
	if err != nil {
		return nil, nil
	}
	return data, values
}
