package excerpt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/itchyny/gojq"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
)

// CheckJQ reports a filter that cannot run, so that it is refused before the tool does.
func CheckJQ(filter string) error {
	_, err := compile(filter, limitsFor(0))
	return err
}

// Filter returns the result with its text replaced by the filter's output: one
// value a line, strings bare. Other blocks stay and structured content goes. An
// error result is returned as it is.
func Filter(ctx context.Context, result rawjson.Object, filter string) (rawjson.Object, error) {
	if result.IsTrue("isError") {
		return result, nil
	}
	src := read(result)
	text, err := src.filter(ctx, filter)
	if err != nil {
		return nil, err
	}
	blocks := src.others
	if text != "" { // some hosts refuse an empty block
		blocks = slices.Insert(blocks, 0, wire.TextBlock(text))
	}
	return result.Without("structuredContent").With("content", rawjson.Array(blocks...)), nil
}

// HeadFilter extends a filter, which may be empty, to keep the first n items of
// a list. Where the result's text is not JSON, it keeps the first n lines.
func HeadFilter(result rawjson.Object, filter string, n uint) string {
	head := fmt.Sprintf(`if type == "array" then .[:%d] end`, n)
	if filter != "" {
		return filter + " | " + head
	}
	src := read(result)
	if src.result = nil; src.values() == nil { // structured content is not what would be shown
		return fmt.Sprintf(`$text | split("\n")[:%d] | join("\n")`, n)
	}
	return head
}

const textHint = `use grep, offset and limit, or a filter on the text such as $text | split("\n")[:5]`

// variables are what a filter can reach besides its input.
func variables() []string { return []string{"$text", "$structured", "$result"} }

func (s source) filter(ctx context.Context, filter string) (string, error) {
	bounds := limitsFor(s.result.Size())
	code, err := compile(filter, bounds)
	if err != nil {
		return "", err
	}
	r := &run{code: code, most: bounds.value, written: map[unsafe.Pointer]rawjson.Value{}, variables: []any{s.text, nil, nil}}
	if strings.Contains(filter, "$structured") {
		r.variables[1] = r.decode(s.result.Get("structuredContent"))
	}
	if strings.Contains(filter, "$result") {
		r.variables[2] = r.decode(s.result.JSON())
	}
	var inputs []any
	for _, value := range s.values() {
		inputs = append(inputs, r.decode(value))
	}
	// As a string, "No results" would answer .[0] with "N", and length with 10.
	if inputs == nil && !strings.Contains(filter, "$text") && !strings.Contains(filter, "$result") {
		return "", hint.Errorf("the result is not JSON, so jq has no input").Hintf("%s", textHint)
	}
	return bounds.enforce(ctx, func(ctx context.Context) (string, error) {
		switch len(inputs) {
		case 0:
			return r.over(ctx, textHint, s.text)
		case 1:
			return r.over(ctx, shapeOf(inputs[0]), inputs[0])
		}
		// A run of values is a list of rows; but a filter that was written for each
		// in turn, as jq itself would take them, works too.
		text, err := r.over(ctx, shapeOf(inputs), inputs)
		if err != nil && ctx.Err() == nil {
			if text, err := r.over(ctx, "", inputs...); err == nil {
				return text, nil
			}
		}
		return text, err
	})
}

// values returns the JSON that a result stands for: its text, or else those of
// its blocks that are JSON, or else its structured content.
func (s source) values() (values []rawjson.Value) {
	add := func(text string) {
		data, spans := containers(text)
		for _, span := range spans {
			values = append(values, span.of(data))
		}
	}
	if add(s.text); values == nil && len(s.blocks) > 1 {
		for _, block := range s.blocks {
			add(block)
		}
	}
	switch {
	case values != nil:
		return values
	case s.result.Has("structuredContent"):
		return []rawjson.Value{s.result.Get("structuredContent")}
	case rawjson.Valid([]byte(s.text)):
		return []rawjson.Value{rawjson.Value(s.text)}
	}
	return nil
}

// run is one filter at work on one result.
type run struct {
	code      *gojq.Code
	most      int // bytes of output
	variables []any
	// written has the text of each object of the input. gojq sorts keys, but it
	// never changes an object in place, so one that comes out whole keeps its order.
	written map[unsafe.Pointer]rawjson.Value
}

func (r *run) over(ctx context.Context, advice string, inputs ...any) (string, error) {
	var out []byte
	for _, input := range inputs {
		outputs := r.code.RunWithContext(ctx, input, r.variables...)
		for value, more := outputs.Next(); more; value, more = outputs.Next() {
			if err, failed := value.(error); failed {
				if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil {
					break
				}
				return "", failure(err, advice, r.most)
			}
			if !fits(value, r.most-len(out)) {
				return "", errTooLarge
			}
			if text, isText := value.(string); isText {
				out = append(out, text...)
			} else {
				out = r.encode(out, value)
			}
			out = append(out, '\n')
		}
	}
	return string(out[:max(0, len(out)-1)]), nil
}

func failure(err error, advice string, most int) error {
	if thrown, ok := errors.AsType[gojq.ValueError](err); errors.Is(err, errTooLarge) || ok && !fits(thrown.Value(), most) {
		return errTooLarge
	}
	return hint.Errorf("the jq filter failed: %.300s", err.Error()).Hintf("%s", advice)
}

// shapeOf describes the input, since most failures come from guessing it wrong.
func shapeOf(input any) string {
	const mostKeys = 15
	switch input := input.(type) {
	case []any:
		return fmt.Sprintf("the input is an array of length %d; .[0] shows its first item", len(input))
	case map[string]any:
		keys := slices.Sorted(maps.Keys(input))
		if len(keys) > mostKeys {
			keys = append(keys[:mostKeys], "…")
		}
		return fmt.Sprintf("the input is an object with the keys %.300s", strings.Join(keys, ", "))
	}
	return "the input is of type " + gojq.TypeOf(input)
}

// decode turns valid JSON into gojq's values, and absent JSON into null.
func (r *run) decode(text rawjson.Value) (value any) {
	_ = rawjson.Scan(text, func(s *rawjson.Scanner) (err error) {
		value, err = r.scan(s)
		return err
	})
	return value
}

func (r *run) scan(s *rawjson.Scanner) (any, error) {
	switch s.Peek() {
	case '{':
		object := map[string]any{}
		text, err := s.Members(func(key rawjson.Value) (err error) {
			object[rawjson.Unquote(key)], err = r.scan(s)
			return err
		})
		if len(object) > 1 {
			r.written[reflect.ValueOf(object).UnsafePointer()] = text
		}
		return object, err
	case '[':
		array := []any{}
		_, err := s.Items(func() error {
			item, err := r.scan(s)
			array = append(array, item)
			return err
		})
		return array, err
	}
	text, err := s.Value()
	switch text.Kind() {
	case '"':
		return rawjson.Unquote(text), nil
	case '0':
		return json.Number(text), nil // gojq's type for a number as it was written
	case 't', 'f':
		return text.Kind() == 't', nil
	}
	return nil, err
}

func (r *run) encode(out []byte, value any) []byte {
	switch value := value.(type) {
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = r.encode(out, item)
		}
		return append(out, ']')
	case map[string]any:
		if text := r.written[reflect.ValueOf(value).UnsafePointer()]; text != nil {
			return append(out, compact(text)...)
		}
		out = append(out, '{')
		for i, key := range slices.Sorted(maps.Keys(value)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = r.encode(append(append(out, rawjson.Quote(key)...), ':'), value[key])
		}
		return append(out, '}')
	}
	text, _ := gojq.Marshal(value) // it takes every value that a filter can make
	return append(out, text...)
}
