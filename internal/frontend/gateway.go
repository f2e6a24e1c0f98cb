package frontend

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/skills"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result"
	"github.com/pith/pith/internal/result/shrink"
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

	// Notes allows lines of pith's own beside a result, which only a model should get.
	Notes bool

	listing    atomic.Pointer[listing] // once the host has been sent it
	instructed sync.Map                // the names of the servers whose instructions it has been given
	offered    sync.Map                // by name, whether a tool that may be withheld is in the list
	build      sync.Once
	own        []ownTool
}

// ownTools is the table of the gateway's tools, by their names without the program's.
func (f *Gateway) ownTools() []ownTool {
	const text = `{"type":"string"}`
	const call = `"tool":` + text + `,"arguments":` + anyObject + `,` + filterProperties + `,"raw":{"type":"boolean"}`
	f.build.Do(func() {
		f.own = []ownTool{{
			name: "search", description: "Find a tool or skill by keywords. The first hits are ready to call.",
			properties: `"query":` + text + `,"server":` + text + `,"limit":{"type":"integer"}`, required: "query", readOnly: true, needed: true, run: f.lookUp(f.search),
		}, {
			name: "manifest", description: "List tool names.", properties: `"server":` + text, readOnly: true, run: f.lookUp(f.manifest),
		}, {
			name: "inspect", description: "Show the signatures of tools, or a skill's text.",
			properties: `"tools":{"type":"array","items":` + text + `},"tool":` + text + `,"server":` + text, readOnly: true, run: f.lookUp(f.inspect),
		}, {
			name: "call", description: "Call a tool. jq or grep filters the result; raw skips shortening.", properties: call, required: "tool", forwards: true, needed: true, run: f.forward,
		}, {
			name: "call_readonly", description: "Call a tool marked read-only. Prefer it for reads.", properties: call, required: "tool", readOnly: true, forwards: true, needed: true, run: f.forward,
		},
			retrieveTool(f.Gateway), f.runTool(false), f.runTool(true),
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

// Handle implements mcpserver.Handler.
func (f *Gateway) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	switch call.Method {
	case wire.ListTools:
		return listResponse("tools", f.list(ctx, call.Caller)), nil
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
	if f.listsAll() { // a client mirrors only what it has seen listed
		request.Mirrored = call.Header
	}
	reply, err := f.CallAndPresent(ctx, request, f.presentation(call.Caller))
	if err == nil && f.lists(reply.Target.Server, reply.Target.Tool) { // a name that no list has comes from a program
		reply = f.withNotes(reply, request)
	} else if errors.Is(err, gateway.ErrUnknownTool) {
		return reply, wire.Errorf(wire.CodeInvalidParams, "%s", hint.Text(f.withNearest(err, request)))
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
	if options.Store = f.takeStore(ctx, &request); isSet(arguments, "raw") {
		options.Mode = shrink.Off
	}
	reply, err := f.CallAndPresent(ctx, request, options)
	if errors.Is(err, gateway.ErrUnknownTool) {
		known, _ := f.skills(call.Caller)
		if skill, notSkill := known.Find(request.Tool); notSkill == nil {
			err = hint.Errorf("%s is a skill, not a tool", skill.Name).Hintf("read it with %s_inspect", f.Identity.Name)
		} else {
			err = f.withNearest(err, request)
		}
	} else if err == nil {
		reply = f.withNotes(reply, request)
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
