package gateway

import (
	"context"
	"time"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

const (
	// stallMemory is how long a server that was slow to fail is passed over.
	stallMemory = 10 * time.Minute
	// turnLimit is how long a listing waits for another process that is at the same work.
	turnLimit = 5 * time.Second
)

// Catalog returns what the server was last known to offer, or nil.
func (l *link) Catalog() *catalog.Catalog {
	l.load.Do(l.loadCache)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest
}

func (l *link) loadCache() {
	l.file = catalog.FileOf(l.gateway.options.Home, l.definition)
	l.modified = l.file.Modified()
	cached := l.file.Load()
	l.mu.Lock()
	defer l.mu.Unlock()
	if cached != nil {
		l.latest, l.byEpoch = cached, map[string]*catalog.Catalog{cached.Epoch: cached}
	} else if l.gateway.options.ListLimit > 0 && time.Since(l.file.Stalled()) < stallMemory {
		l.listing.failed = time.Now()
		l.listing.err = hint.Errorf("server %s: it was slow to fail a moment ago, so it was not waited for again", l.definition.Name).Hintf("pith manifest %s tries it", l.definition.Name)
	}
}

// rereadCache takes up what another process has listed since. A server that
// runs here speaks for itself.
func (l *link) rereadCache() {
	if l.load.Do(l.loadCache); l.inUse() {
		return
	}
	l.saving.Lock()
	defer l.saving.Unlock()
	if modified := l.file.Modified(); !modified.Equal(l.modified) {
		l.modified = modified
		if cached := l.file.Load(); cached != nil {
			l.replace(func(*catalog.Catalog) *catalog.Catalog { return cached })
		}
	}
}

// takeTurn lets one process list a server that many find uncached at once. It
// reports whether another has done so meanwhile.
func (l *link) takeTurn(ctx context.Context) (release func(), listed bool) {
	if l.Catalog() != nil || l.inUse() || l.gateway.options.KeepRunning {
		return func() {}, false
	}
	ctx, cancel := context.WithTimeout(ctx, turnLimit)
	defer cancel()
	release = l.file.Lock(ctx)
	l.rereadCache()
	known := l.Catalog()
	return release, known != nil && known.Extras != nil
}

// publish replaces the catalog, in memory and on disk.
func (l *link) publish(update func(old *catalog.Catalog) *catalog.Catalog) {
	l.saving.Lock()
	defer l.saving.Unlock()
	if err := l.file.Save(l.replace(update), l.secrets()); err != nil {
		l.gateway.options.Log.Warn("the catalog was not cached", "server", l.definition.Name, "error", hint.Text(err))
	}
	l.modified = l.file.Modified()
}

// replace changes the catalog in memory, and tells the hosts. It needs l.saving held.
func (l *link) replace(update func(old *catalog.Catalog) *catalog.Catalog) *catalog.Catalog {
	g := l.gateway
	l.mu.Lock()
	old := l.latest
	next := update(old)
	if len(l.byEpoch) >= maxEpochs || l.byEpoch == nil {
		l.byEpoch = map[string]*catalog.Catalog{}
	}
	l.latest, l.byEpoch[next.Epoch] = next, next
	missed := l.listing.missed
	l.listing.err, l.listing.missed, l.listing.overdue = nil, false, false
	differs := old != nil && !old.SameTools(next)
	if old == nil || differs {
		g.generation.Add(1) // before anybody sees the catalog, and asks for an index with it
	}
	l.mu.Unlock()

	if old == nil && g.options.Listed != nil {
		g.options.Listed(l.definition, next)
	}
	if missed {
		g.announceAll()
	} else if differs {
		g.options.Changed(&wire.Message{Method: wire.ToolsChanged})
	}
	return next
}
