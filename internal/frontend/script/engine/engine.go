// Package engine is the child's side of a script: QuickJS, with nothing in reach
// but messages to the gateway. Only the program links it, not the library.
package engine

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"modernc.org/quickjs"

	"github.com/pith/pith/internal/base/child"
	"github.com/pith/pith/internal/frontend/script"
)

//go:embed prelude.js
var prelude string

// Job is for child.Dispatch.
func Job() child.Job { return child.Job{Name: script.JobName, Run: run} }

// spareMemory lets a script that has used up its own say where it failed.
const spareMemory = 4 << 20

// engine keeps its counts out of the script's reach.
type engine struct {
	parent    *child.Parent
	vm        *quickjs.VM
	memory    int
	callsLeft int
	asked     int        // the next id
	running   int        // requests that the gateway has yet to answer
	queue     [][][]byte // and those that wait their turn
	overCalls bool
	overCPU   atomic.Bool
}

func run(parent *child.Parent) (err error) {
	start := parent.Receive()
	e := &engine{parent: parent}
	e.callsLeft, _ = strconv.Atoi(string(start[1]))
	e.memory, _ = strconv.Atoi(string(start[2]))
	if e.vm, err = quickjs.NewVM(); err != nil {
		return err
	}
	if err := e.vm.RegisterHostFunc("__host", e.host); err != nil {
		return err
	}
	deliver, err := e.vm.EvalValue(prelude, quickjs.EvalGlobal)
	if err != nil {
		return err
	}
	e.vm.SetMemoryLimit(uintptr(e.memory))
	parent.BeforeStop(func() { // an interrupted script can still say its line
		e.overCPU.Store(true)
		e.vm.Interrupt()
	})
	for kind, id, text := "start", 0, string(start[0]); ; {
		if _, err := deliver.Call(quickjs.UndefinedValue, kind, id, text); err != nil {
			e.fail(err)
		}
		for ran := 1; ran > 0; {
			if ran, err = e.vm.ExecutePendingJobs(); err == nil {
				break
			}
		}
		// Only now, so that nothing more is sent if that answer has ended the script.
		if e.sendQueued(); e.running == 0 || e.overCPU.Load() {
			e.stalled()
		}
		answer := parent.Receive()
		kind, text = string(answer[0]), string(answer[2])
		id, _ = strconv.Atoi(string(answer[1]))
		e.running--
	}
}

// host is the one function that the prelude calls.
func (e *engine) host(args []any) (any, error) {
	message := make([][]byte, len(args))
	for i, arg := range args {
		text, _ := arg.(string)
		message[i] = []byte(text)
	}
	switch kind := string(message[0]); {
	case kind == "spare":
		e.vm.SetMemoryLimit(uintptr(e.memory + spareMemory))
	case kind == script.Throw:
		e.throw(string(message[1]), string(message[2]))
	case e.overCPU.Load():
		e.throw("", "")
	case kind == script.Return:
		e.end(script.Return, message[1:]...)
	case kind == script.Log:
		e.parent.Send(message...)
	default:
		return e.ask(message), nil
	}
	return nil, nil
}

// ask returns the id of a request, or -1 for one call too many.
func (e *engine) ask(request [][]byte) int {
	if string(request[0]) == script.Call {
		if e.callsLeft--; e.callsLeft < 0 {
			e.overCalls = true
			return -1
		}
	}
	e.queue = append(e.queue, slices.Insert(request, 1, strconv.AppendInt(nil, int64(e.asked), 10)))
	e.asked++
	e.sendQueued()
	return e.asked - 1
}

func (e *engine) sendQueued() {
	for ; len(e.queue) > 0 && e.running < script.MaxParallel && !e.overCPU.Load(); e.running++ {
		e.parent.Send(e.queue[0]...)
		e.queue[0], e.queue = nil, e.queue[1:]
	}
}

// stalled ends a script that has nothing left to do, yet has not returned.
func (e *engine) stalled() {
	if _, err := e.vm.Eval("new ArrayBuffer(1 << 20), 0", quickjs.EvalGlobal); err != nil {
		e.throw("", script.OverMemory) // with no room even for its error
	}
	e.throw("", "it waits for a promise that nothing can settle")
}

func (e *engine) fail(err error) {
	stack := ""
	if thrown, ok := errors.AsType[*quickjs.Error](err); ok {
		stack = thrown.Stack
	}
	e.throw(stack, err.Error())
}

func (e *engine) throw(stack, cause string) {
	switch {
	case e.overCPU.Load():
		cause = script.OverCPU
	case e.overCalls:
		cause = script.OverCalls
	case cause == "null" || cause == "InternalError: out of memory": // QuickJS throws null when it has no room for an error
		cause = script.OverMemory
	}
	// The constructor of functions puts two lines before the code, and calls it <input>.
	const heading = 2
	line := heading
	if _, position, found := strings.Cut(stack, "<input>:"); found {
		_, _ = fmt.Sscanf(position, "%d", &line)
	}
	e.end(script.Throw, strconv.AppendInt(nil, int64(line-heading), 10), []byte(cause))
}

// end sends the last message, and never returns to the script.
func (e *engine) end(kind string, parts ...[]byte) {
	e.parent.Send(append([][]byte{[]byte(kind), strconv.AppendInt(nil, int64(len(e.queue)), 10)}, parts...)...)
	for {
		e.parent.Receive()
	}
}
