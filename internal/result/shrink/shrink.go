// Package shrink turns a tool's result into the view of it that a model reads.
// Everything here is a pure function; docs/results.md describes the views.
package shrink

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/tokens"
)

const (
	defaultBudget = 2000
	shortResult   = 1024 // bytes; no saving on less is worth a second notation
)

// Options describe the call and how far its result may be changed.
type Options struct {
	Mode Mode
	// Budget is the tokens that a smart view may take; 0 means 2,000. A view also
	// stays under four characters for each of them.
	Budget int
	// Tool and Arguments serve to recognise that a file is being read.
	Tool      string
	Arguments rawjson.Object
	// Handle names the stored original. It is called at most once, and only for
	// a result that is cut. Without it nothing is cut.
	Handle func() string
	// Program is the name that a closing line gives itself and the retrieve tool; empty means pith.
	Program string
}

func (o Options) program() string { return cmp.Or(o.Program, "pith") }

// Outcome says what Result did.
type Outcome int

// The outcomes.
const (
	Unchanged Outcome = iota
	Reencoded         // nothing is lost, and no handle is named
	Cut               // the view names the handle: store the original before sending it
)

// Result returns the view of a CallToolResult. The view never takes more tokens
// than the result, and what it does not replace stays byte for byte.
func Result(result rawjson.Object, opts Options) (view rawjson.Object, outcome Outcome) {
	if len(result.Get("content"))+len(result.Get("structuredContent")) < shortResult || opts.Mode != Smart && opts.Mode != Lossless && opts.Mode != TOON {
		return result, Unchanged
	}
	// A fault in a view must not cost the caller the answer.
	defer func() {
		if recover() != nil {
			view, outcome = result, Unchanged
		}
	}()
	return reduce(result, opts)
}

func reduce(result rawjson.Object, opts Options) (rawjson.Object, Outcome) {
	blocks, ok := readContent(result)
	if !ok {
		return result, Unchanged
	}
	before := sizeOf(texts(blocks)).Tokens
	origin := format.Origin{File: fileRead(opts.Tool, opts.Arguments)}
	detect(blocks, origin)
	if opts.Mode != TOON && isBlockPerRecord(blocks) {
		blocks = []block{textBlock("[" + strings.Join(texts(blocks), ",") + "]")}
		detect(blocks, origin)
	}
	if structured := string(result.Get("structuredContent")); structured != "" {
		extra := textBlock(structured)
		extra.Document, extra.structured = format.Detect(structured, origin), len(texts(blocks)) > 0
		if extra.JSON == nil || !repeats(extra.JSON, blocks) {
			// A host shows one of the two, so the view must not cost more than the larger.
			before, blocks = max(before, tokens.EstimateString(structured)), append(blocks, extra)
		}
	}

	room := roomFor(opts.Budget)
	mayCut := opts.Mode == Smart && opts.Handle != nil
	var parts []*block
	for i := range blocks {
		if b := &blocks[i]; b.isText {
			parts = append(parts, b)
			// No notation makes the largest results fit, so do not spend time on one.
			if b.exact && len(b.text) >= shortResult/4 && (!mayCut || len(b.text) < 64*room.Bytes) {
				b.view = b.Reencode(opts.Mode == TOON)
			}
		}
	}
	var closing *closingLine
	if mayCut && !room.Holds(sizeOf(texts(blocks))) {
		closing = cut(parts, room, opts.program())
	}

	after := sizeOf(texts(blocks)).Tokens
	if closing != nil {
		after += closing.size().Tokens
	}
	if !tokens.SurelyFewer(after, before) || !slices.ContainsFunc(parts, func(b *block) bool { return b.view != "" }) {
		return result, Unchanged
	}
	if result = result.Without("structuredContent"); closing == nil {
		return withContent(result, blocks...), Reencoded
	}
	if line, last := closing.text(opts.Handle()), parts[len(parts)-1]; last.view != "" {
		last.view += "\n" + line
	} else {
		blocks = append(blocks, textBlock(line))
	}
	return withContent(result, blocks...), Cut
}

// detect recognises each text among blocks.
func detect(blocks []block, origin format.Origin) {
	origin.Alone = len(texts(blocks)) == 1
	for i := range blocks {
		if b := &blocks[i]; b.isText {
			b.Document = format.Detect(b.text, origin)
			origin.FirstLine += strings.Count(b.text, "\n") + 1
		}
	}
}

// roomFor leaves a margin for the estimator's error.
func roomFor(budget int) fit.Room {
	if budget <= 0 {
		budget = defaultBudget
	}
	budget = min(budget, 1<<22)
	return fit.Room{Tokens: budget * 92 / 100, Bytes: budget*4 - 1}
}

func sizeOf(texts []string) (size fit.Room) {
	for _, text := range texts {
		size = size.Plus(fit.Of(text))
	}
	return size
}

// isBlockPerRecord reports whether the blocks are one list, as Python servers send it.
func isBlockPerRecord(blocks []block) bool {
	return len(blocks) >= 3 && !slices.ContainsFunc(blocks, func(b block) bool {
		return !b.isText || b.JSON == nil || b.JSON.Kind() != '{' || !b.exact || len(b.members) > 2
	})
}
