// Package server speaks MCP to hosts of either era, over stdio or HTTP. It
// owns handshakes, subscriptions and the way back to the host, and passes every
// other request to a Handler.
package server

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
)

// Handler answers one connection's requests.
type Handler interface {
	Greet(context.Context, wire.Caller) (Greeting, error)
	// Handle must call wire.Yield before a tool call waits for anything.
	Handle(context.Context, wire.Call) (*wire.Message, error)
}

// Greeting is what a server says of itself.
type Greeting struct {
	Identity     wire.Implementation
	Capabilities rawjson.Object
	Instructions string
}

// Server serves any number of connections.
type Server struct {
	open func() Handler

	mu        sync.Mutex
	listeners map[*listener]struct{}
	suspended map[string]*request
}

// NewServer calls open for each connection, and for each stateless HTTP request.
func NewServer(open func() Handler) *Server {
	return &Server{open: open, listeners: map[*listener]struct{}{}, suspended: map[string]*request{}}
}

// listener is a legacy connection or a modern subscription that hears of changes.
type listener struct {
	mu     sync.Mutex
	filter wire.Filter
	send   func(*wire.Message)
}

func (l *listener) wants(m *wire.Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch m.Method {
	case wire.ToolsChanged:
		return l.filter.Tools
	case wire.PromptsChanged:
		return l.filter.Prompts
	case wire.ResourcesChanged:
		return l.filter.Resources
	}
	// An update may name a part of the resource that was subscribed to.
	uri := m.Body.Text("uri")
	return slices.ContainsFunc(l.filter.URIs, func(wanted string) bool {
		rest, ok := strings.CutPrefix(uri, strings.TrimSuffix(wanted, "/"))
		return ok && (rest == "" || strings.ContainsAny(rest[:1], "/?#"))
	})
}

// follow adds or removes a resource, and reports whether that changed anything.
func (l *listener) follow(uri string, wanted bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.filter.URIs, uri)
	switch {
	case wanted && at < 0:
		l.filter.URIs = append(l.filter.URIs, uri)
	case !wanted && at >= 0:
		l.filter.URIs = slices.Delete(l.filter.URIs, at, at+1)
	default:
		return false
	}
	return true
}

func (l *listener) following() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.filter.URIs)
}

func (s *Server) addListener(l *listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[l] = struct{}{}
}

func (s *Server) removeListener(l *listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.listeners, l)
}

// Broadcast sends a list change or a resource update to the hosts that want it.
func (s *Server) Broadcast(m *wire.Message) {
	s.mu.Lock()
	listeners := slices.Collect(maps.Keys(s.listeners))
	s.mu.Unlock()
	for _, l := range listeners {
		if l.wants(m) {
			l.send(m)
		}
	}
}
