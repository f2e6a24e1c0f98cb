// Package frontend holds the MCP tools that a host sees: the wrapper's pair,
// the gateway's few, and the help tool of CLI mode. It reads what a model sends
// and words what it gets back; the work is the gateway's.
package frontend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

func objectIn(value rawjson.Value) rawjson.Object {
	if value.Kind() == '"' {
		value = rawjson.Minify(rawjson.Value(rawjson.Unquote(value)))
	}
	return rawjson.AsObject(value)
}

func isSet(arguments rawjson.Object, flag string) bool {
	return arguments.IsTrue(flag) || strings.EqualFold(arguments.Text(flag), "true")
}

// invocation reads a call that names another tool. own are the keys that are
// pith's, the first two being those of the name and of the arguments.
func invocation(call wire.Call, arguments rawjson.Object, own ...string) (gateway.Request, error) {
	request := gateway.Request{Tool: arguments.Text(own[0]), Caller: call.Caller, Params: call.Params}
	if request.Tool == "" {
		return request, hint.Errorf("%q must be the name of a tool", own[0]).Hintf("send {%q: \"NAME\", %q: {…}}", own[0], own[1])
	}
	request.Arguments = gateway.Arguments{Value: arguments.Get(own[1])}
	if len(request.Arguments.Value) <= len(`null`) { // too short to hold an argument
		// Some hosts empty an object whose members the schema does not name. A string survives.
		request.Arguments.EmptyHint = "If your arguments keep getting lost, put their JSON after the name in " + own[0]
		if name, rest, inline := strings.Cut(request.Tool, "{"); inline {
			request.Tool, request.Arguments.Value = strings.TrimSpace(name), rawjson.Quote("{"+rest)
		}
	}
	for _, member := range arguments {
		if member.Name == "_meta" {
			for _, meta := range rawjson.AsObject(member.Value) {
				if !strings.HasPrefix(meta.Name, "io.modelcontextprotocol/") && request.Params.Meta().Get(meta.Name) == nil {
					request.Params = request.Params.WithMeta(meta.Name, meta.Value)
				}
			}
		} else if !slices.Contains(own, member.Name) {
			request.Arguments.Flattened = append(request.Arguments.Flattened, member)
		}
	}
	return request, nil
}

// direct reads a call that names a server's tool itself.
func direct(call wire.Call) gateway.Request {
	return gateway.Request{Tool: call.Params.Text("name"), Arguments: gateway.Arguments{Value: call.Params.Get("arguments")}, Caller: call.Caller, Params: call.Params}
}

func listResponse(member string, items []rawjson.Value) *wire.Message {
	return wire.Result(wire.BodyOf(rawjson.Object{{Name: member, Value: rawjson.Array(items...)}}))
}

// merged answers what is no tool call on behalf of all servers.
func merged(ctx context.Context, g *gateway.Gateway, call wire.Call) (*wire.Message, error) {
	for _, list := range catalog.OtherLists {
		if call.Method == list.Method {
			if err := wire.RefuseCursor(call.Params); err != nil {
				return nil, err
			}
			return listResponse(list.Member, g.List(ctx, call.Caller, list)), nil
		}
	}
	switch call.Method {
	case wire.ReadResource, wire.Subscribe, wire.Unsubscribe, wire.GetPrompt, wire.Complete:
		return g.Route(ctx, call)
	case wire.SetLevel, wire.RootsChanged:
		g.Tell(ctx, call)
		return wire.Empty(), nil
	}
	return nil, errNoMethod(call)
}

func errNoMethod(call wire.Call) error {
	return wire.Errorf(wire.CodeMethodNotFound, "there is no method %q", call.Method)
}

// mergedCapabilities offers everything, since a server that has it may be added at any time.
func mergedCapabilities(toolsChange bool) rawjson.Object {
	return rawjson.AsObject(fmt.Appendf(nil,
		`{"tools":{"listChanged":%t},"resources":{"subscribe":true,"listChanged":true},"prompts":{"listChanged":true},"completions":{},"logging":{}}`, toolsChange))
}

// Frontend is the tools that one connection sees.
type Frontend interface {
	mcpserver.Handler
	// Call answers a tools/call as Handle does, with the handle of a result that was cut.
	Call(context.Context, wire.Call) (gateway.Reply, error)
}
