// Package jq runs a jq filter on JSON text. It is gojq, made to keep the order
// of keys and the spelling of numbers, with no environment, modules or files.
package jq

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

const maxFilter = 16 << 10 // bytes

// ErrTooLarge is the error of a filter that needs too much memory.
var ErrTooLarge = hint.Errorf("the jq filter makes too much data").Hintf("select fewer rows or fields")

// Input is one reading of what a filter applies to.
type Input struct {
	// Values are taken in turn.
	Values []rawjson.Value
	// Advice follows a failure; by default, it describes the first value.
	Advice string
}

// Variables give each variable's JSON, if the filter uses it.
type Variables map[string]func() rawjson.Value

// Options bound a run.
type Options struct {
	// MaxValue is the most bytes in the output, or in a value that becomes text.
	MaxValue int
	// Guarded is for a process that cannot be killed. It checks each step that could explode at once.
	Guarded bool
}

// Output is what a filter gave: one value a line, strings bare.
type Output struct {
	Text  string
	Count int
	// Unordered says that it went through keys whose order was not known.
	Unordered bool
}

// isNull also holds where a caller has collected the outputs.
func (o Output) isNull() bool { return o.Text == "null" || o.Text == "[null]" }

// Check reports a filter that cannot run.
func Check(filter string, variables Variables) error {
	_, err := new(run).compile(filter, variables)
	return err
}

// Run applies the filter to the first of the inputs that suits it: where it does
// not fail, and gives more than null. If none does, the first one's outcome stands.
func Run(ctx context.Context, filter string, inputs []Input, variables Variables, options Options) (Output, error) {
	r := &run{Options: options, ctx: ctx, given: map[uintptr]order{}, made: map[uintptr]made{}}
	code, err := r.compile(filter, variables)
	if err != nil {
		return Output{}, err
	}
	var bound []any
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		var value any
		if strings.Contains(filter, name) {
			value = r.decode(variables[name](), true)
		}
		bound = append(bound, value)
	}
	first, err := r.over(code, inputs[0], bound)
	for _, input := range inputs[1:] {
		if err == nil && !first.isNull() || ctx.Err() != nil || errors.Is(err, ErrTooLarge) {
			break
		}
		if other, err := r.over(code, input, bound); err == nil && !other.isNull() {
			return other, nil
		}
	}
	return first, err
}

// run is one filter at work.
type run struct {
	Options
	ctx       context.Context
	given     map[uintptr]order // of the objects in inputs
	made      map[uintptr]made
	recorded  int   // keys in made since it was last swept
	inputs    []any // kept alive, so that no other object gets the address of one of theirs
	unordered bool
}

func (r *run) compile(filter string, variables Variables) (*gojq.Code, error) {
	if len(filter) > maxFilter {
		return nil, hint.Errorf("the jq filter is longer than %d bytes", maxFilter).Hintf("split the work into several filters")
	}
	const advice = "a filter looks like .items[] | select(.state == \"open\") | {id, title}"
	query, err := gojq.Parse(filter)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, hint.Errorf("the jq filter is not valid at character %d: %w", syntax.Offset, err).Hintf(advice)
	} else if err != nil {
		return nil, hint.Errorf("the jq filter is not valid: %w", err).Hintf(advice)
	}
	keepOrder(query)
	functions := r.orderFunctions()
	if r.Guarded {
		addGuards(query)
		functions = append(functions, r.guardFunctions()...)
	}
	code, err := gojq.Compile(query, append(functions, gojq.WithVariables(slices.Sorted(maps.Keys(variables))))...)
	if err != nil {
		return nil, hint.Errorf("the jq filter is not valid: %w", err).Hintf(advice)
	}
	return code, nil
}

func (r *run) over(code *gojq.Code, input Input, variables []any) (Output, error) {
	var out []byte
	count := 0
	r.unordered = false
	for _, text := range input.Values {
		value := r.decode(text, true)
		outputs := code.RunWithContext(r.ctx, value, variables...)
		for output, more := outputs.Next(); more; output, more = outputs.Next() {
			if err, failed := output.(error); failed {
				if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil {
					break
				}
				return Output{}, r.failure(err, input.Advice, value)
			}
			if !fits(output, r.MaxValue-len(out)) {
				return Output{}, ErrTooLarge
			}
			if text, isText := output.(string); isText {
				out = append(out, text...)
			} else {
				out = r.encode(out, output, false)
			}
			out, count = append(out, '\n'), count+1
		}
	}
	return Output{string(out[:max(0, len(out)-1)]), count, r.unordered}, nil
}

func (r *run) failure(err error, advice string, input any) error {
	if thrown, ok := errors.AsType[gojq.ValueError](err); errors.Is(err, ErrTooLarge) || ok && !fits(thrown.Value(), r.MaxValue) {
		return ErrTooLarge
	}
	if advice == "" {
		advice = r.shapeOf(input)
	}
	return hint.Errorf("the jq filter failed: %.300s", err.Error()).Hintf("%s", advice)
}

// shapeOf describes the input, since most failures come from guessing it wrong.
func (r *run) shapeOf(input any) string {
	const mostKeys = 15
	switch input := input.(type) {
	case []any:
		return fmt.Sprintf("the input is an array of length %d; .[0] shows its first item", len(input))
	case map[string]any:
		keys := r.orderOf(input).keys
		if len(keys) > mostKeys {
			keys = append(keys[:mostKeys:mostKeys], "…")
		}
		return fmt.Sprintf("the input is an object with the keys %.300s", strings.Join(keys, ", "))
	}
	return "the input is of type " + gojq.TypeOf(input)
}
