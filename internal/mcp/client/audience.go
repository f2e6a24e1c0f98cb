package client

import (
	"context"
	"time"

	"github.com/pith/pith/internal/mcp/wire"
)

// audience is the clients that have called a shared session. A log line that
// names no call could be about a call of any of them. session.mu guards it.
type audience struct {
	clients  map[<-chan struct{}]bool // those that have called, and may not have left
	nameless bool                     // one has called that is never known to have left
	latest   *wire.Host
	several  bool      // more than one client has called
	lastEnd  time.Time // of any call
	quiet    time.Time // by when the client before the latest should be heard of no more
}

func (a *audience) admit(host *wire.Host) {
	if a.latest != nil && !a.latest.SameClient(host) {
		a.several, a.quiet = true, a.lastEnd.Add(afterlife)
	}
	if a.latest = host; host.Gone == nil {
		a.nameless = true
	} else if !a.clients[host.Gone] {
		a.dropLeavers()
		a.clients[host.Gone] = true
	}
}

func (a *audience) dropLeavers() {
	for gone := range a.clients {
		select {
		case <-gone:
			delete(a.clients, gone)
		default:
		}
	}
}

// servesOnly reports whether a line that names no call can be taken for host's:
// no other client has called, or all those have left and this one asks for logs.
func (s *session) servesOnly(host *wire.Host) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &s.audience
	a.dropLeavers()
	return !a.several || host.LogLevel != "" && !a.nameless && len(a.clients) == 1 && a.clients[host.Gone]
}

// enter notes whose call a shared session is about to get. One that will hear
// the lines that name no call first lets those of the client before it pass.
func (s *session) enter(ctx context.Context, host *wire.Host) (leave func()) {
	s.mu.Lock()
	s.audience.admit(host)
	quiet := s.audience.quiet
	s.mu.Unlock()
	if host.LogLevel != "" && time.Now().Before(quiet) && s.servesOnly(host) {
		wire.Yield(ctx)
		wire.Sleep(ctx, time.Until(quiet))
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.audience.lastEnd = time.Now()
	}
}
