// Package shrink turns a tool's result into the view of it that a model reads.
// Everything here is a pure function; docs/results.md describes the views.
package shrink

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/shrink/fit"
	"github.com/pith/pith/internal/result/tokens"
)

const (
	defaultBudget = 2000
	shortResult   = 1024   // bytes; no saving on less is worth a second notation
	hostLimit     = 25_000 // tokens beyond which hosts cut a result themselves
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
}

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
	before := sizeOf(blocks).Tokens
	if opts.Mode != TOON {
		blocks = joinRecords(blocks)
	}
	written := len(blocks)
	if structured := string(result.Get("structuredContent")); structured != "" {
		extra := textBlock(structured)
		if extra.json, extra.vast = readJSON(structured); extra.json == nil || !repeats(extra.json, blocks) {
			// A host shows one of the two, so the view must not cost more than the larger.
			before, blocks = max(before, tokens.EstimateString(structured)), append(blocks, extra)
		}
	}
	parts := partsOf(blocks, written, fileRead(opts.Tool, opts.Arguments))

	room := roomFor(opts.Budget)
	mayCut := opts.Mode == Smart && opts.Handle != nil
	for _, p := range parts {
		// No notation makes the largest results fit, so do not spend time on one.
		if !mayCut || len(p.text) < 64*room.Bytes {
			p.reencode(opts.Mode)
		}
	}
	var closing *closingLine
	if mayCut && !room.Holds(viewSize(parts)) {
		closing = cut(parts, room)
	}

	after := viewSize(parts).Tokens
	if closing != nil {
		after += closing.size().Tokens
	}
	if !surelyFewer(after, before) || !slices.ContainsFunc(parts, func(p *part) bool { return p.view != p.text }) {
		return result, Unchanged
	}
	outcome := Reencoded
	var notice []block
	if closing != nil {
		outcome = Cut
		line := closing.text(opts.Handle())
		if last := parts[len(parts)-1]; last.view != last.text {
			last.view += "\n" + line
		} else {
			notice = append(notice, textBlock(line))
		}
	}
	for _, p := range parts {
		if p.view != p.text {
			p.setText(p.view)
		}
	}
	return withContent(result.Without("structuredContent"), append(blocks, notice...)...), outcome
}

// roomFor leaves a margin for the estimator's error.
func roomFor(budget int) fit.Room {
	if budget <= 0 {
		budget = defaultBudget
	}
	budget = min(budget, 1<<22)
	return fit.Room{Tokens: budget * 92 / 100, Bytes: budget*4 - 1}
}

func sizeOf(blocks []block) (size fit.Room) {
	for _, text := range texts(blocks) {
		size = size.Plus(fit.Of(text))
	}
	return size
}

// surelyFewer compares two estimates, allowing for the estimator's error.
func surelyFewer(estimate, other int) bool { return estimate*100 <= other*90 }

// joinRecords makes one list of a result that has a block for each record, as
// Python servers send one.
func joinRecords(blocks []block) []block {
	if len(blocks) < 3 || slices.ContainsFunc(blocks, func(b block) bool {
		return b.json == nil || b.json.Kind() != '{' || !b.exact || len(b.members) > 2
	}) {
		return blocks
	}
	joined := textBlock("[" + strings.Join(texts(blocks), ",") + "]")
	joined.json = &rawjson.Node{Raw: joined.text}
	for _, b := range blocks {
		joined.json.Kids = append(joined.json.Kids, *b.json)
	}
	return []block{joined}
}
