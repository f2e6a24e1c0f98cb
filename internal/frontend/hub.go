package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/skills"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
)

// Exposure says which tools the hub lists beside its own.
type Exposure string

// The exposures.
const (
	Compact Exposure = "compact" // none
	Full    Exposure = "full"    // all, with simplified schemas
	AsSent  Exposure = "as-sent" // all, with their own schemas
)

// Hub is one connection to pith serve: a few tools in front of all servers.
type Hub struct {
	Gateway *gateway.Gateway
	// Identity's name is also what the hub's tools start with.
	Identity wire.Implementation
	Exposure Exposure
	// Skills, if set, opens the catalog of skills.
	Skills func() (*skills.Catalog, error)
}

// namesBudget is how many tokens of the instructions may go to server names.
const namesBudget = 200

// Greet implements mcpserver.Handler. It waits for no server.
func (h *Hub) Greet(_ context.Context, caller wire.Caller) (mcpserver.Greeting, error) {
	h.Gateway.FillSoon(caller)
	return mcpserver.Greeting{Identity: h.Identity, Capabilities: mergedCapabilities(h.Exposure != Compact), Instructions: h.Instructions()}, nil
}

// Instructions tells the model what is there and how to reach it.
func (h *Hub) Instructions() string {
	program, text := h.Identity.Name, "No servers are configured yet; the user can add one with: pith add NAME -- COMMAND."
	if servers := h.Gateway.Servers(); len(servers) > 0 {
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
		if h.Exposure == Compact {
			text += fmt.Sprintf(" Their tools are withheld from the list but work: find one with %[1]s_search, then run it with %[1]s_call.", program)
		}
	}
	if h.Gateway.Config().Settings.Footer {
		text += fmt.Sprintf(" You may close a turn that used them with the line from %s_usage.", program)
	}
	return text
}

// ownTools returns the listed ones of the hub's tools, by their names without the program's.
func ownTools() []ownTool {
	const text = `{"type":"string"}`
	const call = `"tool":` + text + `,"arguments":` + anyObject + `,"jq":` + text + `,"raw":{"type":"boolean"}`
	retrieve := retrieveTool("")
	retrieve.name = "retrieve"
	return []ownTool{
		{"search", "Find a tool or skill by keywords. Gives the best match's signature, ready to call.", `"query":` + text + `,"server":` + text + `,"limit":{"type":"integer"}`, "query", true},
		{"manifest", "List tool names.", `"server":` + text, "", true},
		{"inspect", "Show a tool's signature or a skill's text.", `"tool":` + text + `,"server":` + text, "tool", true},
		{"call", "Call a tool. jq filters a JSON result; raw skips shortening.", call, "tool", false},
		{"call_readonly", "Call a tool marked read-only. Prefer it for reads.", call, "tool", true},
		retrieve,
		{"usage", "Tokens saved, in one line.", "", "", true},
	}
}

// Tools returns the listed tools for the catalogs known so far.
func (h *Hub) Tools() []rawjson.Value {
	var listed []rawjson.Value
	for _, tool := range ownTools() {
		tool.name = h.Identity.Name + "_" + tool.name
		listed = append(listed, tool.json())
	}
	if h.Exposure == Compact {
		return listed
	}
	for _, entry := range h.Gateway.Index().Entries {
		// A result that may be shrunk could not keep the promise of an output schema.
		tool := entry.Tool.Members.With("name", rawjson.Quote(entry.Name)).Without("outputSchema", "execution")
		input := ListedSchema(entry.Tool)
		if h.Exposure == Full {
			input = schema.Simplify(input)
		}
		listed = append(listed, tool.With("inputSchema", input).JSON())
	}
	return listed
}

// ListedSchema returns a tool's input schema as it was sent, unless it is not
// an object's: for that, a strict client would refuse the whole list.
func ListedSchema(tool *catalog.Tool) rawjson.Value {
	if rawjson.AsObject(tool.InputSchema()).Text("type") != "object" {
		return schema.Simplify(tool.InputSchema())
	}
	return tool.InputSchema()
}

// Handle implements mcpserver.Handler.
func (h *Hub) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	switch call.Method {
	case wire.ListTools:
		if h.Exposure == Compact {
			h.Gateway.FillSoon(call.Caller)
		} else {
			h.Gateway.AwaitBriefly(ctx, call.Caller, h.Gateway.Servers(), gateway.NeedTools)
		}
		return listResponse("tools", h.Tools()), nil
	case wire.CallTool:
		if name := call.Params.Text("name"); gateway.IsOwnName(name) {
			return asResult(h.callOwn(ctx, call, name, argumentsOf(call)))
		}
		request := direct(call)
		if h.Exposure != Compact { // a client mirrors only what it has seen listed
			request.Mirrored = call.Header
		}
		response, err := h.Gateway.Call(ctx, request)
		if errors.Is(err, gateway.ErrUnknownTool) {
			return nil, wire.Errorf(wire.CodeInvalidParams, "%s", hint.Text(err))
		}
		return asResult(response, err)
	}
	return merged(ctx, h.Gateway, call)
}

func (h *Hub) callOwn(ctx context.Context, call wire.Call, name string, arguments rawjson.Object) (*wire.Message, error) {
	_, tool, _ := strings.Cut(name, "_")
	if tool != "call" && tool != "call_readonly" {
		wire.Yield(ctx)
		return h.lookUp(ctx, call.Caller, tool, arguments)
	}
	own := []string{"tool", "arguments", "jq", "raw"}
	if !arguments.Has("tool") && arguments.Has("name") {
		own[0] = "name" // mcptoon's
	}
	request, err := invocation(call, arguments, own...)
	if err != nil {
		return nil, err
	}
	if gateway.IsOwnName(request.Tool) { // a host sends only listed names, so the unlisted come this way
		if strings.Contains(request.Tool, "_call") {
			return nil, hint.Errorf("%s cannot call %s", name, request.Tool).Hintf("give the name of a server's tool")
		}
		return h.callOwn(ctx, call, request.Tool, append(objectIn(request.Arguments.Value), request.Arguments.Flattened...))
	}
	if h.namesServer(ctx, arguments, request) {
		request.Server, request.Arguments.Flattened = arguments.Text("server"), request.Arguments.Flattened.Without("server")
	}
	request.ReadOnly, request.View.JQ = tool == "call_readonly", arguments.Text("jq")
	if isSet(arguments, "raw") {
		request.View.Mode = shrink.Off
	}
	response, err := h.Gateway.Call(ctx, request)
	if errors.Is(err, gateway.ErrUnknownTool) {
		known, _ := h.skills()
		if skill, notSkill := known.Find(request.Tool); notSkill == nil {
			return nil, hint.Errorf("%s is a skill, not a tool", skill.Name).Hintf("read it with %s_inspect", h.Identity.Name)
		}
	}
	return response, err
}

// namesServer tells a "server" that says whose tool is meant, as it does for
// the other tools of the hub, from a flattened argument of that name.
func (h *Hub) namesServer(ctx context.Context, arguments rawjson.Object, request gateway.Request) bool {
	name := arguments.Text("server")
	if name == "" || arguments.Has("arguments") {
		return name != ""
	}
	if target, err := h.Gateway.Resolve(ctx, gateway.Lookup{Tool: request.Tool, Caller: request.Caller}); err == nil && slices.Contains(target.Tool.Schema().Names(), "server") {
		return false
	}
	_, notOffered := h.Gateway.Server(name)
	_, notConfigured := h.Gateway.Config().Server(name)
	return notOffered == nil || notConfigured == nil
}
