package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

// Await lists servers in the background, a few at a time, stopping those that
// it started only for that. It waits for them until ctx ends, and meanwhile
// tells progress which remain, and at last nil.
//
// A listing that has outlasted one wait is not waited for again, so that a
// server that hangs delays one answer only. That is not so for a server that
// alone is asked for, which also starts at once.
func (g *Gateway) Await(ctx context.Context, caller wire.Caller, servers []*Server, need Need, progress func(remaining []string)) {
	type job struct {
		*Server
		done <-chan struct{}
	}
	var jobs []job
	for _, server := range servers {
		if done := server.list(caller, need, len(servers) == 1); done != nil {
			jobs = append(jobs, job{server, done})
		}
	}
	if progress != nil && jobs != nil {
		defer progress(nil)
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
	for _, job := range jobs {
		job.mu.Lock()
		job.listing.overdue = job.listing.done != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
		job.mu.Unlock()
	}
	for _, server := range servers {
		server.mu.Lock()
		server.listing.missed = server.listing.missed || need.unmetBy(server.latest)
		server.mu.Unlock()
	}
}

// AwaitBriefly is Await for a host, which must be answered soon even if a server is slow.
func (g *Gateway) AwaitBriefly(ctx context.Context, caller wire.Caller, servers []*Server, need Need) {
	ctx, cancel := context.WithTimeout(ctx, g.options.Patience)
	defer cancel()
	g.Await(ctx, caller, servers, need, g.options.Progress)
}

// fillDelay lets the host's first requests be answered before caches are read.
const fillDelay = 20 * time.Millisecond

// FillSoon starts listing the servers that are not cached. It costs the caller nothing.
func (g *Gateway) FillSoon(caller wire.Caller) {
	g.firstFill.Do(func() {
		time.AfterFunc(fillDelay, func() {
			for _, server := range g.Servers() {
				// A cached catalog stays on disk until something needs it.
				if catalog.FileOf(g.options.Home, server.Server).Modified().IsZero() {
					server.list(caller, NeedTools, false)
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
