package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result"
	"github.com/pith/pith/internal/tool/catalog"
)

// Wrapper puts each server behind a pair of tools, as mcp-compressor does.
type Wrapper struct {
	Passthrough
	Level Level
	// Prefixes holds, by server, what the names of its tools start with.
	Prefixes map[string]string
	Options  result.Options
}

// Handle implements mcpserver.Handler.
func (w *Wrapper) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	switch call.Method {
	case wire.CallTool:
		return toHost(ctx, w.Gateway, w, call)
	case wire.ListTools:
		if err := w.refresh(ctx, call.Caller); err != nil {
			return nil, err
		}
		return listResponse("tools", w.Tools()), nil
	}
	return w.Passthrough.Handle(ctx, call)
}

// Tools returns the listed tools for the catalogs known so far.
func (w *Wrapper) Tools() (all []rawjson.Value) {
	for _, server := range w.Gateway.Servers() {
		tools := w.ownTools(server)
		tools[0].description = w.catalog(server)
		all = append(all, listed(w.Prefixes[server.Name], tools[:]...)...)
	}
	if w.Gateway.Results.Store != nil {
		all = append(all, listed("pith_", retrieveTool(w.Gateway))...)
	}
	return all
}

// ownTools is the table of one server's tools, by their names without its prefix.
func (w *Wrapper) ownTools(server *backend.Server) [3]ownTool {
	const name = `"tool_name":{"type":"string"}`
	on := func(run func(context.Context, ownCall, *backend.Server) (gateway.Reply, error)) func(context.Context, ownCall) (gateway.Reply, error) {
		return func(ctx context.Context, call ownCall) (gateway.Reply, error) { return run(ctx, call, server) }
	}
	return [...]ownTool{
		{name: "get_tool_schema", properties: name, required: "tool_name", readOnly: true, run: on(w.schema)},
		{
			name: "invoke_tool", description: "Invoke a tool. quiet abridges the result.", required: "tool_name",
			properties: name + `,"tool_input":` + anyObject + `,"quiet":{"type":"boolean"}`, forwards: true, run: on(w.invoke),
		},
		{name: "list_tools", description: "List all tools.", readOnly: true, unlisted: w.Level != Max, run: on(w.list)},
	}
}

// catalog is the description of get_tool_schema. Hosts cut a long one, so what must survive that comes first.
func (w *Wrapper) catalog(server *backend.Server) string {
	if err := server.Absence(); err != nil {
		return "Get a tool's input schema. No tools are known yet: " + hint.Line(err)
	}
	text := phrase.Count(len(server.Tools()), "tool") + ". Get a tool's input schema before invoking it. An inexact tool_name or keywords return the nearest tools."
	if w.Level != Max {
		text += "\n\nAvailable tools are:\n" + w.Level.listing(server.Tools())
	}
	return text
}

// ownTool returns the wrapper's tool of a name, or nil. A name that is not listed goes to the server, if that has it.
func (w *Wrapper) ownTool(name string) *ownTool {
	if name == "pith_retrieve" && w.Gateway.Results.Store != nil {
		return new(retrieveTool(w.Gateway))
	}
	servers := w.Gateway.Servers()
	for _, server := range servers {
		rest, exact := strings.CutPrefix(name, w.Prefixes[server.Name])
		if !exact && len(servers) > 1 {
			continue
		}
		for _, tool := range w.ownTools(server) {
			if tool.name == rest && exact && !tool.unlisted || (tool.name == rest || tool.name == name && len(servers) == 1) && server.Catalog().Tool(name) == nil {
				return new(tool)
			}
		}
	}
	return nil
}

// Call implements Frontend.
func (w *Wrapper) Call(ctx context.Context, call wire.Call) (gateway.Reply, error) {
	if tool := w.ownTool(call.Params.Text("name")); tool != nil {
		return asResult(tool.call(ctx, call, argumentsOf(call), false))
	}
	return asResult(w.forward(ctx, direct(call), w.only(), w.Options))
}

func (w *Wrapper) invoke(ctx context.Context, call ownCall, server *backend.Server) (gateway.Reply, error) {
	request, err := invocation(call.Call, call.arguments, "tool_name", "tool_input", "quiet")
	if err != nil {
		return gateway.Reply{}, err
	}
	options := w.Options
	options.Quiet = isSet(call.arguments, "quiet")
	return w.forward(ctx, request, server, options)
}

func (w *Wrapper) forward(ctx context.Context, request gateway.Request, server *backend.Server, options result.Options) (gateway.Reply, error) {
	if server != nil {
		request.Server = server.Name
	}
	reply, err := w.Gateway.CallAndPresent(ctx, request, options)
	if errors.Is(err, gateway.ErrUnknownTool) && server != nil {
		err = w.nearest(server, request.Tool)
	}
	return noteUnsent(reply, request), err
}

func (w *Wrapper) list(ctx context.Context, call ownCall, server *backend.Server) (gateway.Reply, error) {
	err := w.Gateway.Ready(ctx, call.Caller, server)
	return replyOf(wire.TextResult(Medium.listing(server.Tools()))), err
}

func (w *Wrapper) schema(ctx context.Context, call ownCall, server *backend.Server) (gateway.Reply, error) {
	if err := w.Gateway.Ready(ctx, call.Caller, server); err != nil {
		return gateway.Reply{}, err
	}
	name := call.arguments.Text("tool_name")
	if name == "" {
		return gateway.Reply{}, hint.Errorf(`"tool_name" is missing`).Hintf("the tools are %s", allNames(server))
	}
	target, err := w.Gateway.Resolve(ctx, gateway.Lookup{Server: server.Name, Tool: name, Caller: call.Caller, ToCall: true})
	if errors.Is(err, gateway.ErrUnknownTool) {
		return gateway.Reply{}, w.nearest(server, name)
	} else if err != nil {
		return gateway.Reply{}, err
	}
	return replyOf(wire.TextResult(Describe(target.Tool))), nil
}

// nearest answers an inexact name with the tools closest in spelling, then in meaning.
func (w *Wrapper) nearest(server *backend.Server, name string) error {
	const most = 5
	var near []*catalog.Tool
	for _, hit := range w.Gateway.Index().Suggest(name, server, most) {
		near = append(near, hit.Tool)
	}
	text := fmt.Sprintf("There is no tool %q.", name)
	if len(near) > 0 {
		text += " The nearest are:\n" + Medium.listing(near)
	}
	return fmt.Errorf("%s\n\nAll tools: %s", text, allNames(server))
}

func allNames(server *backend.Server) string {
	return phrase.Abridge(slices.Sorted(slices.Values(catalog.Names(server.Tools()))), 200)
}
