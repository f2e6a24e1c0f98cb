package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

// Wrapper puts each server behind a pair of tools, as mcp-compressor does.
type Wrapper struct {
	Backends
	Level Level
	// Prefixes holds, by server, what the names of its tools start with.
	Prefixes map[string]string
	View     gateway.View
	// Retrieval adds the tool that reads originals.
	Retrieval bool
}

const (
	schemaTool = "get_tool_schema"
	invokeTool = "invoke_tool"
	listTool   = "list_tools"
)

// Handle implements mcpserver.Handler.
func (w *Wrapper) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	switch call.Method {
	case wire.CallTool:
		return asResult(w.call(ctx, call))
	case wire.ListTools:
		if err := w.refresh(ctx, call.Caller); err != nil {
			return nil, err
		}
		return listResponse("tools", w.Tools()), nil
	}
	return w.Backends.Handle(ctx, call)
}

// Tools returns the listed tools for the catalogs known so far.
func (w *Wrapper) Tools() []rawjson.Value {
	var listed []rawjson.Value
	for _, server := range w.Gateway.Servers() {
		for _, tool := range w.toolsFor(server) {
			listed = append(listed, tool.json())
		}
	}
	if w.Retrieval {
		listed = append(listed, retrieveTool("pith").json())
	}
	return listed
}

func (w *Wrapper) toolsFor(server *gateway.Server) []ownTool {
	prefix, offered := w.Prefixes[server.Name], server.Tools()
	// Hosts cut a long description, so what must survive that comes first.
	description := phrase.Count(len(offered), "tool") + ". Get a tool's input schema before invoking it. An inexact tool_name or keywords return the nearest tools."
	if err := server.Absence(); err != nil {
		description = "Get a tool's input schema. No tools are known yet: " + hint.Line(err)
	} else if w.Level != Max {
		description += "\n\nAvailable tools are:\n" + w.Level.listing(offered)
	}
	const name = `"tool_name":{"type":"string"}`
	tools := []ownTool{
		{name: prefix + schemaTool, description: description, properties: name, required: "tool_name", readOnly: true},
		{
			name: prefix + invokeTool, description: "Invoke a tool. quiet abridges the result.", required: "tool_name",
			properties: name + `,"tool_input":` + anyObject + `,"quiet":{"type":"boolean"}`,
		},
	}
	if w.Level == Max {
		tools = append(tools, ownTool{name: prefix + listTool, description: "List all tools.", readOnly: true})
	}
	return tools
}

// route returns which of the wrapper's own tools a name is, if any, and for which server.
func (w *Wrapper) route(name string) (tool string, server *gateway.Server) {
	servers := w.Gateway.Servers()
	for _, tool := range []string{invokeTool, schemaTool, listTool} {
		prefix, ok := strings.CutSuffix(name, tool)
		if !ok {
			continue
		}
		for _, server := range servers {
			// A name that is not listed goes to the backend, if that has it.
			exact := w.Prefixes[server.Name] == prefix
			if exact && (tool != listTool || w.Level == Max) || (exact || prefix == "" && len(servers) == 1) && server.Catalog().Tool(name) == nil {
				return tool, server
			}
		}
	}
	return "", nil
}

func (w *Wrapper) call(ctx context.Context, call wire.Call) (*wire.Message, error) {
	name := call.Params.Text("name")
	tool, server := w.route(name)
	request := direct(call)
	switch {
	case w.Retrieval && name == "pith_retrieve":
		wire.Yield(ctx)
		return retrieve(ctx, w.Gateway, argumentsOf(call))
	case tool == listTool || tool == schemaTool:
		wire.Yield(ctx)
		return w.explain(ctx, call, tool, server)
	case tool == invokeTool:
		arguments := argumentsOf(call)
		var err error
		if request, err = invocation(call, arguments, "tool_name", "tool_input", "quiet"); err != nil {
			return nil, err
		}
		request.View.Quiet = isSet(arguments, "quiet")
	default:
		server = w.only()
	}
	if server != nil {
		request.Server = server.Name
	}
	request.View.Mode, request.View.Toon = w.View.Mode, w.View.Toon
	response, err := w.Gateway.Call(ctx, request)
	if errors.Is(err, gateway.ErrUnknownTool) && server != nil {
		err = w.nearest(server, request.Tool)
	}
	return response, err
}

func (w *Wrapper) explain(ctx context.Context, call wire.Call, tool string, server *gateway.Server) (*wire.Message, error) {
	if err := w.Gateway.Ready(ctx, call.Caller, server); err != nil {
		return nil, err
	}
	if tool == listTool {
		return textResponse(Medium.listing(server.Tools())), nil
	}
	name := argumentsOf(call).Text("tool_name")
	if name == "" {
		return nil, hint.Errorf("\"tool_name\" is missing").Hintf("the tools are %s", allNames(server))
	}
	target, err := w.Gateway.Resolve(ctx, gateway.Lookup{Server: server.Name, Tool: name, Caller: call.Caller, ToCall: true})
	if errors.Is(err, gateway.ErrUnknownTool) {
		return nil, w.nearest(server, name)
	} else if err != nil {
		return nil, err
	}
	return textResponse(Describe(target.Tool)), nil
}

// nearest answers an inexact name with the tools closest in spelling, then in meaning.
func (w *Wrapper) nearest(server *gateway.Server, name string) error {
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

func allNames(server *gateway.Server) string {
	var names []string
	for _, tool := range server.Tools() {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return phrase.Abridge(names, 200)
}
