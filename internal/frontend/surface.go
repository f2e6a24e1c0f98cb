// Package frontend holds the MCP tools that a host sees: the wrapper's pair,
// the gateway's few, and the help tool of CLI mode. It reads what a model sends
// and words what it gets back; the work is the gateway's.
package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/excerpt"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
)

// ownTool is one of pith's own tools.
type ownTool struct {
	name, description string
	// properties and required are JSON. Every node has a type, and every object
	// its properties, as the strictest host demands.
	properties, required string
	readOnly             bool
}

// anyObject says that it takes any member, or some hosts would allow none.
const anyObject = `{"type":"object","properties":{},"additionalProperties":true}`

func (t ownTool) inputSchema() rawjson.Value {
	text := `{"type":"object","properties":{` + t.properties + `}`
	if t.required != "" {
		text += `,"required":["` + t.required + `"]`
	}
	return rawjson.Value(text + "}")
}

func (t ownTool) json() rawjson.Value {
	tool := rawjson.Object{
		{Name: "name", Value: rawjson.Quote(t.name)},
		{Name: "description", Value: rawjson.Quote(t.description)},
		{Name: "inputSchema", Value: t.inputSchema()},
	}
	if t.readOnly {
		tool = tool.With("annotations", rawjson.Value(`{"readOnlyHint":true}`))
	}
	return tool.JSON()
}

// decode reads a call's arguments into input, mending them as for any tool.
func decode[Input any](tool ownTool, arguments rawjson.Object) (input Input, err error) {
	shape := schema.Parse(tool.inputSchema())
	arguments, _ = shape.Repair(arguments)
	if tool.required != "" && !arguments.Has(tool.required) {
		return input, hint.Errorf("the argument %q is missing", tool.required).Hintf("the input is %s", tool.inputSchema())
	}
	if err := json.Unmarshal(arguments.JSON(), &input, rawjson.Lenient); err != nil {
		what := "an argument"
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
			what = fmt.Sprintf("the argument %q", semantic.JSONPointer.LastToken())
		}
		return input, hint.Errorf("%s has the wrong type", what).Hintf("the input is %s", tool.inputSchema())
	}
	return input, nil
}

// argumentsOf returns the arguments of a call to one of pith's own tools.
func argumentsOf(call wire.Call) rawjson.Object { return objectIn(call.Params.Get("arguments")) }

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

// asResult shows pith's own failures to the model, which can act on them.
func asResult(response *wire.Message, err error) (*wire.Message, error) {
	if fault, ok := errors.AsType[*wire.Error](err); err == nil || ok && fault.Code == wire.CodeHeaderMismatch {
		return response, err
	}
	return wire.Result(wire.FailedResult(err)), nil
}

func textResponse(text string) *wire.Message { return wire.Result(wire.TextResult(text)) }

func listResponse(member string, items []rawjson.Value) *wire.Message {
	return wire.Result(wire.BodyOf(rawjson.Object{{Name: member, Value: rawjson.Array(items...)}}))
}

func retrieveTool(program string) ownTool {
	return ownTool{
		name: program + "_retrieve", readOnly: true, required: "handle",
		description: "Read the original of a shortened result, or just a part: by jq filter, grep pattern, or offset and limit in rows or lines.",
		properties:  `"handle":{"type":"string"},"jq":{"type":"string"},"grep":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}`,
	}
}

func retrieve(ctx context.Context, g *gateway.Gateway, arguments rawjson.Object) (*wire.Message, error) {
	if handle := arguments.Get("handle"); handle.Kind() == '0' { // one that happens to look like a number
		arguments = arguments.With("handle", rawjson.Quote(string(handle)))
	}
	input, err := decode[struct {
		Handle string `json:"handle"`
		JQ     string `json:"jq"`
		Grep   string `json:"grep"`
		Offset int    `json:"offset"`
		Limit  int    `json:"limit"`
	}](retrieveTool(""), arguments)
	if err != nil {
		return nil, err
	}
	page, err := g.Retrieve(ctx, strings.TrimPrefix(input.Handle, "handle="), excerpt.Query{JQ: input.JQ, Grep: input.Grep, Offset: input.Offset, Limit: input.Limit})
	return wire.Result(page), err
}

// merged answers what is no tool call on behalf of all servers.
func merged(ctx context.Context, g *gateway.Gateway, call wire.Call) (*wire.Message, error) {
	for _, list := range catalog.Extras {
		if call.Method == list.Method {
			return listResponse(list.Member, g.Extras(ctx, call.Caller, list)), nil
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
