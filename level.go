package pith

import (
	"cmp"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/gateway"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
)

// Level chooses the tools that a model sees. Every level lists pith_retrieve.
type Level string

// The levels. From low to max, each server stands behind NAME_get_tool_schema
// and NAME_invoke_tool, and the first one's description lists its tools.
const (
	LevelCompact Level = "compact" // pith_search, pith_call and a few more, however many servers there are
	LevelFull    Level = "full"    // those, and every server's tools with simplified schemas
	LevelLow     Level = "low"     // names, parameters and descriptions
	LevelMedium  Level = "medium"  // names, parameters and first sentences
	LevelHigh    Level = "high"    // names and parameters
	LevelMax     Level = "max"     // no list; NAME_list_tools gives it
)

// open returns the gateway, and the surface that the level puts before it.
func (l Level) open(options gateway.Options, identity wire.Implementation) (*gateway.Gateway, mcpserver.Handler, error) {
	switch l = cmp.Or(l, Level(options.Config.Settings.Exposure)); l {
	case LevelCompact, LevelFull:
		options.SearchHint = "find it with pith_search"
		g := gateway.New(options)
		return g, &frontend.Hub{Gateway: g, Identity: identity, Exposure: frontend.Exposure(l)}, nil
	case LevelLow, LevelMedium, LevelHigh, LevelMax:
		prefixes, owners := map[string]string{}, map[string]string{}
		for _, server := range options.Config.Servers {
			prefix := frontend.Prefix(server.Name)
			if other, taken := owners[prefix]; taken {
				return nil, nil, hint.Errorf("the servers %q and %q would both have tools named %s…", other, server.Name, prefix).Hintf("rename one")
			}
			prefixes[server.Name], owners[prefix] = prefix, server.Name
		}
		options.Describe = frontend.Describe
		g := gateway.New(options)
		return g, &frontend.Wrapper{Backends: frontend.Backends{Gateway: g, Identity: identity}, Level: frontend.Level(l), Prefixes: prefixes, Retrieval: true}, nil
	}
	return nil, nil, hint.Errorf("%q is no level", l).Hintf("use compact, full, low, medium, high or max")
}
