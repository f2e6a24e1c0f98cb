package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/search"
)

// Target is a tool that a name was resolved to.
type Target struct {
	Server *backend.Server
	Tool   *catalog.Tool
}

// ErrUnknownTool marks a name that leads to no one tool on offer.
var ErrUnknownTool = errors.New("unknown tool")

type unknownTool struct{ error }

func (unknownTool) Is(target error) bool { return target == ErrUnknownTool }

func (u unknownTool) Unwrap() error { return u.error }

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
	if rest, ok := cutServer(lookup.Tool, server.Name); ok { // only its catalog can say whether that is a full name
		known := server.Catalog()
		if known == nil {
			if known, err = g.askServer(ctx, server, lookup); err != nil {
				return Target{}, err
			}
		}
		if known.Tool(lookup.Tool) == nil && known.Tool(rest) != nil {
			lookup.Tool = rest
		}
	}
	target, err := g.resolveOn(ctx, server, lookup)
	if errors.Is(err, ErrUnknownTool) && server.Catalog().Tool(lookup.Tool) == nil {
		if listed, ok := g.Index().listed(lookup.Tool); ok && listed.Server.Is(server) {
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
func (g *Gateway) resolveOn(ctx context.Context, server *backend.Server, lookup Lookup) (Target, error) {
	tool, err := server.Permitted(server.Catalog(), lookup.Tool)
	if tool == nil && err == nil {
		known, failed := g.askServer(ctx, server, lookup)
		if failed != nil {
			return Target{}, failed
		}
		return g.targetIn(known, server, lookup.Tool)
	} else if err != nil {
		return Target{}, unknownTool{err}
	}
	return Target{server, tool}, nil
}

func (g *Gateway) targetIn(known *catalog.Catalog, server *backend.Server, name string) (Target, error) {
	tool, err := server.Permitted(known, name)
	if err != nil {
		err = unknownTool{err}
	} else if tool == nil {
		err = g.noSuchTool(server, name)
	}
	return Target{server, tool}, err
}

func (g *Gateway) askServer(ctx context.Context, server *backend.Server, lookup Lookup) (*catalog.Catalog, error) {
	if lookup.ToCall {
		return server.Relist(ctx, lookup.Caller)
	}
	g.AwaitBriefly(ctx, lookup.Caller, []*backend.Server{server}, backend.NeedTools)
	return server.Catalog(), server.Absence()
}

func (g *Gateway) noSuchTool(server *backend.Server, name string) error {
	names := catalog.Names(server.Tools())
	advice := "its tools are " + phrase.Abridge(names, 40)
	if near := search.Nearest(name, names, 3); len(near) > 0 {
		advice = phrase.DidYouMean(near)
	} else if len(names) == 0 {
		advice = "it offers no tools"
	}
	if name == "" {
		return unknownTool{hint.Errorf("%s is a server, not a tool", server.Name).Hintf("%s", advice)}
	}
	return unknownTool{hint.Errorf("%s has no tool %q", server.Name, name).Hintf("%s", advice)}
}

// resolveAnywhere tries the caches first, and wakes as few servers as it can.
func (g *Gateway) resolveAnywhere(ctx context.Context, lookup Lookup) (Target, error) {
	servers, name := g.Servers(), lookup.Tool
	var named []*backend.Server // those that the name starts with
	for _, server := range servers {
		if _, ok := cutServer(name, server.Name); ok {
			named = append(named, server)
		}
	}
	matches := g.known(servers, named, name)
	if len(matches) == 0 && len(named) != 1 || len(named) == 0 && matches[0].Tool.Name == name {
		// All that could have the tool are listed side by side, so that one that hangs hides no other.
		candidates := named
		if named == nil {
			candidates = servers
		}
		g.AwaitBriefly(ctx, lookup.Caller, candidates, backend.NeedTools)
		matches = g.known(servers, named, name)
	}
	var failure error
	if len(matches) == 0 && named != nil {
		var target Target
		if target, failure = g.askNamed(ctx, named, lookup); failure == nil {
			return target, nil
		}
		// The name may yet be a bare or a hashed one, which only starts like a server's.
		if errors.Is(failure, ErrUnknownTool) {
			g.AwaitBriefly(ctx, lookup.Caller, servers, backend.NeedTools)
		}
		matches = g.known(servers, nil, name)
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		names := make([]string, len(matches))
		for i, match := range matches {
			names[i] = match.Server.Name + "/" + match.Tool.Name + " (" + g.Index().Entry(match).Name + ")"
		}
		return Target{}, unknownTool{hint.Errorf("%q is ambiguous", name).Hintf("use one of %s", phrase.Abridge(names, 20))}
	case failure != nil:
		return Target{}, failure
	}
	return Target{}, unknownTool{g.notFound(servers, name)}
}

// known reads a name by the catalogs at hand: as a full name, a listed one, a
// full one in another letter case, and a bare one. The first reading that fits counts.
func (g *Gateway) known(servers []*backend.Server, named []*backend.Server, name string) []Target {
	var exact, folded, bare []Target
	unlisted := false
	for _, server := range named {
		rest, _ := cutServer(name, server.Name)
		switch tool := server.Offered(rest); {
		case tool == nil:
			unlisted = unlisted || server.Catalog() == nil
		case strings.HasPrefix(name, server.Name):
			exact = append(exact, Target{server, tool})
		default:
			folded = append(folded, Target{server, tool})
		}
	}
	if exact != nil {
		return exact
	}
	if target, ok := g.Index().listed(name); ok {
		return []Target{target}
	}
	if folded != nil || unlisted {
		return folded
	}
	for _, server := range servers {
		if tool := server.Offered(name); tool != nil {
			bare = append(bare, Target{server, tool})
		}
	}
	return bare
}

// askNamed asks the servers themselves, the one with the longest name first.
func (g *Gateway) askNamed(ctx context.Context, named []*backend.Server, lookup Lookup) (Target, error) {
	slices.SortStableFunc(named, func(a, b *backend.Server) int { return len(b.Name) - len(a.Name) })
	var failure error
	for _, server := range named {
		own := lookup
		own.Tool, _ = cutServer(lookup.Tool, server.Name)
		target, err := g.resolveOn(ctx, server, own)
		if err == nil {
			return target, nil
		} else if failure == nil || errors.Is(failure, ErrUnknownTool) && !errors.Is(err, ErrUnknownTool) {
			failure = err
		}
	}
	return Target{}, failure
}

func (g *Gateway) notFound(servers []*backend.Server, name string) error {
	if err := g.RefuseWithheld(func(disabled string) bool { _, ok := cutServer(name, disabled); return ok }); err != nil {
		return err
	}
	var gaps []string
	for _, err := range g.Refused() {
		gaps = append(gaps, hint.Line(err))
	}
	for _, server := range servers {
		if server.Catalog().Tool(name) != nil { // so a limit withholds it
			_, err := server.Permitted(server.Catalog(), name)
			return cmp.Or(err, fmt.Errorf("%s has only just listed %q", server.Name, name))
		} else if err := server.Absence(); err != nil {
			gaps = append(gaps, hint.Line(err))
		} else if strings.EqualFold(server.Name, name) {
			return g.noSuchTool(server, "")
		}
	}
	text := fmt.Sprintf("there is no tool %q", name)
	if gaps != nil {
		text += "\nnot looked in: " + phrase.Abridge(gaps, 5)
	}
	advice := g.options.SearchHint
	if near := g.Index().Near(name, nil, 3); len(near) > 0 {
		advice = phrase.DidYouMean(Names(near))
	}
	return g.WithConfigError(hint.Wrap(errors.New(text), "%s", advice))
}
