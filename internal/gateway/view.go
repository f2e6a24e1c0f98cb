package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/excerpt"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/result/usage"
)

// View says how one call's result is to be shown.
type View struct {
	JQ string
	// Head, if not 0, keeps the first items of a list, or the first lines of a text.
	Head uint
	// Mode overrides the config's policies and setting.
	Mode shrink.Mode
	// Budget overrides the config's.
	Budget int
	Toon   Toon
	Quiet  bool
}

// Toon says when JSON text becomes TOON.
type Toon int

// The choices of Toon.
const (
	ToonNever Toon = iota
	ToonWhereSmaller
	ToonAlways
)

func (t Toon) apply(result wire.Body) wire.Body {
	if t != ToonNever {
		if converted, changed := shrink.Toonify(result.Object, t == ToonWhereSmaller); changed {
			return wire.BodyOf(converted)
		}
	}
	return result
}

// original is a result that may have to be stored. Hashing and encoding wait
// until something needs them, which for a short result is never.
type original struct {
	server, tool string
	body         wire.Body
	text         []byte
	id           string
}

func (o *original) handle() string {
	if o.id == "" {
		o.text = o.body.JSON()
		o.id = store.Handle(o.text)
	}
	return o.id
}

// present turns a response into what the caller asked to see, and records the saving.
func (g *Gateway) present(ctx context.Context, target Target, arguments rawjson.Object, view View, response *wire.Message) *wire.Message {
	if response.Error != nil || response.Body.Object == nil {
		return response
	}
	before := response.Body.Object
	if !before.IsTrue("isError") {
		response.Body = g.view(ctx, &original{server: target.Server.Name, tool: target.Tool.Name, body: response.Body}, arguments, view)
	}
	if g.options.Ledger != nil {
		event := usage.Event{Server: target.Server.Name, Kind: usage.Call, Original: shrink.Cost(before)}
		if event.Sent = event.Original; len(before) > 0 && len(response.Body.Object) > 0 && &before[0] != &response.Body.Object[0] {
			event.Sent = shrink.Cost(response.Body.Object)
		}
		g.options.Ledger.Record(event)
	}
	return response
}

// Compress returns the view of a result that did not come through a call.
func (g *Gateway) Compress(ctx context.Context, result wire.Body, view View) wire.Body {
	return g.view(ctx, &original{body: result}, nil, view)
}

func (g *Gateway) view(ctx context.Context, o *original, arguments rawjson.Object, view View) wire.Body {
	if view.Head > 0 {
		view.JQ = excerpt.HeadFilter(o.body.Object, view.JQ, view.Head)
	}
	if view.JQ != "" {
		filtered, err := excerpt.Filter(ctx, o.body.Object, view.JQ)
		if err != nil {
			return g.filterFailed(ctx, o, err)
		}
		// What was filtered out of a file is no longer that file.
		o, arguments = &original{server: o.server, tool: o.tool, body: wire.BodyOf(filtered)}, nil
	}
	if view.Quiet {
		return g.quiet(ctx, o, view.Toon.apply(o.body))
	}
	cfg, body := g.roster.Load().config, o.body
	if mode := g.mode(o, view); mode != shrink.Off {
		if g.options.Dedupe && cfg.Settings.Dedupe && ctx.Err() == nil && shrink.Repeatable(body.Object) && g.recent.repeats(o.handle()) && g.keep(ctx, o) {
			return g.renamed(shrink.Repeat(body.Object, o.id), o)
		}
		shrunk, outcome := shrink.Result(body.Object, shrink.Options{
			Mode: mode, Budget: cmp.Or(view.Budget, cfg.Settings.Budget), Tool: o.tool, Arguments: arguments, Handle: o.handle,
		})
		if outcome == shrink.Cut && g.keep(ctx, o) {
			return g.renamed(shrunk, o)
		} else if outcome == shrink.Reencoded && view.Toon != ToonAlways {
			return wire.BodyOf(shrunk)
		}
	}
	return view.Toon.apply(body)
}

func (g *Gateway) mode(o *original, view View) shrink.Mode {
	if g.options.Store == nil {
		return shrink.Off
	}
	if view.Mode != "" {
		return view.Mode
	}
	mode, err := shrink.ParseMode(g.roster.Load().config.Mode(o.server, o.tool))
	if err != nil {
		return shrink.Off // doctor reports it; in doubt, nothing is changed
	}
	return mode
}

// keep stores the original, and reports whether a view may now name its handle.
func (g *Gateway) keep(ctx context.Context, o *original) bool {
	if g.options.Store == nil {
		return false
	}
	handle := o.handle()
	err := g.options.Store.Put(ctx, store.Original{Handle: handle, Server: o.server, Tool: o.tool, Result: o.text})
	if err != nil {
		g.options.Log.Warn("a result goes out whole, since its original could not be stored", "error", hint.Text(err))
	}
	return err == nil
}

// renamed makes a view's notice name the retrieve tool as this program lists it.
func (g *Gateway) renamed(view rawjson.Object, o *original) wire.Body {
	if g.options.Program != "pith" {
		content := bytes.ReplaceAll(view.Get("content"), []byte("pith_retrieve handle="+o.id), []byte(g.pointer(o)))
		if at := bytes.LastIndex(content, []byte("[pith left out")); at >= 0 {
			content = slices.Concat(content[:at+1], []byte(g.options.Program), content[at+len("[pith"):])
		}
		view = view.With("content", content)
	}
	return wire.BodyOf(view)
}

func (g *Gateway) pointer(o *original) string { return g.options.Program + "_retrieve handle=" + o.id }

// filterFailed keeps the result within reach, so that the tool need not run again.
func (g *Gateway) filterFailed(ctx context.Context, o *original, err error) wire.Body {
	if g.keep(ctx, o) {
		return wire.ErrorResult(fmt.Sprintf("%s\nThe tool did run; do not call it again. Its result is kept: %s", hint.Text(err), g.pointer(o)))
	}
	return withBlock(o.body, fmt.Sprintf("[The result above is unfiltered: %s]", hint.Text(err)))
}

// quiet abridges whole, which is o as it would be shown otherwise.
func (g *Gateway) quiet(ctx context.Context, o *original, whole wire.Body) wire.Body {
	abridged := wire.BodyOf(shrink.Quiet(whole.Object))
	switch {
	case g.options.Store == nil:
		return abridged // as mcp-compressor does; the caller asked for no more
	case bytes.Equal(abridged.Get("content"), whole.Get("content")) || !g.keep(ctx, o):
		return whole
	}
	return withBlock(abridged, "[The whole result: "+g.pointer(o)+"]")
}

// Retrieve returns a page of a stored original. It is never shrunk.
func (g *Gateway) Retrieve(ctx context.Context, handle string, query excerpt.Query) (wire.Body, error) {
	stored, err := g.Original(ctx, handle)
	if err != nil {
		return wire.Body{}, err
	}
	query.Tool = g.options.Program + "_retrieve"
	page, err := excerpt.Page(ctx, rawjson.AsObject(stored.Result), handle, query, g.Config().Settings.Budget)
	if err != nil {
		return wire.Body{}, err
	}
	g.Record(usage.Event{Server: stored.Server, Kind: usage.Retrieval, Sent: shrink.Cost(page)})
	return wire.BodyOf(page), nil
}

// Original returns a stored original whole.
func (g *Gateway) Original(ctx context.Context, handle string) (store.Original, error) {
	if g.options.Store == nil {
		return store.Original{}, errors.New("no originals are kept, since results pass unchanged")
	}
	return g.options.Store.Get(ctx, excerpt.StoredHandle(handle))
}

// Record counts an event in the ledger, if there is one.
func (g *Gateway) Record(event usage.Event) {
	if g.options.Ledger != nil {
		g.options.Ledger.Record(event)
	}
}

// Totals returns the ledger's counts.
func (g *Gateway) Totals(ctx context.Context) (usage.Totals, error) {
	if g.options.Ledger == nil {
		return usage.Totals{}, nil
	}
	return g.options.Ledger.Totals(ctx)
}

// Hosts drop old turns without saying so. A result counts as still in view for
// this many large results and this long.
const (
	recentCount = 8
	recentAge   = 10 * time.Minute
)

type recentResults struct {
	mu   sync.Mutex
	seen []seenResult
}

type seenResult struct {
	handle string
	at     time.Time
}

// repeats reports whether the result was shown recently, and otherwise notes that it is now.
func (r *recentResults) repeats(handle string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repeated := slices.ContainsFunc(r.seen, func(seen seenResult) bool { return seen.handle == handle && time.Since(seen.at) < recentAge })
	if repeated {
		handle = "" // a reference takes a turn too, but renews nothing
	}
	r.seen = append(r.seen[max(0, len(r.seen)-recentCount+1):], seenResult{handle, time.Now()})
	return repeated
}
