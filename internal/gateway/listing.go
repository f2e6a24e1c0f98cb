package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	mcpclient "github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

const (
	parallelStarts = 4
	// slowStart is when a server stops counting against parallelStarts, so
	// that a few that hang do not hold up the rest.
	slowStart = 1500 * time.Millisecond
	// retryAfter spaces the attempts to list a broken server. Calls always try.
	retryAfter  = 30 * time.Second
	slowFailure = 5 * time.Second
	listLimit   = 5 * time.Minute
	maxRelists  = 3
	extrasLimit = 10 * time.Second
)

// ErrStarting is the state of a server whose catalog is on its way.
var ErrStarting = errors.New("still starting")

// listing is the background work on one server's catalog.
type listing struct {
	done    chan struct{} // nil while idle
	hurry   func()        // takes the work out of the queue of starts
	again   bool          // something changed meanwhile
	change  bool          // the work follows a change that the server announced
	overdue bool          // it has outlasted a wait
	err     error
	failed  time.Time
	missed  bool // a host was answered without this server
}

// Need says which catalogs are worth starting a server for.
type Need int

// The needs.
const (
	NeedTools  Need = iota // those that are not cached
	NeedExtras             // also those whose resources and prompts are not
	NeedFresh              // all
)

func (n Need) unmetBy(known *catalog.Catalog) bool {
	return known == nil || n == NeedExtras && known.Extras == nil
}

// list starts the background listing if it is needed. It returns the channel
// that its end closes, or nil if there is none worth waiting for.
func (l *link) list(caller wire.Caller, need Need, alone bool) <-chan struct{} {
	l.rereadCache()
	l.mu.Lock()
	defer l.mu.Unlock()
	if need == NeedFresh || need.unmetBy(l.latest) && (alone || l.listing.err == nil || time.Since(l.listing.failed) > retryAfter) {
		l.startListing(caller)
	}
	if alone && l.listing.done != nil {
		l.listing.hurry()
	} else if l.listing.overdue {
		return nil
	}
	return l.listing.done
}

// startListing needs l.mu held.
func (l *link) startListing(caller wire.Caller) {
	if l.listing.done != nil || l.closed {
		return
	}
	queued, hurry := context.WithCancel(l.gateway.ctx)
	if l.listing.done, l.listing.hurry = make(chan struct{}), hurry; l.upstream != nil {
		hurry()
	}
	l.gateway.background.Go(func() {
		defer hurry()
		release := l.gateway.queue(queued)
		err := l.listWithin(caller)
		if release(); err != nil && !l.isClosed() {
			l.gateway.options.Log.Warn("could not list a server", "error", hint.Text(err))
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.listing.done)
		again := l.listing.again && l.used && err == nil
		l.listing = listing{err: err, failed: time.Now(), missed: l.listing.missed}
		if again {
			l.startListing(caller)
		}
	})
}

func (l *link) isClosed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

// queue waits until few enough servers are starting, or ctx ends.
func (g *Gateway) queue(ctx context.Context) (release func()) {
	select {
	case g.starts <- struct{}{}:
		release = sync.OnceFunc(func() { <-g.starts })
		time.AfterFunc(slowStart, release)
		return release
	case <-ctx.Done():
		return func() {}
	}
}

// listWithin lists the server within its limit, and notes if it was slow to fail.
func (l *link) listWithin(caller wire.Caller) error {
	options, began := l.gateway.options, time.Now()
	limit, advice := listLimit, "run its command by hand to see what it waits for"
	if given := mcpclient.Timeout(l.definition); given > 0 {
		limit = 2 * given // one to connect, one to list
	}
	if options.ListLimit > 0 && options.ListLimit < limit {
		limit, advice = options.ListLimit, fmt.Sprintf("pith manifest %s waits longer; or %s", l.definition.Name, advice)
	}
	ctx, cancel := context.WithTimeoutCause(l.gateway.ctx, limit, hint.Errorf("it did not list its tools within %v", limit).Hintf("%s", advice))
	defer cancel()
	err := l.listAll(ctx, caller)
	if err != nil && options.ListLimit > 0 && time.Since(began) >= min(limit, slowFailure) && !l.isClosed() {
		l.file.MarkStalled()
	}
	return err
}

func (l *link) listAll(ctx context.Context, caller wire.Caller) error {
	release, listed := l.takeTurn(ctx)
	defer release()
	if listed {
		return nil
	}
	defer l.stopIfUnused()
	// Many servers add tools just after they start, and announce that.
	for round := 1; ; round++ {
		running, err := l.live(ctx, caller, !l.gateway.options.KeepRunning, time.Now())
		if err != nil {
			return err
		}
		l.listExtras(ctx, running.Server, caller, catalog.Extras...)
		l.mu.Lock()
		again := l.listing.again
		l.listing.again = false
		l.mu.Unlock()
		if !again || round == maxRelists {
			return nil
		}
	}
}

// listExtras reports whether a list has changed. It keeps the old list where a
// new one fails: tools must not suffer for it.
func (l *link) listExtras(ctx context.Context, connection mcpclient.Server, caller wire.Caller, lists ...catalog.List) (differs bool) {
	known := l.Catalog()
	if known == nil || l.gateway.options.OnlyTools {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, extrasLimit)
	defer cancel()
	fetched := map[string][]rawjson.Value{}
	for _, list := range lists {
		if !known.Offers(list.Capability) {
			continue
		}
		items, _, err := list.Fetch(requester(ctx, connection, caller))
		if err != nil && l.isClosed() {
			return false // no fault of the server's, so it must not be cached as having none
		} else if err != nil {
			l.gateway.options.Log.Warn("could not read a list", "error", hint.Text(l.explain(err)))
			continue
		}
		fetched[list.Method] = items
		differs = differs || !slices.EqualFunc(items, known.Extras[list.Method], slices.Equal)
	}
	if differs || known.Extras == nil {
		l.publish(func(old *catalog.Catalog) *catalog.Catalog {
			next := *old
			next.Extras = map[string][]rawjson.Value{}
			maps.Copy(next.Extras, old.Extras)
			maps.Copy(next.Extras, fetched)
			return &next
		})
	}
	return differs
}

// refreshExtras follows a call's listing of the tools with the other lists.
// Hosts ask for those when they start, which is while no server runs.
func (l *link) refreshExtras(connection mcpclient.Server, caller wire.Caller) {
	g := l.gateway
	l.mu.Lock()
	defer l.mu.Unlock()
	if !g.hosted || l.closed || l.listing.done != nil {
		return
	}
	g.background.Go(func() {
		if l.listExtras(g.ctx, connection, caller, catalog.Extras...) {
			g.options.Changed(&wire.Message{Method: wire.ResourcesChanged})
			g.options.Changed(&wire.Message{Method: wire.PromptsChanged})
		}
	})
}

// changed takes a server's list change or resource update. A host that lists
// again on hearing of it waits for the listing started here.
func (l *link) changed(m *wire.Message) {
	g := l.gateway
	if m.Method == wire.ResourceUpdated {
		g.options.Changed(m)
		g.options.Changed(&wire.Message{Method: m.Method, Body: wire.BodyOf(m.Body.With("uri", rawjson.Quote(aliasOf(l.definition.Name, m.Body.Text("uri")))))})
		return
	}
	l.mu.Lock()
	used := l.used
	if l.listing.done != nil {
		l.listing.again = true
	} else if used {
		l.startListing(l.caller)
	}
	l.listing.change = l.listing.done != nil && used
	l.mu.Unlock()
	if used {
		g.options.Changed(m)
	}
}

// finishListing lets a change that was just announced reach the cache.
func (l *link) finishListing() {
	l.mu.Lock()
	done, change := l.listing.done, l.listing.change
	l.mu.Unlock()
	if change {
		select {
		case <-done:
		case <-time.After(300 * time.Millisecond):
		}
	}
}

// Fault returns why the server's last listing failed, ErrStarting while it has
// no catalog yet, or nil.
func (l *link) Fault() error {
	known := l.Catalog()
	l.mu.Lock()
	defer l.mu.Unlock()
	if known == nil && (l.listing.done != nil || l.listing.err == nil) {
		return ErrStarting
	}
	return l.listing.err
}
