// Package gateway is the one path of a tool call, whichever way it came in:
//
//	resolve the name → deny lists → read-only check → connect → repair and check arguments → call
//
// Showing the result to a model is a step of its own: see CallAndPresent.
package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/signature"
)

// Options say how a gateway names tools and words its errors.
type Options struct {
	// Unprefixed lists tools under their own names, where those are unique.
	Unprefixed bool
	// Reserved reports whether a name belongs to one of pith's own tools.
	Reserved func(name string) bool
	// Describe renders the schema attached to an error about arguments; by default, as a signature.
	Describe func(*catalog.Tool) string
	// Program is the name that pith's own tools start with.
	Program string
	// SearchHint tells the reader of an error how to look for a tool.
	SearchHint string
	// Agent, if set, is who every caller is.
	Agent *hosts.Agent
}

// Gateway offers the tools of a pool's servers. It is safe for concurrent use.
type Gateway struct {
	*backend.Pool
	Results *result.Presenter
	options Options
	agents  agents
	index   atomic.Pointer[Index]
}

// New returns a gateway that owns the pool and the presenter.
func New(pool *backend.Pool, results *result.Presenter, options Options) *Gateway {
	return &Gateway{Pool: pool, Results: results, options: options}
}

// Close stops every server, and closes the store and the ledger.
func (g *Gateway) Close() {
	g.Pool.Close()
	g.Results.Close()
}

// Request is one call of a tool.
type Request struct {
	// Server may be empty if Tool is a full name or an unambiguous bare one.
	Server, Tool string
	Arguments    Arguments
	Caller       wire.Caller
	// Params are the host's. All but the name and the arguments go on unchanged.
	Params wire.Body
	// Mirrored, if not nil, are HTTP headers that must agree with the arguments.
	Mirrored http.Header
	// ReadOnly refuses a tool that is not marked read-only.
	ReadOnly bool
	// Script names the script that makes the call, if one does.
	Script string
}

// Reply is a server's response to a call.
type Reply struct {
	*wire.Message
	result.Call
	// Handle names the stored original, once the presenter has cut the result.
	Handle string
}

// Call runs a tool at most once. An error means that the server gave no
// response; what the server answered, an error too, is in the reply.
func (g *Gateway) Call(ctx context.Context, request Request) (Reply, error) {
	target, err := g.Resolve(ctx, Lookup{Server: request.Server, Tool: request.Tool, Caller: request.Caller, ToCall: true})
	if err != nil {
		return Reply{}, err
	}
	// What the cache already shows to be refused does not start its server.
	if err := g.permit(request, target); err != nil {
		return Reply{}, err
	}
	ctx, end := target.Server.Begin(ctx)
	defer end()
	session, err := target.Server.Session(ctx, request.Caller)
	if err != nil {
		return Reply{}, err
	}
	name := target.Tool.Name
	if target.Tool = session.Catalog.Tool(name); target.Tool == nil {
		return Reply{}, g.noSuchTool(target.Server, name)
	}
	arguments, err := g.check(request, target)
	if err != nil {
		return Reply{}, err
	}
	call := wire.Call{Method: wire.CallTool, Params: callParams(request, name, arguments), Caller: request.Caller}
	if session.Info.MirrorsArguments {
		call.Header = mirror(target.Tool, arguments.Object)
	}
	response, err := session.Do(ctx, call)
	// A later round's complaint is not about the arguments, which the first accepted.
	if err == nil && (response.Error != nil || response.Body.IsTrue("isError")) && !request.Params.IsRetry() {
		response = g.attachSchema(target, response)
	}
	return Reply{Message: response, Call: result.Call{Server: target.Server.Name, Tool: name, Arguments: arguments.Object}}, err
}

// CallAndPresent is Call for a caller that shows the result to a model.
func (g *Gateway) CallAndPresent(ctx context.Context, request Request, options result.Options) (Reply, error) {
	if err := options.Check(); err != nil {
		return Reply{}, err
	}
	reply, err := g.Call(ctx, request)
	if err == nil && reply.Error == nil && reply.Body.Object != nil && !reply.Body.NeedsInput() {
		agent := g.AgentOf(request.Caller)
		options.Agent, options.Cap = agent.ID, agent.Cap
		view := g.Results.Present(ctx, reply.Call, reply.Body, options)
		reply.Body, reply.Handle = view.Body, view.Handle
	}
	return reply, err
}

// check returns the arguments to send, if the call may run.
func (g *Gateway) check(request Request, target Target) (wire.Body, error) {
	if err := g.permit(request, target); err != nil {
		return wire.Body{}, err
	}
	arguments, err := request.Arguments.normalize(target.Tool)
	if err != nil {
		return arguments, fmt.Errorf("%w\n\n%s", err, g.describe(target))
	}
	if request.Mirrored != nil {
		err = checkMirrored(request.Mirrored, target.Tool, arguments.Object)
	}
	return arguments, err
}

func (g *Gateway) permit(request Request, target Target) error {
	if request.ReadOnly && !target.Tool.ReadOnly() {
		return hint.Errorf("%s of %s is not marked read-only, so it did not run", target.Tool.Name, target.Server.Name).Hintf("call it with %s_call", g.options.Program)
	}
	return nil
}

func callParams(request Request, name string, arguments wire.Body) wire.Body {
	params := request.Params.With("name", rawjson.Quote(name))
	if params.Get("arguments") == nil && len(arguments.Object) == 0 && request.Params.Text("name") == name {
		return wire.BodyOf(params) // a direct call without arguments stays one
	}
	return wire.BodyOf(params.With("arguments", arguments.JSON()))
}

func (g *Gateway) describe(target Target) string {
	if g.options.Describe != nil {
		return g.options.Describe(target.Tool)
	}
	return signature.Render(target.Tool.Name, target.Tool.Description(), target.Tool.InputSchema())
}

// attachSchema adds the schema to a server's complaint about the arguments.
// Any other error passes as it came.
func (g *Gateway) attachSchema(target Target, response *wire.Message) *wire.Message {
	if fault := response.Fault(); fault != nil {
		if fault.Code != wire.CodeInvalidParams && !isValidation(fault.Message) {
			return response
		}
		if fault.Data != nil && string(fault.Data) != `""` {
			fault.Message += "\n" + string(fault.Data)
		}
		return wire.Result(wire.ErrorResult(fault.Message + "\n\n" + g.describe(target)))
	}
	blocks := response.Body.Array("content")
	if len(blocks) == 0 || !isValidation(rawjson.AsObject(blocks[0]).Text("text")) {
		return response
	}
	return wire.Result(response.Body.WithText(g.describe(target)))
}

// isValidation recognises how the MCP SDKs and their validators open a
// complaint about arguments.
func isValidation(message string) bool {
	opening := strings.ToLower(message[:min(len(message), 160)])
	for _, phrase := range []string{"-32602", "validation error", "invalid argument", "invalid param", "invalid input", `validating "arguments"`, "invalid_type", "parameter validation failed"} {
		if strings.Contains(opening, phrase) && !strings.Contains(opening, "output validation") && !strings.Contains(opening, "einval") {
			return true
		}
	}
	return false
}
