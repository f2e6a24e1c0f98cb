package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
	mcpclient "github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

// maxEpochs bounds the catalogs kept for a server's parallel sessions.
const maxEpochs = 8

var errStopped = errors.New("the server has been stopped or has left the config")

// link is a server's connection and catalog. It outlives changes to the config
// that leave the server the same.
type link struct {
	gateway    *Gateway
	definition config.Server
	calls      atomic.Int64
	load       sync.Once
	file       catalog.File
	saving     sync.Mutex
	modified   time.Time // of the file, when it was last read or written; saving guards it

	mu       sync.Mutex
	upstream mcpclient.Server
	used     bool // by a host, and not only to be listed
	closed   bool
	caller   wire.Caller // the latest, on whose behalf changes are listed
	latest   *catalog.Catalog
	byEpoch  map[string]*catalog.Catalog
	fetching chan struct{}
	listing  listing
}

// Running reports whether a host has used the server and it is up.
func (l *link) Running() bool {
	l.mu.Lock()
	connection, used := l.upstream, l.used
	l.mu.Unlock()
	return used && connection != nil && connection.Running()
}

// Starting reports whether a call waits for the server to come up.
func (l *link) Starting() bool {
	l.mu.Lock()
	used := l.used
	l.mu.Unlock()
	return used && !l.Running()
}

func (l *link) inUse() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.upstream != nil
}

func (l *link) connection(caller wire.Caller, onlyToList bool) (mcpclient.Server, error) {
	l.Catalog()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errStopped
	}
	if l.upstream == nil {
		connection, err := l.gateway.options.Dial(Dial{Definition: l.definition, Cache: l.file, OnlyToList: onlyToList, Changed: l.changed})
		if err != nil {
			return nil, err
		}
		l.upstream = connection
	}
	l.used, l.caller = l.used || !onlyToList, caller
	return l.upstream, nil
}

// Connect starts the server, and returns what it says of itself.
func (l *link) Connect(ctx context.Context, caller wire.Caller) (*mcpclient.Info, error) {
	connection, err := l.connection(caller, false)
	if err != nil {
		return nil, err
	}
	return connection.Connect(ctx, caller)
}

// Forward passes on a request that is no tool call.
func (s *Server) Forward(ctx context.Context, call wire.Call) (*wire.Message, error) {
	s.calls.Add(1)
	defer s.calls.Add(-1)
	ctx, cancel := s.bound(ctx)
	defer cancel()
	connection, err := s.connection(call.Caller, false)
	if err != nil {
		return nil, err
	}
	call.Header = nil
	return connection.Do(ctx, call)
}

// bound applies the definition's timeout, if it has one.
func (s *Server) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := mcpclient.Timeout(s.Server)
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, limit, hint.Errorf("it did not answer within its timeout of %v", limit).Hintf("the call was cancelled but may have taken effect; raise the timeout for long calls"))
}

// stopIfUnused ends a connection that served only to read the catalog.
func (l *link) stopIfUnused() {
	l.mu.Lock()
	var unused mcpclient.Server
	if !l.used {
		unused, l.upstream = l.upstream, nil
	}
	l.mu.Unlock()
	if unused != nil {
		unused.Close()
	}
}

func (l *link) close() {
	l.mu.Lock()
	connection := l.upstream
	l.closed = true
	l.mu.Unlock()
	if connection != nil {
		connection.Close()
	}
}

// live is a running server with the catalog that this very run listed. Calls
// are checked against that, never against a cache that an upgrade has outdated.
type live struct {
	mcpclient.Server
	info    *mcpclient.Info
	catalog *catalog.Catalog
}

// live connects, and lists the tools unless this run has done so since notBefore.
func (l *link) live(ctx context.Context, caller wire.Caller, onlyToList bool, notBefore time.Time) (live, error) {
	connection, err := l.connection(caller, onlyToList)
	if err != nil {
		return live{}, err
	}
	for {
		info, err := connection.Connect(ctx, caller)
		if err != nil {
			return live{}, err
		}
		l.mu.Lock()
		known, busy := l.byEpoch[info.Epoch], l.fetching
		if known != nil && (busy != nil && notBefore.IsZero() || l.fresh(known) && !known.Listed.Before(notBefore)) {
			l.mu.Unlock()
			return live{connection, info, known}, nil
		}
		if busy == nil {
			l.fetching = make(chan struct{})
		}
		l.mu.Unlock()

		wire.Yield(ctx)
		if busy == nil {
			listed, err := l.fetch(ctx, connection, caller, info)
			if err != nil && known != nil && ctx.Err() == nil {
				listed, err = known, nil
			}
			return live{connection, info, listed}, err
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return live{}, l.explain(context.Cause(ctx))
		}
	}
}

func (l *link) fresh(c *catalog.Catalog) bool {
	age := time.Since(c.Listed)
	return age < l.gateway.options.CacheTTL && (c.TTL == 0 || age < c.TTL)
}

func requester(ctx context.Context, connection mcpclient.Server, caller wire.Caller) catalog.Requester {
	return func(method string, params wire.Body) (*wire.Message, error) {
		return connection.Do(ctx, wire.Call{Method: method, Params: params, Caller: caller})
	}
}

func (l *link) fetch(ctx context.Context, connection mcpclient.Server, caller wire.Caller, info *mcpclient.Info) (*catalog.Catalog, error) {
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.fetching)
		l.fetching = nil
	}()
	var unreachable error
	request := requester(ctx, connection, caller)
	listed, err := catalog.Fetch(func(method string, params wire.Body) (response *wire.Message, err error) {
		response, unreachable = request(method, params)
		if unreachable == nil && response.Error != nil && !rawjson.AsObject(info.Capabilities).Has("tools") {
			return wire.Empty(), nil // it never claimed to have any
		}
		return response, unreachable
	}, func(tool *catalog.Tool) bool {
		if !info.MirrorsArguments {
			return true
		}
		_, err := tool.Schema().Headers()
		if err != nil {
			l.gateway.options.Log.Warn("left out a tool", "server", l.definition.Name, "tool", tool.Name, "error", hint.Text(err))
		}
		return err == nil
	})
	if unreachable != nil {
		return nil, unreachable
	} else if err != nil {
		return nil, l.explain(err)
	}
	listed.Epoch, listed.Capabilities = info.Epoch, info.Capabilities
	defer l.refreshExtras(connection, caller)
	l.publish(func(old *catalog.Catalog) *catalog.Catalog {
		if !listed.Offers("resources") && !listed.Offers("prompts") {
			listed.Extras = map[string][]rawjson.Value{}
		} else if old != nil {
			listed.Extras = old.Extras
		}
		return listed
	})
	return listed, nil
}

func (l *link) secrets() []string {
	expanded, _ := l.definition.Expand(os.LookupEnv)
	return config.Secrets(expanded, l.definition)
}

func (l *link) explain(err error) error {
	return fmt.Errorf("server %s: %w", l.definition.Name, config.RedactError(err, l.secrets()))
}
