package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/skills"
	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
)

// Exposure says which tools the gateway lists beside its own.
type Exposure string

// The exposures.
const (
	Compact Exposure = "compact" // none
	Full    Exposure = "full"    // all, with simplified schemas
	AsSent  Exposure = "as-sent" // all, with their own schemas
)

// Gateway is one connection to pith serve: a few tools in front of all servers.
type Gateway struct {
	*gateway.Gateway
	// Identity's name is also what pith's own tools start with.
	Identity wire.Implementation
	Exposure Exposure
	// Skills, if set, opens the catalog of skills.
	Skills func() (*skills.Catalog, error)
	// Rules, if set, returns those of a caller's agent, or nil.
	Rules func(wire.Caller) *hosts.Watch

	build sync.Once
	own   []ownTool
}

// namesBudget is how many tokens of the instructions may go to server names.
const namesBudget = 200

// Greet implements mcpserver.Handler. It waits for no server.
func (f *Gateway) Greet(_ context.Context, caller wire.Caller) (mcpserver.Greeting, error) {
	f.FillSoon(caller)
	return mcpserver.Greeting{Identity: f.Identity, Capabilities: mergedCapabilities(f.Exposure != Compact), Instructions: f.Instructions()}, nil
}

// Instructions tells the model what is there and how to reach it.
func (f *Gateway) Instructions() string {
	program, text := f.Identity.Name, "No servers are configured yet; the user can add one with: pith add NAME -- COMMAND."
	if servers := f.Servers(); len(servers) > 0 {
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
		if f.Exposure == Compact {
			text += fmt.Sprintf(" Their tools are withheld from the list but work: find one with %[1]s_search, then run it with %[1]s_call.", program)
		}
	}
	if f.Config().Settings.Footer {
		text += fmt.Sprintf(" You may close a turn that used them with the line from %s_usage.", program)
	}
	return text
}

// ownTools is the table of the gateway's tools, by their names without the program's.
func (f *Gateway) ownTools() []ownTool {
	const text = `{"type":"string"}`
	const call = `"tool":` + text + `,"arguments":` + anyObject + `,` + filterProperties + `,"raw":{"type":"boolean"}`
	f.build.Do(func() {
		f.own = []ownTool{{
			name: "search", description: "Find a tool or skill by keywords. Gives the best match's signature, ready to call.",
			properties: `"query":` + text + `,"server":` + text + `,"limit":{"type":"integer"}`, required: "query", readOnly: true, run: f.lookUp(f.search),
		}, {
			name: "manifest", description: "List tool names.", properties: `"server":` + text, readOnly: true, run: f.lookUp(f.manifest),
		}, {
			name: "inspect", description: "Show a tool's signature or a skill's text.",
			properties: `"tool":` + text + `,"server":` + text, required: "tool", readOnly: true, run: f.lookUp(f.inspect),
		}, {
			name: "call", description: "Call a tool. jq or grep filters the result; raw skips shortening.", properties: call, required: "tool", forwards: true, run: f.forward,
		}, {
			name: "call_readonly", description: "Call a tool marked read-only. Prefer it for reads.", properties: call, required: "tool", readOnly: true, forwards: true, run: f.forward,
		},
			retrieveTool(f.Gateway),
			{name: "usage", description: "Tokens saved, in one line.", readOnly: true, run: f.lookUp(f.usage)},
			{name: "servers", unlisted: true, readOnly: true, run: f.lookUp(f.serverStatus)},
			{name: "health", unlisted: true, readOnly: true, run: f.lookUp(f.health)},
			{name: "skills", unlisted: true, readOnly: true, run: f.lookUp(f.listSkills)},
			{name: "resolve_skills", properties: `"task":` + text + `,"k":{"type":"integer"}`, required: "task", unlisted: true, readOnly: true, run: f.lookUp(f.resolveSkills)},
		}
	})
	return f.own
}

// ownTool returns the tool that a name stands for, under either program's prefix, or nil.
func (f *Gateway) ownTool(name string) *ownTool {
	if prefix, name, _ := strings.Cut(name, "_"); prefix == "pith" || prefix == "mcptoon" {
		if at := slices.IndexFunc(f.ownTools(), func(tool ownTool) bool { return tool.name == name }); at >= 0 {
			return &f.own[at]
		}
	}
	return nil
}

// IsOwnName reports whether name is reserved for one of pith's own tools.
func IsOwnName(name string) bool { return new(Gateway).ownTool(name) != nil }

// Tools returns the listed tools for the catalogs known so far.
func (f *Gateway) Tools() []rawjson.Value {
	tools := listed(f.Identity.Name+"_", f.ownTools()...)
	if f.Exposure == Compact {
		return tools
	}
	for _, entry := range f.Index().Entries {
		tool := entry.Tool.Listed().With("name", rawjson.Quote(entry.Name))
		if f.Exposure == Full {
			tool = tool.With("inputSchema", schema.Simplify(tool.Get("inputSchema")))
		}
		tools = append(tools, tool.JSON())
	}
	return tools
}

// Handle implements mcpserver.Handler.
func (f *Gateway) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	switch call.Method {
	case wire.ListTools:
		if f.Exposure == Compact {
			f.FillSoon(call.Caller)
		} else {
			f.AwaitBriefly(ctx, call.Caller, f.Servers(), backend.NeedTools)
		}
		return listResponse("tools", f.Tools()), nil
	case wire.CallTool:
		return toHost(ctx, f.Gateway, f, call)
	}
	return merged(ctx, f.Gateway, call)
}

// Call implements Frontend.
func (f *Gateway) Call(ctx context.Context, call wire.Call) (gateway.Reply, error) {
	if tool := f.ownTool(call.Params.Text("name")); tool != nil {
		return asResult(tool.call(ctx, call, argumentsOf(call), false))
	}
	request := direct(call)
	request.Unseen = func(target gateway.Target) bool {
		return !f.lists(target.Server, target.Tool) || f.Index().Entry(target).Name != request.Tool
	}
	if f.Exposure != Compact { // a client mirrors only what it has seen listed
		request.Mirrored = call.Header
	}
	reply, err := f.CallAndPresent(ctx, request, f.presentation(call.Caller))
	if errors.Is(err, gateway.ErrUnknownTool) {
		return reply, wire.Errorf(wire.CodeInvalidParams, "%s", hint.Text(err))
	}
	return asResult(reply, err)
}

// forward runs the tool that a call names. It is held to reads if the call's own tool is marked so.
func (f *Gateway) forward(ctx context.Context, call ownCall) (gateway.Reply, error) {
	arguments, keys := call.arguments, []string{"tool", "arguments", "jq", "raw"}
	if !arguments.Has("tool") && arguments.Has("name") {
		keys[0] = "name" // mcptoon's
	}
	request, err := invocation(call.Call, arguments, keys...)
	if err != nil {
		return gateway.Reply{}, err
	}
	request.ReadOnly, request.Unseen = call.tool.readOnly, func(gateway.Target) bool { return true }
	if tool := f.ownTool(request.Tool); tool != nil && tool.forwards {
		return gateway.Reply{}, hint.Errorf("%s cannot call %s", call.Params.Text("name"), request.Tool).Hintf("give the name of a server's tool")
	} else if tool != nil { // a host sends only listed names, so the unlisted come this way
		beside := arguments.Without(keys[0], "arguments", "raw")
		return tool.call(ctx, call.Call, append(objectIn(request.Arguments.Value), beside...), request.ReadOnly)
	}
	if f.namesServer(ctx, arguments, request) {
		request.Server, request.Arguments.Flattened = arguments.Text("server"), request.Arguments.Flattened.Without("server")
	}
	options := f.presentation(call.Caller)
	if err := f.takeFilters(ctx, arguments, &request, &options); err != nil {
		return gateway.Reply{}, f.Refuse(request, err)
	}
	if isSet(arguments, "raw") {
		options.Mode = shrink.Off
	}
	reply, err := f.CallAndPresent(ctx, request, options)
	if errors.Is(err, gateway.ErrUnknownTool) {
		known, _ := f.skills(call.Caller)
		if skill, notSkill := known.Find(request.Tool); notSkill == nil {
			err = hint.Errorf("%s is a skill, not a tool", skill.Name).Hintf("read it with %s_inspect", f.Identity.Name)
		}
	}
	return noteUnsent(reply, request), err
}

// namesServer tells a "server" that says whose tool is meant, as it does for
// the other tools of the gateway, from a flattened argument of that name.
func (f *Gateway) namesServer(ctx context.Context, arguments rawjson.Object, request gateway.Request) bool {
	name := arguments.Text("server")
	if name == "" || arguments.Has("arguments") {
		return name != ""
	}
	if target, err := f.Resolve(ctx, gateway.Lookup{Tool: request.Tool, Caller: request.Caller}); err == nil && slices.Contains(target.Tool.Schema().Names(), "server") {
		return false
	}
	_, notOffered := f.Server(name)
	_, notConfigured := f.Config().Server(name)
	return notOffered == nil || notConfigured == nil
}

// presentation leaves results as they came for an agent that reads them in code.
func (f *Gateway) presentation(caller wire.Caller) (options result.Options) {
	if f.AgentOf(caller).Scripts {
		options.Mode = shrink.Off
	}
	return options
}

// lists reports whether a server's tool is listed under its own name.
func (f *Gateway) lists(server *backend.Server, tool *catalog.Tool) bool {
	return f.Exposure == Full || f.Exposure == AsSent || server.Lists(tool.Name)
}
