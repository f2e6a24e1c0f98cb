package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/excerpt"
	"github.com/pith/pith/internal/tool/signature"
)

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
	View     View
}

// Call runs a tool at most once. An error means that the server gave no
// response; what the server answered, an error too, is in the message.
func (g *Gateway) Call(ctx context.Context, request Request) (*wire.Message, error) {
	if request.View.JQ != "" {
		if err := excerpt.CheckJQ(request.View.JQ); err != nil {
			return nil, err
		}
	}
	target, err := g.Resolve(ctx, Lookup{Server: request.Server, Tool: request.Tool, Caller: request.Caller, ToCall: true})
	if err != nil {
		return nil, err
	}
	server := target.Server
	server.calls.Add(1)
	defer server.calls.Add(-1)
	// A write that the cache already shows is refused without starting its server.
	if request.ReadOnly && !target.Tool.ReadOnly() {
		return nil, g.notReadOnly(target)
	}

	bounded, cancel := server.bound(ctx)
	defer cancel()
	running, err := server.live(bounded, request.Caller, false, time.Time{})
	if err != nil {
		return nil, err
	}
	name := target.Tool.Name
	if target.Tool = running.catalog.Tool(name); target.Tool == nil {
		return nil, g.noSuchTool(server, name)
	}
	if request.ReadOnly && !target.Tool.ReadOnly() {
		return nil, g.notReadOnly(target)
	}
	arguments, err := request.Arguments.settle(target.Tool)
	if err != nil {
		return nil, fmt.Errorf("%w\n\n%s", err, g.describe(target))
	}
	if request.Mirrored != nil {
		if err := checkMirrored(request.Mirrored, target.Tool, arguments.Object); err != nil {
			return nil, err
		}
	}

	call := wire.Call{Method: wire.CallTool, Params: callParams(request, name, arguments), Caller: request.Caller}
	if running.info.MirrorsArguments {
		call.Header = mirror(target.Tool, arguments.Object)
	}
	response, err := running.Do(bounded, call)
	if err != nil || response.Body.NeedsInput() {
		return response, err
	}
	// A later round's complaint is not about the arguments, which the first accepted.
	if (response.Error != nil || response.Body.IsTrue("isError")) && !request.Params.Has("requestState") && !request.Params.Has("inputResponses") {
		response = g.attachSchema(target, response)
	}
	return g.present(ctx, target, arguments.Object, request.View, response), nil
}

func (g *Gateway) notReadOnly(target Target) error {
	return hint.Errorf("%s of %s is not marked read-only, so it did not run", target.Tool.Name, target.Server.Name).Hintf("call it with %s_call", g.options.Program)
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
	return wire.Result(withBlock(response.Body, g.describe(target)))
}

func withBlock(result wire.Body, text string) wire.Body {
	return wire.BodyOf(result.With("content", rawjson.Array(append(result.Array("content"), wire.TextBlock(text))...)))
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
