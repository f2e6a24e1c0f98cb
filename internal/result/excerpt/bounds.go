package excerpt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/pith/pith/internal/base/hint"
)

// A filter is written by a model and runs in the process that carries every
// other call. gojq can be stopped between two steps, which bounds time and
// steady growth. The few steps that can explode at once get a check before them.

const (
	maxFilter  = 16 << 10 // bytes
	maxDepth   = 10_000   // as for a message
	maxIntBits = 1 << 16
)

var errTooLarge = hint.Errorf("the jq filter makes too much data").Hintf("select fewer rows or fields")

// limits grow with the result, so that a large one can still be filtered.
type limits struct {
	time   time.Duration
	memory uint64 // growth of the heap
	value  int    // bytes in the output, or in any one value
}

func limitsFor(size int) limits {
	return limits{
		time:   3*time.Second + time.Duration(size)*400*time.Nanosecond,
		memory: 64<<20 + 24*uint64(size),
		value:  8<<20 + 4*size,
	}
}

// enforce runs work, and returns as soon as it is over a limit.
func (l limits) enforce(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, l.time,
		hint.Errorf("the jq filter was stopped after %v", l.time.Round(time.Second)).Hintf("look for a loop that never ends, or narrow the rows first"))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var text string
	done := make(chan error, 1)
	before, steps := heapSize(), &pausable{Context: ctx}
	if before > l.memory/2 { // garbage that would count as room
		before = liveHeap()
	}
	ceiling := before + l.memory
	go func() {
		var err error
		defer func() {
			if fault := recover(); fault != nil {
				err = hint.Errorf("the jq filter failed: %v", fault).Hintf("write it another way")
			}
			done <- err
		}()
		text, err = work(steps)
	}()
	watch := time.NewTicker(2 * time.Millisecond)
	defer watch.Stop()
	for garbage := uint64(0); ; {
		select {
		case err := <-done:
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return text, err
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-watch.C:
			if heapSize() <= ceiling+garbage {
				continue
			}
			// The size includes garbage. Allowing for some after a collection keeps
			// one from running at every tick.
			garbage = l.memory / 2
			steps.paused.Lock()
			if liveHeap() > ceiling {
				stop(errTooLarge)
			}
			steps.paused.Unlock()
		}
	}
}

// pausable holds a filter between two steps, at each of which gojq calls Done,
// so that it cannot outgrow a collection that is measuring it.
type pausable struct {
	context.Context
	paused sync.RWMutex
}

func (p *pausable) Done() <-chan struct{} {
	p.paused.RLock()
	defer p.paused.RUnlock()
	return p.Context.Done()
}

func heapSize() uint64 { return readMetric("/memory/classes/heap/objects:bytes") }

func liveHeap() uint64 {
	runtime.GC()
	return readMetric("/gc/heap/live:bytes")
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// compile gives a filter no environment, modules or further input.
func compile(filter string, l limits) (*gojq.Code, error) {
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
	guardOperators(reflect.ValueOf(query))
	query.FuncDefs = append(guardsFor(filter), query.FuncDefs...)
	check := func(name string, holds func(value any, args []any) bool) gojq.CompilerOption {
		return gojq.WithFunction(name, 0, 2, func(value any, args []any) any {
			if !holds(value, args) {
				return errTooLarge
			}
			return value
		})
	}
	code, err := gojq.Compile(query, gojq.WithVariables(variables()),
		check("_fits", func(value any, _ []any) bool { return fits(value, l.value) }),
		check("_addend_fits", func(value any, _ []any) bool { return addendFits(value, l.value) }),
		check("_path_fits", func(path any, _ []any) bool { return pathFits(path, l.value) }),
		check("_product_fits", func(_ any, args []any) bool { return len(args) == 2 && productFits(args[0], args[1], l.value) }))
	if err != nil {
		return nil, hint.Errorf("the jq filter is not valid: %w", err).Hintf(advice)
	}
	return code, nil
}

// guardsFor leaves out the shadows that a filter cannot reach, since compiling
// them all takes longer than most filters run.
func guardsFor(filter string) []*gojq.FuncDef {
	formats := strings.ContainsAny(filter, `@\`) // these call functions without naming them
	return slices.DeleteFunc(slices.Clone(prelude()), func(definition *gojq.FuncDef) bool {
		name := strings.TrimPrefix(definition.Name, "_0")
		forOperator := name[0] == '_' && !strings.HasPrefix(name, "_to")
		return !forOperator && !formats && !strings.Contains(filter, name)
	})
}

// prelude defines the guards, and shadows each built-in that walks a whole value
// in one step. Values share their parts, so one that is small in memory can be
// vast when walked. _0name keeps the built-in within reach of its shadow.
var prelude = sync.OnceValue(func() []*gojq.FuncDef {
	var text strings.Builder
	text.WriteString(`
		def _bounded(f): f | _fits;
		def _addend(f): f | _addend_fits;
		def _times(l; r): r as $r | l as $l | _product_fits($l; $r) | $l * $r;
		def _times_update(l; r): r as $r | l |= _times(.; $r);
		def _paths(f): getpath(path(f) | _path_fits);
		def _0setpath(p; v): setpath(p; v); def setpath(p; v): _0setpath(p | _path_fits; v);
		def _0pick(f): pick(f); def pick(f): _0pick(_paths(f));
		def _0fromstream(f): fromstream(f); def fromstream(f): _0fromstream(f | (.[0]? | _path_fits | empty), .);
		def _0join(s): join(s); def join($s): _fits | _product_fits($s; length) | _0join($s);
		def _0transpose: transpose; def transpose: _product_fits("0" * length; map(length) | max // 0) | _0transpose;
	`)
	for name := range strings.FieldsSeq("tostring tojson add flatten sort unique min max explode _tohtml _touri _tourid _tocsv _totsv _tosh _tobase64 _tobase64d") {
		fmt.Fprintf(&text, "def _0%[1]s: %[1]s; def %[1]s: _fits | _0%[1]s;", name)
	}
	for name := range strings.FieldsSeq("format flatten split contains inside index rindex indices bsearch delpaths sort_by group_by unique_by min_by max_by") {
		fmt.Fprintf(&text, "def _0%[1]s(f): %[1]s(f); def %[1]s(f): _fits | _0%[1]s(f | _fits);", name)
	}
	definitions, err := gojq.Parse(text.String() + "def add(f): [f] | add; .")
	if err != nil {
		panic(err)
	}
	return definitions.FuncDefs
})

// guardOperators does for operators, which cannot be shadowed, what prelude does
// for functions. gojq has no visitor, so reflection finds the queries.
func guardOperators(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			guardOperators(node.Index(i))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			guardOperators(node.Field(i))
		}
	case reflect.Pointer:
		guardOperators(node.Elem())
		if q, ok := node.Interface().(*gojq.Query); ok && q != nil {
			guardOperator(q)
		}
	}
}

func guardOperator(q *gojq.Query) {
	call := func(name string, args ...*gojq.Query) *gojq.Query {
		return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
	}
	switch q.Op {
	case gojq.OpMul:
		*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call("_times", q.Left, q.Right).Term}
	case gojq.OpUpdateMul:
		*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call("_times_update", call("_paths", q.Left), q.Right).Term}
	case gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe, gojq.OpSub:
		q.Right = call("_bounded", q.Right) // a comparison ends with its smaller side
	case gojq.OpAdd:
		q.Right = call("_addend", q.Right)
	case gojq.OpUpdateAdd:
		q.Left, q.Right = call("_paths", q.Left), call("_addend", q.Right)
	case gojq.OpAssign, gojq.OpModify, gojq.OpUpdateSub, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		q.Left = call("_paths", q.Left)
	}
}

// fits reports whether value takes about room bytes or fewer as JSON.
func fits(value any, room int) bool { return roomLeft(value, room, 0) >= 0 }

func roomLeft(value any, room, depth int) int {
	if depth > maxDepth {
		return -1
	}
	switch value := value.(type) {
	case string:
		room -= len(value)
	case json.Number:
		room -= len(value)
	case *big.Int:
		room -= value.BitLen() / 3
	case []any:
		for _, item := range value {
			if room = roomLeft(item, room, depth+1); room < 0 {
				break
			}
		}
	case map[string]any:
		for key, item := range value {
			if room = roomLeft(item, room-len(key), depth+1); room < 0 {
				break
			}
		}
	}
	return room - 2
}

// addendFits stops a value that doubles, which would outrun the watch on the heap.
func addendFits(value any, room int) bool {
	text, _ := value.(string)
	items, _ := value.([]any)
	return len(text)+8*len(items) <= room
}

// pathFits refuses the likes of .[1e9] = 1, which makes an array that long.
func pathFits(path any, room int) bool {
	steps, _ := path.([]any)
	for _, step := range steps {
		if index, _ := gojq.ToInt(step); index > 0 {
			if room -= min(index, room+1); room < 0 {
				return false
			}
		}
	}
	return len(steps) <= maxDepth
}

// productFits covers repeated strings, merged objects and runaway integers.
func productFits(left, right any, room int) bool {
	for _, pair := range [][2]any{{left, right}, {right, left}} {
		times, _ := gojq.ToFloat64(pair[1])
		switch value := pair[0].(type) {
		case string:
			return !(float64(len(value))*times > float64(room))
		case *big.Int:
			if value.BitLen() > maxIntBits {
				return false
			}
		}
	}
	return fits(right, room)
}
