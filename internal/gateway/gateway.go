// Package gateway is the one pipeline behind every door:
//
//	resolve name → policy → repair and check arguments → connect → call → shrink → store → record usage
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/config"
	mcpclient "github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/result/usage"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/search"
)

// Dial is a request for a connection to a server.
type Dial struct {
	Definition config.Server
	Cache      catalog.File
	// OnlyToList says that the connection ends once the catalog is read.
	OnlyToList bool
	Changed    func(*wire.Message)
}

// Dialer makes connections. They start their servers on first use.
type Dialer func(Dial) (mcpclient.Server, error)

// Direct returns the dialer that runs servers from this process.
func Direct(resolve func(config.Server) (mcpclient.Launch, error), options mcpclient.Options) Dialer {
	return func(dial Dial) (mcpclient.Server, error) {
		launch, err := resolve(dial.Definition)
		if err != nil {
			return nil, err
		}
		options := options
		options.Changed = dial.Changed
		return mcpclient.New(launch, options), nil
	}
}

// Options configure a gateway. Config and Dial are required.
type Options struct {
	Config *config.Config
	// Reload, if set, is called when Config's files have changed.
	Reload func() (*config.Config, error)
	// Select chooses the servers on offer; by default, all that the config has.
	Select func(*config.Config) []config.Server
	Dial   Dialer
	// Home is where catalogs are cached. Empty keeps them in memory only.
	Home string
	// CacheTTL is how long a running server's catalog is trusted.
	CacheTTL time.Duration
	// Patience is how long an answer waits for catalogs that are not cached.
	Patience time.Duration
	// ListLimit, if set, is how long one server may take to be listed. One that
	// was slow to fail is then passed over for a while, unless it alone is asked for.
	ListLimit time.Duration
	// Progress is told which catalogs AwaitBriefly is waiting for, and then nil.
	Progress func(remaining []string)
	// Listed, if set, is told of each server's first catalog. It must not block.
	Listed func(config.Server, *catalog.Catalog)
	// OnlyTools spares listing resources and prompts, for a door that forwards those requests.
	OnlyTools bool
	// KeepRunning leaves up the servers that were started to be listed.
	KeepRunning bool
	// Store keeps originals. Without one, results pass unchanged.
	Store  store.Store
	Ledger *usage.Ledger
	// Dedupe says that all calls come from one conversation.
	Dedupe bool
	// Unprefixed lists tools under their own names, where those are unique.
	Unprefixed bool
	// Describe renders the schema attached to an error about arguments; by
	// default, as a signature.
	Describe func(*catalog.Tool) string
	// Program is the name that pith's own tools start with; by default, pith.
	Program string
	// SearchHint tells the reader of an error how to look for a tool.
	SearchHint string
	// Changed receives the list changes and resource updates meant for hosts.
	Changed func(*wire.Message)
	Log     *slog.Logger
}

const (
	defaultCacheTTL = 5 * time.Minute
	defaultPatience = 3 * time.Second
)

// Gateway holds the servers. It is safe for concurrent use.
type Gateway struct {
	options    Options
	hosted     bool // somebody hears of changes
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	starts     chan struct{} // bounds the servers that start at once to be listed

	started    time.Time
	roster     atomic.Pointer[roster]
	checked    atomic.Int64 // how long after the start the config's files were last looked at
	consulted  atomic.Int64 // and the roster was last asked for
	generation atomic.Int64 // of the catalogs
	recent     recentResults
	firstFill  sync.Once

	mu        sync.Mutex
	links     map[*link]struct{} // all that are not closed, those of removed servers too
	configErr error
	index     *Index
}

// roster is the servers of one version of the config.
type roster struct {
	config   *config.Config
	servers  []*Server
	disabled []string
}

// Server is one server on offer.
type Server struct {
	config.Server
	*link
}

// New returns a gateway. It starts nothing and reads no cache yet.
func New(options Options) *Gateway {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.CacheTTL = cmp.Or(options.CacheTTL, defaultCacheTTL)
	options.Program = cmp.Or(options.Program, "pith")
	options.Patience = cmp.Or(options.Patience, defaultPatience)
	g := &Gateway{options: options, hosted: options.Changed != nil, started: time.Now(), starts: make(chan struct{}, parallelStarts), links: map[*link]struct{}{}}
	if !g.hosted {
		g.options.Changed = func(*wire.Message) {}
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.roster.Store(new(roster))
	g.Use(options.Config)
	return g
}

// Use replaces the config. Servers whose definitions are the same keep running.
func (g *Gateway) Use(cfg *config.Config) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.use(cfg)
}

func (g *Gateway) use(cfg *config.Config) {
	definitions := cfg.Servers
	if g.options.Select != nil {
		definitions = g.options.Select(cfg)
	}
	old := map[string]*Server{}
	for _, server := range g.roster.Load().servers {
		old[server.Name] = server
	}
	next := &roster{config: cfg}
	for _, definition := range definitions {
		if definition.Disabled {
			next.disabled = append(next.disabled, definition.Name)
			continue
		}
		server := &Server{Server: definition}
		// A new timeout may be what lets a server start, but is no reason to stop one.
		if kept := old[definition.Name]; kept != nil && kept.Fingerprint() == definition.Fingerprint() && (kept.definition.Timeout == definition.Timeout || kept.Running()) {
			server.link = kept.link
			delete(old, definition.Name)
		} else {
			server.link = &link{gateway: g, definition: definition}
			g.links[server.link] = struct{}{}
		}
		next.servers = append(next.servers, server)
	}
	g.roster.Store(next)
	g.generation.Add(1)
	for _, removed := range old {
		go g.retire(removed.link)
	}
}

// retire stops a server that has left the config, once its calls have ended.
func (g *Gateway) retire(l *link) {
	for wire.Sleep(g.ctx, 50*time.Millisecond) && l.calls.Load() > 0 {
	}
	l.close()
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.links, l)
}

// The config's files are looked at after any pause long enough for an edit, but
// only now and then during a burst of calls.
const (
	recheckAfterPause = time.Millisecond
	recheckInBurst    = 50 * time.Millisecond
)

// current returns the roster, after reading the config again if it has changed.
func (g *Gateway) current() *roster {
	if g.options.Reload == nil {
		return g.roster.Load()
	}
	now := int64(time.Since(g.started))
	defer g.consulted.Store(now)
	if now-g.consulted.Load() < int64(recheckAfterPause) && now-g.checked.Load() < int64(recheckInBurst) {
		return g.roster.Load()
	}
	if g.roster.Load().config.Stale() && g.reload() {
		g.announceAll()
	}
	g.checked.Store(now)
	return g.roster.Load()
}

// reload keeps the last good config while the file is broken, as it is mid-edit.
func (g *Gateway) reload() (changed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.roster.Load().config.Stale() {
		return false
	}
	cfg, err := g.options.Reload()
	if err != nil && (g.configErr == nil || g.configErr.Error() != err.Error()) {
		g.options.Log.Error("the changed config is not in use", "error", hint.Text(err))
	}
	if g.configErr = err; err == nil {
		for _, warning := range cfg.Warnings {
			if !slices.ContainsFunc(g.roster.Load().config.Warnings, func(old error) bool { return old.Error() == warning.Error() }) {
				g.options.Log.Warn(hint.Text(warning))
			}
		}
		g.use(cfg)
	}
	return err == nil
}

func (g *Gateway) announceAll() {
	for _, method := range []string{wire.ToolsChanged, wire.ResourcesChanged, wire.PromptsChanged} {
		g.options.Changed(&wire.Message{Method: method})
	}
}

// Config returns the config in force.
func (g *Gateway) Config() *config.Config { return g.current().config }

// Servers returns the servers on offer, in the config's order.
func (g *Gateway) Servers() []*Server { return g.current().servers }

// Server finds a server by its exact name, or else in any letter case.
func (g *Gateway) Server(name string) (*Server, error) {
	r := g.current()
	for _, server := range r.servers {
		if server.Name == name {
			return server, nil
		}
	}
	if err := r.refuseDisabled(func(disabled string) bool { return strings.EqualFold(disabled, name) }); err != nil {
		return nil, err
	}
	var names []string
	for _, server := range r.servers {
		if strings.EqualFold(server.Name, name) {
			return server, nil
		}
		names = append(names, server.Name)
	}
	advice := "add one with: pith add NAME -- COMMAND"
	if near := search.Nearest(name, names, 3); len(near) > 0 {
		advice = didYouMean(near)
	} else if len(names) > 0 {
		advice = "the servers are " + phrase.Abridge(names, 30)
	}
	return nil, g.withConfigError(hint.Errorf("there is no server %q", name).Hintf("%s", advice))
}

func (r *roster) refuseDisabled(matches func(name string) bool) error {
	for _, name := range r.disabled {
		if matches(name) {
			return hint.Errorf("server %s is disabled", name).Hintf("the user can remove \"disabled\" from its entry in pith's config")
		}
	}
	return nil
}

func (g *Gateway) withConfigError(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.configErr != nil {
		return errors.Join(err, fmt.Errorf("also, the changed config is not in use: %w", g.configErr))
	}
	return err
}

func didYouMean(names []string) string {
	return `did you mean "` + strings.Join(names, `" or "`) + `"?`
}

// Close stops every server, and closes the store and the ledger.
func (g *Gateway) Close() {
	g.mu.Lock()
	var stops sync.WaitGroup
	for l := range g.links {
		if l.inUse() {
			stops.Go(func() { l.finishListing(); l.close() })
		} else {
			l.close()
		}
	}
	g.mu.Unlock()
	stops.Wait()
	g.cancel()
	g.background.Wait()
	if g.options.Store != nil {
		_ = g.options.Store.Close() // every Put has finished
	}
	if g.options.Ledger != nil {
		if err := g.options.Ledger.Close(); err != nil {
			g.options.Log.Warn("usage was not recorded", "error", hint.Text(err))
		}
	}
}
