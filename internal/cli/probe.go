package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/tool/catalog"
)

type probeResult struct {
	Server config.Server
	Tools  int
	Tokens int // of its own listing, exactly
	// Unmatched are the patterns of its includeTools and excludeTools that fit no tool.
	Unmatched []string
	Err       error
}

// probe connects to each server, a few at a time, caches its catalog and stops
// it. The results are in the order of servers, whose names may repeat.
func (a *cli) probe(ctx context.Context, servers []config.Server) []probeResult {
	results := make([]probeResult, len(servers))
	g, err := a.openShellOn(&config.Config{Settings: config.Defaults()}, shell{servers: append([]config.Server{}, servers...)})
	var started []*backend.Server
	if err == nil {
		defer g.Close()
		started = g.Servers()
		g.Await(ctx, a.listingCaller(), started, backend.NeedFresh)
	}
	for i, server := range servers {
		results[i] = probeResult{Server: server, Err: cmp.Or(err, errors.New("it is disabled"))}
		if err == nil && !server.Disabled {
			results[i].Tools, results[i].Tokens, results[i].Err = len(started[0].Tools()), frontend.DirectTokens(started[0].Tools()), started[0].Fault()
			results[i].Unmatched = unmatched(started[0].Server, started[0].Catalog())
			started = started[1:]
		}
	}
	return results
}

// unmatched returns the patterns of a server's tool lists that fit none of its known tools.
func unmatched(server config.Server, known *catalog.Catalog) []string {
	if known == nil {
		return nil
	}
	names := make([]string, len(known.Tools))
	for i, tool := range known.Tools {
		names[i] = tool.Name
	}
	return server.Unmatched(names)
}

// gatewayTokens returns what the listing and instructions of pith serve cost, by the cached catalogs.
func gatewayTokens(servers []config.Server, settings config.Settings) int {
	g := app.Open(app.Options{Options: backend.Options{Config: &config.Config{Servers: slices.Clone(servers), Settings: settings}, Home: config.Home()}})
	defer g.Close()
	return g.Frontend("").Tokens()
}
