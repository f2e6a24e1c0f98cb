package gateway

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
)

// Arguments are a tool's arguments in whatever form they arrived.
type Arguments struct {
	// Value is an object, an object inside a string, null or nil.
	Value rawjson.Value
	// Flattened are the members that stood beside the tool's name.
	Flattened rawjson.Object
	// EmptyHint is added to the error when required arguments are missing and none arrived.
	EmptyHint string
}

// envelopes are the keys under which pith's tools, and other programs', take a tool's arguments.
var envelopes = []string{"arguments", "tool_input", "args"}

// enveloped finds arguments that came under another tool's key: the one
// flattened object of such a name, unless the tool has that parameter.
func (a Arguments) enveloped(shape *schema.Schema) (inner Arguments, found bool) {
	for _, member := range a.Flattened {
		if !slices.Contains(envelopes, member.Name) || slices.Contains(shape.Names(), member.Name) || slices.Contains(shape.Missing(nil), member.Name) {
			continue
		}
		if member.Value.Kind() == '{' || member.Value.Kind() == '"' && strings.HasPrefix(strings.TrimSpace(rawjson.Unquote(member.Value)), "{") {
			if found {
				return a, false
			}
			inner, found = Arguments{Value: member.Value, Flattened: a.Flattened.Without(member.Name), EmptyHint: a.EmptyHint}, true
		}
	}
	return inner, found
}

// gather returns the arguments as one object.
func (a Arguments) gather(tool *catalog.Tool) (wire.Body, error) {
	value := a.Value
	if value.Kind() == '"' {
		value = wire.OneLine(bytes.TrimSpace([]byte(rawjson.Unquote(value))))
		if !rawjson.Valid(rawjson.Value(rawjson.Unquote(a.Value))) && len(value) > 0 {
			return wire.Body{}, hint.Errorf("the arguments of %s are a string that is not valid JSON", tool.Name).Hintf("send them as a JSON object")
		}
	}
	arguments := wire.BodyOf(nil)
	switch kind := value.Kind(); {
	case kind == '{':
		arguments = wire.BodyFrom(value)
	case kind != 'n' && len(value) > 0:
		return wire.Body{}, hint.Errorf("the arguments of %s are %s", tool.Name, rawjson.KindName(kind)).Hintf("send a JSON object of names and values")
	}
	shape, nested := tool.Schema(), len(arguments.Object) > 0
	if !nested {
		if inner, found := a.enveloped(shape); found {
			return inner.gather(tool)
		}
	}
	for _, member := range a.Flattened {
		// Beside real arguments, an undeclared member is the model's aside and no argument.
		if arguments.Get(member.Name) == nil && (!nested || slices.Contains(shape.Names(), member.Name)) {
			arguments = wire.BodyOf(arguments.With(member.Name, member.Value))
		}
	}
	return arguments, nil
}

// complete returns the arguments as the server should get them. Apart from a
// missing required one, it leaves refusing to the server.
func (a Arguments) complete(tool *catalog.Tool, arguments wire.Body) (wire.Body, error) {
	shape := tool.Schema()
	if repaired, changed := shape.Repair(arguments.Object); changed {
		arguments = wire.BodyOf(repaired)
	}
	if missing := shape.Missing(arguments.Object); len(missing) > 0 {
		advice := "call it again with them, as the schema below describes"
		if len(arguments.Object) == 0 && a.EmptyHint != "" {
			advice += ". " + a.EmptyHint
		}
		return wire.Body{}, hint.Errorf("%s did not run: required arguments are missing: %s", tool.Name, strings.Join(missing, ", ")).Hintf("%s", advice)
	}
	return arguments, nil
}
