// Package app assembles a gateway and its frontends, for the program and the library alike.
package app

import (
	"cmp"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/version"
	"github.com/pith/pith/internal/calllog"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result"
	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/result/usage"
	"github.com/pith/pith/internal/tool/catalog"
)

// Options say what a gateway is made of. Config is required.
type Options struct {
	backend.Options
	// Program is the name that pith gives itself and its tools; by default, pith.
	Program string
	// Agent, if set, is who every caller is.
	Agent *hosts.Agent
	// Store keeps originals. Without one, results pass unchanged.
	Store  store.Store
	Ledger *usage.Ledger
	// LogHome is the state folder whose log records the calls, if any does.
	LogHome string
	// LogSink takes the log's entries where there is no such folder.
	LogSink func(calllog.Entry)
	// ReadOnly neither lists nor runs a tool that is not read-only.
	ReadOnly bool
	// Faithful takes nothing in a call's arguments for a reference, as suits a wrapper around one program.
	Faithful bool
	// Dedupe says that all calls come from one conversation.
	Dedupe bool
	// Unprefixed lists tools under their own names, where those are unique.
	Unprefixed bool
	// Wrapped words errors for the wrapper's tools. Shell says that they are printed by a command.
	Wrapped, Shell bool
}

// App is an assembled gateway, which its user closes.
type App struct {
	*gateway.Gateway
	Identity wire.Implementation
}

// Identity is what a program of the given name says of itself.
func Identity(program string) wire.Implementation {
	return wire.Implementation{Name: cmp.Or(program, "pith"), Version: version.String()}
}

// Open starts nothing and reads no cache yet.
func Open(options Options) App {
	identity := Identity(options.Program)
	calls := gateway.Options{Program: identity.Name, Unprefixed: options.Unprefixed, Reserved: frontend.IsOwnName, Agent: options.Agent, Shell: options.Shell, References: !options.Faithful}
	switch {
	case options.Wrapped:
		calls.Describe = frontend.Describe
	case options.Shell:
		calls.SearchHint = "find it with: " + identity.Name + " search WORDS"
	default:
		calls.SearchHint = "find it with " + identity.Name + "_search"
	}
	if all := options.Select; options.ReadOnly {
		options.Select = func(cfg *config.Config) (servers []config.Server) {
			for _, server := range all(cfg) {
				servers = append(servers, server.OnlyReading())
			}
			return servers
		}
	}
	if options.Home != "" {
		calls.Counts = &calllog.Counts{Home: options.Home}
	}
	var pool *backend.Pool
	if options.LogHome != "" {
		calls.Log = &calllog.Log{Home: options.LogHome, Project: config.Project(), Config: func() *config.Config { return pool.Config() }, Servers: func() (all []config.Server) {
			for _, server := range pool.Servers() {
				all = append(all, server.Server)
			}
			return all
		}}
		options.Relisted = func(definition config.Server, before, after *catalog.Catalog) {
			gateway.LogChanges(calls.Log, definition, before, after)
		}
	} else if options.LogSink != nil {
		calls.Log = &calllog.Log{Sink: options.LogSink, Config: func() *config.Config { return options.Config }}
	}
	pool = backend.New(options.Options)
	return App{gateway.New(pool, options.Presenter(pool.Config), calls), identity}
}

// Presenter returns the part that shows and retrieves results, which needs no server.
func (o Options) Presenter(cfg func() *config.Config) *result.Presenter {
	return &result.Presenter{Config: cfg, Store: o.Store, Ledger: o.Ledger, Dedupe: o.Dedupe, Program: cmp.Or(o.Program, "pith"), Log: cmp.Or(o.Log, slog.New(slog.DiscardHandler))}
}

// Frontend returns the tools of pith serve for one connection. The empty exposure is the config's.
func (a App) Frontend(exposure frontend.Exposure) *frontend.Gateway {
	return &frontend.Gateway{Gateway: a.Gateway, Identity: a.Identity, Exposure: cmp.Or(exposure, frontend.Exposure(a.Config().Settings.Exposure))}
}

// Passthrough returns the part of a wrapper that is not about tools.
func (a App) Passthrough() frontend.Passthrough {
	return frontend.Passthrough{Gateway: a.Gateway}
}

// Wrapper returns the tools of a wrapper.
func (a App) Wrapper(level frontend.Level, prefixes map[string]string) *frontend.Wrapper {
	return &frontend.Wrapper{Passthrough: a.Passthrough(), Level: level, Prefixes: prefixes}
}

// ForUser returns the options of a gateway over the user's config and state, as one agent sees it.
func ForUser(cfg *config.Config, program, agent string) (options Options, err error) {
	options = Options{Options: backend.Options{Config: cfg, Home: config.Home()}, Program: program, LogHome: config.Home()}
	if agent != "" {
		if known, err := hosts.Find(agent); err == nil { // the config may name others
			options.Agent = &known
		}
	}
	if options.CacheTTL, err = config.EnvSeconds("PITH_CACHE_TTL"); err != nil {
		return options, err
	}
	timeout, err := config.EnvSeconds("PITH_CALL_TIMEOUT")
	options.Select = func(cfg *config.Config) []config.Server {
		if path := cfg.ExtendPath(os.Getenv("PATH")); path != os.Getenv("PATH") {
			os.Setenv("PATH", path)
		}
		folder, _ := os.Getwd()
		servers := slices.Clone(cfg.ForAgent(agent, folder))
		for i := range servers {
			if timeout > time.Nanosecond {
				servers[i].Timeout = cmp.Or(servers[i].Timeout, timeout.Seconds())
			}
		}
		return servers
	}
	return options, err
}

// KeepResults adds the user's store of originals and ledger.
func (o *Options) KeepResults() (err error) {
	if o.Store, err = store.Open(config.Home()); err == nil {
		o.Ledger, err = usage.Open(config.Home())
	}
	return err
}
