// Package excerpt takes parts out of a tool's result: by jq filter, by pattern,
// by position, and in pages that fit a budget. It keeps no state.
package excerpt

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

// Query names a part of a result. The filter applies first, then the pattern,
// then the range, which counts rows in a list and otherwise lines.
type Query struct {
	JQ, Grep      string
	Offset, Limit int    // how many to skip, and how many to give; a Limit of 0 is all
	Tool          string // the name that a page gives for going on; empty means pith_retrieve
}

// IsWhole reports whether the query asks for the original text.
func (q Query) IsWhole() bool { return q.JQ == "" && q.Grep == "" && q.Offset == 0 && q.Limit == 0 }

// Check reports a query that no result could answer.
func (q Query) Check() error {
	if err := q.checkRange(); err != nil || q.JQ == "" {
		return err
	}
	return CheckJQ(q.JQ)
}

func (q Query) checkRange() error {
	if q.Offset < 0 || q.Limit < 0 {
		return hint.Errorf("offset and limit cannot be negative").Hintf("for the last rows, use the jq filter .[-5:]")
	}
	return nil
}

// covers reports whether the unit at index is in the query's range.
func (q Query) covers(index int) bool {
	return index >= q.Offset && (q.Limit == 0 || index-q.Offset < q.Limit)
}

// Text returns a CallToolResult's original text: its text blocks joined by
// newlines, or its structured content if it has none.
func Text(result rawjson.Object) string { return read(result).text }

// source is a result, taken apart.
type source struct {
	result rawjson.Object
	text   string
	blocks []string        // the text blocks
	others []rawjson.Value // the blocks that are not text
}

func read(result rawjson.Object) source {
	s := source{result: result}
	for _, item := range result.Array("content") {
		if block := rawjson.AsObject(item); block.Text("type") == "text" {
			s.blocks = append(s.blocks, block.Text("text"))
		} else {
			s.others = append(s.others, item)
		}
	}
	if s.text = strings.Join(s.blocks, "\n"); len(s.blocks) == 0 && result.Has("structuredContent") {
		s.text = string(result.Get("structuredContent"))
	}
	return s
}

// Select returns the part of a result that q names, however long. The empty
// query gives the original text.
func Select(ctx context.Context, result rawjson.Object, q Query) (string, error) {
	src := read(result)
	if q.IsWhole() {
		return src.text, nil
	}
	sel, err := src.choose(ctx, q)
	if err != nil {
		return "", err
	}
	w, err := sel.window(ctx, q, -1)
	return sel.join(w.units), err
}

// visit takes a row or a line, with the offset that it has without the pattern.
type visit = func(offset int, unit string)

// selection is what a filter and a pattern leave of a result.
type selection struct {
	each   func(visit)   // visits every unit
	noun   string        // what the units are, in the plural
	list   bool          // the units are the items of a JSON array
	object rawjson.Value // the whole of it, if that is one JSON object
}

func (s source) choose(ctx context.Context, q Query) (sel selection, err error) {
	if err := q.checkRange(); err != nil {
		return sel, err
	}
	text := s.text
	if q.JQ != "" {
		if text, err = s.filter(ctx, q.JQ); err != nil {
			return sel, err
		}
	}
	if sel = split(text); q.Grep != "" {
		sel = sel.matching(ctx, compilePattern(q.Grep, text))
	}
	return sel, nil
}

// split finds the rows of a JSON array or of a run of JSON values, or else lines.
func split(text string) selection {
	data, values := containers(text)
	switch {
	case len(values) > 1:
		return selection{noun: "rows", each: func(visit visit) {
			start := 0
			for i, next := range append(values[1:], span{start: len(text)}) {
				visit(i, text[start:next.start]) // with the white space after it
				start = next.start
			}
		}}
	case len(values) == 1 && values[0].of(data).Kind() == '[':
		items, _ := rawjson.ParseArray(values[0].of(data))
		return selection{noun: "rows", list: true, each: func(visit visit) {
			for i, item := range items {
				visit(i, string(item))
			}
		}}
	}
	sel := selection{noun: "lines", each: func(visit visit) {
		i := 0
		for line := range strings.Lines(text) {
			visit(i, line)
			i++
		}
	}}
	if len(values) == 1 {
		sel.object = values[0].of(data)
	}
	return sel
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

// window is the units of a selection that are in a query's range.
type window struct {
	units   []string
	offsets []int // of each unit, without the pattern
	total   int   // of the whole selection
}

// window stops collecting once it has more than room bytes, unless room is negative.
func (sel selection) window(ctx context.Context, q Query, room int) (w window, err error) {
	size := 0
	sel.each(func(offset int, unit string) {
		if q.covers(w.total) && (room < 0 || size <= room) {
			if sel.list {
				unit = string(compact(rawjson.Value(unit)))
			}
			w.units, w.offsets, size = append(w.units, unit), append(w.offsets, offset), size+len(unit)
		}
		w.total++
	})
	if w.total > 0 && q.Offset >= w.total {
		advice := fmt.Sprintf("the last offset is %d", w.total-1)
		if path := longestList(sel.object); path != "" && q.Grep == "" {
			advice = "to count rows, select the list with the jq filter " + strings.TrimPrefix(q.JQ+" | "+path, " | ")
		}
		return w, hint.Errorf("offset %d is past the end of the %s (%d)", q.Offset, sel.noun, w.total).Hintf("%s", advice)
	}
	return w, ctx.Err()
}

func (sel selection) join(units []string) string {
	if sel.list {
		return "[" + strings.Join(units, ",") + "]"
	}
	return strings.Join(units, "")
}

// longestList returns the path of an object's largest array, or "".
func longestList(object rawjson.Value) (path string) {
	size := 0
	for _, member := range rawjson.AsObject(object) {
		if member.Value.Kind() == '[' && len(member.Value) > size {
			path, size = memberPath("", member.Name), len(member.Value)
		}
	}
	return path
}

// compact drops white space and needless escapes. Numbers and key order stay.
func compact(value rawjson.Value) rawjson.Value {
	out := value.Clone()
	if out.Compact(jsontext.PreserveRawStrings(false), jsontext.AllowInvalidUTF8(false)) != nil {
		return rawjson.Minify(value) // a lone surrogate has no other spelling
	}
	return out
}
