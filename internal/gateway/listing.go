package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/catalog"
	"github.com/pith/pith/internal/rawjson"
	"github.com/pith/pith/internal/upstream"
	"github.com/pith/pith/internal/wire"
)

const (
	parallelStarts = 4
	// slowStart is when a server stops counting against parallelStarts, so
	// that a few that hang do not hold up the rest.
	slowStart = 1500 * time.Millisecond
	// retryAfter spaces the attempts to list a broken server. Calls always try.
	retryAfter  = 30 * time.Second
	listLimit   = 5 * time.Minute
	maxRelists  = 3
	extrasLimit = 10 * time.Second
)

// ErrStarting is the state of a server whose catalog is on its way.
var ErrStarting = errors.New("still starting")

// listing is the background work on one server's catalog.
type listing struct {
	done   chan struct{} // nil while idle
	again  bool          // something changed meanwhile
	change bool          // the work follows a change that the server announced
	err    error
	failed time.Time
	missed bool // a host was answered without this server
}

// Need says which catalogs are worth starting a server for.
type Need int

// The needs.
const (
	NeedTools  Need = iota // those that are not cached
	NeedExtras             // also those whose resources and prompts are not
	NeedFresh              // all
)

// list starts the background listing if it is needed, and returns the channel
// that its end closes, or nil.
func (l *link) list(caller wire.Caller, need Need) <-chan struct{} {
	known := l.Catalog()
	l.mu.Lock()
	defer l.mu.Unlock()
	wanted := known == nil || need == NeedExtras && known.Extras == nil
	if need == NeedFresh || wanted && (l.listing.err == nil || time.Since(l.listing.failed) > retryAfter) {
		l.startListing(caller)
	}
	return l.listing.done
}

// startListing needs l.mu held.
func (l *link) startListing(caller wire.Caller) {
	if l.listing.done != nil || l.closed {
		return
	}
	l.listing.done = make(chan struct{})
	l.gateway.background.Go(func() {
		err := l.listInTurn(caller)
		if err != nil && !errors.Is(err, errStopped) {
			l.gateway.options.Log.Warn("could not list a server", "error", err)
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

func (l *link) listInTurn(caller wire.Caller) error {
	g := l.gateway
	if !l.inUse() {
		select {
		case g.starts <- struct{}{}:
		case <-g.ctx.Done():
			return errStopped
		}
		release := sync.OnceFunc(func() { <-g.starts })
		defer release()
		defer time.AfterFunc(slowStart, release).Stop()
	}
	defer l.stopIfUnused()
	limit := listLimit
	if given := upstream.Timeout(l.definition); given > 0 {
		limit = 2 * given // one to connect, one to list
	}
	ctx, cancel := context.WithTimeoutCause(g.ctx, limit, fmt.Errorf("it did not list its tools within %v", limit))
	defer cancel()
	// Many servers add tools just after they start, and announce that.
	for round := 1; ; round++ {
		running, err := l.live(ctx, caller, !g.options.KeepRunning, time.Now())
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

// listExtras keeps the old list where a new one fails: tools must not suffer for it.
func (l *link) listExtras(ctx context.Context, connection upstream.Server, caller wire.Caller, lists ...catalog.List) {
	known := l.Catalog()
	if known == nil || l.gateway.options.OnlyTools {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, extrasLimit)
	defer cancel()
	fetched, differs := map[string][]rawjson.Value{}, known.Extras == nil
	for _, list := range lists {
		if !known.Offers(list.Capability) {
			continue
		}
		items, _, err := list.Fetch(requester(ctx, connection, caller))
		if err != nil {
			l.gateway.options.Log.Warn("could not read a list", "error", l.explain(err))
			continue
		}
		fetched[list.Method] = items
		differs = differs || !slices.EqualFunc(items, known.Extras[list.Method], slices.Equal)
	}
	if !differs {
		return
	}
	l.publish(func(old *catalog.Catalog) *catalog.Catalog {
		next := *old
		next.Extras = map[string][]rawjson.Value{}
		maps.Copy(next.Extras, old.Extras)
		maps.Copy(next.Extras, fetched)
		return &next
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

// Await lists servers in the background, a few at a time, stopping those that
// it started only for that. It waits for them until ctx ends, and meanwhile
// tells progress which remain.
func (g *Gateway) Await(ctx context.Context, caller wire.Caller, servers []*Server, need Need, progress func(remaining []string)) {
	type job struct {
		*Server
		done <-chan struct{}
	}
	var jobs []job
	for _, server := range servers {
		if done := server.list(caller, need); done != nil {
			jobs = append(jobs, job{server, done})
		}
	}
	for len(jobs) > 0 && ctx.Err() == nil {
		wire.Yield(ctx)
		if progress != nil {
			names := make([]string, len(jobs))
			for i, job := range jobs {
				names[i] = job.Name
			}
			progress(names)
		}
		select {
		case <-jobs[0].done:
		case <-ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
		jobs = slices.DeleteFunc(jobs, func(job job) bool {
			select {
			case <-job.done:
				return true
			default:
				return false
			}
		})
	}
	for _, server := range servers {
		server.mu.Lock()
		server.listing.missed = server.latest == nil
		server.mu.Unlock()
	}
}

// AwaitBriefly is Await for a host, which must be answered soon even if a server is slow.
func (g *Gateway) AwaitBriefly(ctx context.Context, caller wire.Caller, servers []*Server, need Need) {
	ctx, cancel := context.WithTimeout(ctx, g.options.Patience)
	defer cancel()
	g.Await(ctx, caller, servers, need, nil)
}

// fillDelay lets the host's first requests be answered before caches are read.
const fillDelay = 20 * time.Millisecond

// FillSoon starts listing the servers that are not cached. It costs the caller nothing.
func (g *Gateway) FillSoon(caller wire.Caller) {
	g.firstFill.Do(func() {
		time.AfterFunc(fillDelay, func() {
			for _, server := range g.Servers() {
				// A cached catalog stays on disk until something needs it.
				if !catalog.FileOf(g.options.Home, server.Server).Exists() {
					server.list(caller, NeedTools)
				}
			}
		})
	})
}

// Ready waits for the catalog of a server that is about to be called, starting
// the server if there is none.
func (g *Gateway) Ready(ctx context.Context, caller wire.Caller, server *Server) error {
	if server.Catalog() != nil {
		g.AwaitBriefly(ctx, caller, []*Server{server}, NeedTools) // a change may be on its way
		return nil
	}
	_, err := g.askServer(ctx, server, Lookup{Caller: caller, ToCall: true})
	return err
}
