package frontend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/frontend/toolindex"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
)

// Exposure says what the gateway lists beside its own tools.
type Exposure string

// The exposures. A server's listTools adds to any of them.
const (
	Auto    Exposure = "auto"    // an index of the tools, in the descriptions of the two that call them
	Compact Exposure = "compact" // nothing
	Full    Exposure = "full"    // all tools, with simplified schemas
	AsSent  Exposure = "as-sent" // all tools, with their own schemas
)

// listing is the part of tools/list that never changes during a connection.
type listing struct {
	tools []rawjson.Value
	index toolindex.Index
}

func (f *Gateway) listsAll() bool { return f.Exposure == Full || f.Exposure == AsSent }

// lists reports whether a server's tool is listed under its own name.
func (f *Gateway) lists(server *backend.Server, tool *catalog.Tool) bool {
	return f.listsAll() || server.Lists(tool.Name)
}

// indexes reports whether a caller gets the index. An agent that defers schemas would
// pay for it on every turn without need, and one that cuts descriptions would lose its end.
func (f *Gateway) indexes(caller wire.Caller) bool {
	agent := f.AgentOf(caller)
	return f.Exposure == Auto && !agent.Defers && agent.DescriptionCap == 0
}

// Greet implements mcpserver.Handler. It waits for no server.
func (f *Gateway) Greet(_ context.Context, caller wire.Caller) (mcpserver.Greeting, error) {
	f.FillSoon(caller)
	return mcpserver.Greeting{Capabilities: mergedCapabilities(f.listsAll()), Instructions: f.Instructions(caller)}, nil
}

// Instructions tells the model what is there and how to reach it.
func (f *Gateway) Instructions(caller wire.Caller) string {
	program, text := f.Identity.Name, "No servers are configured yet; the user can add one with: pith add NAME -- COMMAND."
	if f.Config().Agents[f.AgentOf(caller).ID].Mode.KeepsServers() {
		text = "Your MCP servers are connected directly."
	}
	if servers := f.Servers(); len(servers) > 0 {
		namesBudget := 200 // tokens
		if f.indexes(caller) {
			namesBudget = 40
		}
		names, shown, cost := make([]string, len(servers)), 0, 0
		for i, server := range servers {
			names[i] = server.Name
			if cost <= namesBudget {
				if cost += tokens.EstimateString(server.Name) + 1; cost <= namesBudget {
					shown++
				}
			}
		}
		text = "Gateway to these servers: " + phrase.Abridge(names, shown) + "."
		if f.indexes(caller) {
			text += fmt.Sprintf(" %[1]s_call and %[1]s_call_readonly list their tools: call one straight away.", program)
		} else if !f.listsAll() {
			text += fmt.Sprintf(" Their tools are withheld from the list but work: find one with %[1]s_search, then run it with %[1]s_call.", program)
		}
	}
	if f.Config().Settings.Footer {
		text += fmt.Sprintf(" You may close a turn that used them with the line from %s_usage.", program)
	}
	return text
}

// list answers tools/list. It waits, briefly, only where the answer needs a catalog that is not cached.
func (f *Gateway) list(ctx context.Context, caller wire.Caller) []rawjson.Value {
	if f.listsAll() {
		f.AwaitBriefly(ctx, caller, f.Servers(), backend.NeedTools)
	}
	if f.listing.Load() == nil {
		f.FillSoon(caller)
		sources := f.sources(caller)
		if slices.ContainsFunc(sources, func(source source) bool { return source.digest == "" }) {
			f.AwaitBriefly(ctx, caller, f.Servers(), backend.NeedTools)
			sources = f.sources(caller)
		}
		if built := f.newListing(caller, sources); ctx.Err() == nil {
			f.listing.CompareAndSwap(nil, &built)
		}
	}
	return f.Tools(caller)
}

// Tools returns the listed tools for the catalogs known so far, or as the host was sent them.
func (f *Gateway) Tools(caller wire.Caller) []rawjson.Value {
	fixed := f.listing.Load()
	if fixed == nil {
		fixed = new(f.newListing(caller, f.sources(caller)))
	}
	if f.listsAll() {
		return slices.Concat(fixed.tools, f.serversTools())
	}
	return fixed.tools
}

// serversTools returns those that are listed under their own names.
func (f *Gateway) serversTools() (tools []rawjson.Value) {
	for _, entry := range f.Index().Entries {
		if !f.lists(entry.Server, entry.Tool) {
			continue
		}
		tool := entry.Tool.Listed().With("name", rawjson.Quote(entry.Name))
		if f.Exposure != AsSent {
			tool = tool.With("inputSchema", schema.Simplify(tool.Get("inputSchema")))
		}
		tools = append(tools, tool.JSON())
	}
	return tools
}

func (f *Gateway) newListing(caller wire.Caller, sources []source) listing {
	var named []rawjson.Value
	if !f.listsAll() && slices.ContainsFunc(sources, func(source source) bool { return source.ListTools != nil }) {
		named = f.serversTools()
	}
	built := listing{tools: append(f.ownListed(caller, toolindex.Index{}), named...)}
	if f.indexes(caller) && len(sources) > 0 {
		const envelope = 40 // tokens of the result around the list
		spent := tokens.Estimate(rawjson.Array(built.tools...)) + tokens.EstimateString(f.Instructions(caller))
		built.index = f.cachedIndex(sources, f.Config().Settings.Listing-spent*105/100-envelope)
		built.tools = append(f.ownListed(caller, built.index), named...)
	}
	return built
}

// ownListed returns the entries of pith's own tools.
func (f *Gateway) ownListed(caller wire.Caller, index toolindex.Index) (entries []rawjson.Value) {
	alwaysLoad, hasServers := f.AgentOf(caller).AlwaysLoad, len(f.Servers()) > 0
	for _, tool := range f.ownTools() {
		if !f.offers(tool, caller) {
			continue
		}
		if tool.name == "call" && hasServers {
			tool.description += ` store keeps it unread, under a handle. Any argument may be {"$from":HANDLE,"jq":FILTER}: move data so, never retype it.`
		}
		if strings.HasPrefix(tool.name, "call") && hasServers {
			tool.properties += `,"store":{"type":"boolean"}`
		}
		tool.description += map[string]string{"call": index.Writes, "call_readonly": index.Reads}[tool.name]
		for _, entry := range listed(f.Identity.Name+"_", tool) {
			// A view from the hook names the retrieve tool, even where the gateway has no server.
			if alwaysLoad != "" && (tool.needed && hasServers || tool.name == "retrieve") {
				entry = rawjson.AsObject(entry).With("_meta", rawjson.Object{{Name: alwaysLoad, Value: rawjson.Value("true")}}.JSON()).JSON()
			}
			entries = append(entries, entry)
		}
	}
	return entries
}
