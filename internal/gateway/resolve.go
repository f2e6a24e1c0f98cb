package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/catalog"
	"github.com/pith/pith/internal/search"
	"github.com/pith/pith/internal/wire"
)

// Target is a tool that a name was resolved to.
type Target struct {
	Server *Server
	Tool   *catalog.Tool
}

// ErrUnknownTool marks a name that leads to no one tool on offer.
var ErrUnknownTool = errors.New("unknown tool")

type unknownTool struct{ error }

func (unknownTool) Is(target error) bool { return target == ErrUnknownTool }

func unknownf(format string, args ...any) error { return unknownTool{fmt.Errorf(format, args...)} }

// Lookup names a tool.
type Lookup struct {
	// Server may be empty if Tool is a full name or an unambiguous bare one.
	Server, Tool string
	Caller       wire.Caller
	// ToCall allows starting a server to see whether its cache is behind.
	ToCall bool
}

// Resolve finds the tool that a name stands for, and refuses one that is not on offer.
func (g *Gateway) Resolve(ctx context.Context, lookup Lookup) (Target, error) {
	if lookup.Server == "" {
		return g.resolveAnywhere(ctx, lookup)
	}
	server, err := g.Server(lookup.Server)
	if err != nil {
		return Target{}, unknownTool{err}
	}
	if rest, ok := cutServer(lookup.Tool, server.Name); ok && server.Catalog().Tool(lookup.Tool) == nil && server.Catalog().Tool(rest) != nil {
		lookup.Tool = rest
	}
	target, err := g.resolveOn(ctx, server, lookup)
	if errors.Is(err, ErrUnknownTool) && server.Allows(lookup.Tool) {
		if listed, ok := g.Index().listed(lookup.Tool); ok && listed.Server.link == server.link {
			return listed, nil
		}
	}
	return target, err
}

// cutServer returns what follows "server_" or "server/" in name.
func cutServer(name, server string) (tool string, ok bool) {
	if len(name) > len(server)+1 && (name[len(server)] == '_' || name[len(server)] == '/') && strings.EqualFold(name[:len(server)], server) {
		return name[len(server)+1:], true
	}
	return "", false
}

func (x *Index) listed(name string) (Target, bool) {
	at, ok := x.byName[name]
	if !ok {
		return Target{}, false
	}
	return Target{x.Entries[at].Server, x.Entries[at].Tool}, true
}

// resolveOn looks in one server's cache, and asks the server itself before giving up.
func (g *Gateway) resolveOn(ctx context.Context, server *Server, lookup Lookup) (Target, error) {
	if !server.Allows(lookup.Tool) {
		return Target{}, unknownf("%s does not offer %q: its includeTools or excludeTools leaves that name out\nhint: use another tool, or ask the user to allow it", server.Name, lookup.Tool)
	}
	tool := server.Catalog().Tool(lookup.Tool)
	if tool == nil {
		known, err := g.askServer(ctx, server, lookup)
		if err != nil {
			return Target{}, err
		}
		if tool = known.Tool(lookup.Tool); tool == nil {
			return Target{}, g.noSuchTool(server, lookup.Tool)
		}
	}
	return Target{server, tool}, nil
}

func (g *Gateway) askServer(ctx context.Context, server *Server, lookup Lookup) (*catalog.Catalog, error) {
	if !lookup.ToCall {
		g.AwaitBriefly(ctx, lookup.Caller, []*Server{server}, NeedTools)
		if known := server.Catalog(); known != nil {
			return known, nil
		}
		return nil, server.Absence()
	}
	var notBefore time.Time
	if server.Catalog() != nil { // not every server announces a new tool
		notBefore = time.Now()
	}
	ctx, cancel := server.bound(ctx)
	defer cancel()
	running, err := server.live(ctx, lookup.Caller, false, notBefore)
	return running.catalog, err
}

// Absence says why a server has no catalog, or is nil if it has one.
func (s *Server) Absence() error {
	err := s.Fault()
	switch {
	case s.Catalog() != nil:
		return nil
	case errors.Is(err, ErrStarting):
		return fmt.Errorf("server %s is %w\nhint: try again in a moment", s.Name, err)
	}
	return err
}

func (g *Gateway) noSuchTool(server *Server, name string) error {
	var names []string
	for _, tool := range server.Tools() {
		names = append(names, tool.Name)
	}
	hint := "its tools are " + Abridge(names, 40)
	if near := search.Nearest(name, names, 3); len(near) > 0 {
		hint = didYouMean(near)
	} else if len(names) == 0 {
		hint = "it offers no tools"
	}
	return unknownf("%s has no tool %q\nhint: %s", server.Name, name, hint)
}

func (g *Gateway) resolveAnywhere(ctx context.Context, lookup Lookup) (Target, error) {
	r, name := g.current(), lookup.Tool
	var matches []Target
	var named []*Server
	for _, server := range r.servers {
		if rest, ok := cutServer(name, server.Name); ok {
			if tool := server.Catalog().Tool(rest); tool != nil && server.Allows(rest) {
				matches = append(matches, Target{server, tool})
			} else {
				named = append(named, server)
			}
		}
	}
	// A server that the name points to is asked unless its cache can speak for it.
	var firstErr error
	ask := func(cached bool) {
		for _, server := range named {
			if (server.Catalog() != nil) != cached {
				continue
			}
			lookup := lookup
			lookup.Tool, _ = cutServer(name, server.Name)
			if target, err := g.resolveOn(ctx, server, lookup); err == nil {
				matches = append(matches, target)
			} else if firstErr == nil || errors.Is(firstErr, ErrUnknownTool) && !errors.Is(err, ErrUnknownTool) {
				firstErr = err
			}
		}
	}
	if len(matches) == 0 {
		ask(false)
	}
	if len(matches) == 0 {
		matches = g.matchListed(ctx, r, lookup, len(named) == 0)
	}
	if len(matches) == 0 {
		ask(true)
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		names := make([]string, len(matches))
		for i, match := range matches {
			names[i] = match.Server.Name + "/" + match.Tool.Name + " (" + g.Index().Entry(match).Name + ")"
		}
		return Target{}, unknownf("%q is ambiguous\nhint: use one of %s", name, Abridge(names, 20))
	case firstErr != nil:
		return Target{}, firstErr
	}
	return Target{}, unknownTool{g.notFound(r, name)}
}

// matchListed looks for a listed name, and then for a bare one.
func (g *Gateway) matchListed(ctx context.Context, r *roster, lookup Lookup, wait bool) (matches []Target) {
	if target, ok := g.Index().listed(lookup.Tool); ok && target.Tool.Name != lookup.Tool {
		return []Target{target}
	}
	if wait { // a bare name may be any server's
		g.AwaitBriefly(ctx, lookup.Caller, r.servers, NeedTools)
	}
	if target, ok := g.Index().listed(lookup.Tool); ok {
		return []Target{target}
	}
	for _, server := range r.servers {
		if tool := server.Catalog().Tool(lookup.Tool); tool != nil && server.Allows(tool.Name) {
			matches = append(matches, Target{server, tool})
		}
	}
	return matches
}

func (g *Gateway) notFound(r *roster, name string) error {
	if err := r.refuseDisabled(func(disabled string) bool { _, ok := cutServer(name, disabled); return ok }); err != nil {
		return err
	}
	text := fmt.Sprintf("there is no tool %q", name)
	for _, server := range r.servers {
		if err := server.Absence(); err != nil {
			text += "\nnot looked in: " + Brief(err)
		}
	}
	if near := g.Index().Near(name, nil, 3); len(near) > 0 {
		text += "\nhint: " + didYouMean(Names(near))
	} else if g.options.SearchHint != "" {
		text += "\nhint: " + g.options.SearchHint
	}
	return g.withConfigError(errors.New(text))
}

// Brief returns an error on one line of bounded length.
func Brief(err error) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), "\nhint:", "; hint:")), " "))
}
