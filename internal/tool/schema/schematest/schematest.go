// Package schematest gives tests real and random tool schemas, values to try on
// them, and an independent validator.
package schematest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/schema"
)

// Property tests are repeatable unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

// Tool is one tool of a real server.
type Tool struct {
	Server, ServerDescription string
	Name, Description         string
	Schema                    rawjson.Value
}

// Catalogs returns every tool of the corpus's catalogs.
func Catalogs(t testing.TB) []Tool {
	files, _ := filepath.Glob(filepath.Join(testkit.Corpus(t, "catalogs"), "*.json"))
	var tools []Tool
	for _, file := range files {
		tools = append(tools, toolsOf(strings.TrimSuffix(filepath.Base(file), ".json"), read(t, file))...)
	}
	return tools
}

// SearchSet returns every tool of one of the corpus's search sets.
func SearchSet(t testing.TB, set string) []Tool {
	var tools []Tool
	for _, server := range read(t, testkit.Corpus(t, "search", set, "tools.json")).Object("servers") {
		tools = append(tools, toolsOf(server.Name, rawjson.AsObject(server.Value))...)
	}
	return tools
}

func read(t testing.TB, file string) rawjson.Object {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return rawjson.AsObject(data)
}

func toolsOf(server string, catalog rawjson.Object) []Tool {
	var tools []Tool
	for _, text := range catalog.Array("tools") {
		tool := rawjson.AsObject(text)
		tools = append(tools, Tool{server, catalog.Text("description"), tool.Text("name"), tool.Text("description"), tool.Get("inputSchema")})
	}
	return tools
}

// Validator returns a function that reports whether the schema accepts a value.
func Validator(text rawjson.Value) (func(rawjson.Value) bool, error) {
	var parsed jsonschema.Schema
	if err := parsed.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return func(value rawjson.Value) bool {
		var decoded any
		return json.Unmarshal(value, &decoded) == nil && resolved.Validate(decoded) == nil
	}, nil
}

// Example returns a value of the right shape, with every property down to depth.
func Example(s *schema.Schema, depth int) rawjson.Value {
	switch types := s.Types(); {
	case len(s.Choices()) > 0:
		return rawjson.Minify(s.Choices()[0])
	case types.Has(schema.Object):
		var object rawjson.Object
		for _, name := range s.Names() {
			if depth > 0 {
				object = object.With(name, Example(s.Property(name), depth-1))
			}
		}
		return object.JSON()
	case types.Has(schema.Array) && depth > 0:
		return rawjson.Array(Example(s.Item(0), depth-1), Example(s.Item(1), depth-1))
	case types.Has(schema.Array):
		return rawjson.Array()
	case types.Has(schema.String):
		return rawjson.Quote("007")
	case types.Has(schema.Boolean):
		return rawjson.Value("true")
	case types == schema.Null:
		return rawjson.Value("null")
	}
	return rawjson.Value("10")
}

// RandomSchema draws an object schema with unions, references and recursion.
func RandomSchema(t *rapid.T) rawjson.Value {
	root := randomMembers(t, 3)
	if pick(t, "", "union") != "" {
		root += fmt.Sprintf(`,"anyOf":[{"type":"object",%s},{"type":"object",%s}]`, randomMembers(t, 2), randomMembers(t, 2))
	}
	return fmt.Appendf(nil, `{"type":"object",%s,"$defs":{"Node":{"type":"object",%s}}}`, root, randomMembers(t, 2))
}

func randomNode(t *rapid.T, depth int) string {
	kind := pick(t, "leaf", "leaf", "object", "array", "tuple", "anyOf", "anyOf", "oneOf", "allOf")
	switch {
	case depth == 0 || kind == "leaf":
		return pick(t, `{"type":"integer"}`, `{"type":"string"}`, `{"$ref":"#/$defs/Node"}`, `{"type":"boolean","default":true}`, `{}`, `true`, `false`,
			`{"type":"number","minimum":1,"exclusiveMaximum":2}`, `{"type":["string","null"],"maxLength":1}`, `{"type":"null"}`, `{"type":"object"}`,
			`{"enum":["x",1,null]}`, `{"type":"string","enum":["x","1"],"description":"one\ntwo"}`, `{"const":1.5}`, `{"type":"string","enum":[1,"x"]}`,
			`{"required":["a"]}`, `{"not":{"$ref":"#/$defs/Node"}}`, `{"type":"array"}`, `{"type":"integer","description":"a, b) // c"}`)
	case kind == "object":
		return fmt.Sprintf(`{"type":%s,%s}`, pick(t, `"object"`, `["object","null"]`), randomMembers(t, depth))
	case kind == "array":
		return fmt.Sprintf(`{"type":"array","items":%s%s}`, randomNode(t, depth-1), pick(t, "", `,"minItems":1`))
	case kind == "tuple":
		return fmt.Sprintf(`{"type":"array","prefixItems":[%s]%s}`, randomNode(t, depth-1), pick(t, "", `,"maxItems":1`, `,"items":{"type":"integer"}`))
	}
	return fmt.Sprintf(`{%q:[%s,%s]%s}`, kind, randomNode(t, depth-1), randomNode(t, depth-1), pick(t, "", `,"default":null`, `,"type":"object"`))
}

func randomMembers(t *rapid.T, depth int) string {
	var properties []string
	for _, name := range pick(t, "a", "ab", "b", "") {
		properties = append(properties, fmt.Sprintf(`"%c":%s`, name, randomNode(t, depth-1)))
	}
	return `"properties":{` + strings.Join(properties, ",") + "}" + pick(t, "", "", `,"required":["a"]`, `,"required":["b"]`) +
		pick(t, "", "", `,"additionalProperties":false`, `,"additionalProperties":{"type":"integer"}`, `,"patternProperties":{"^b":{"type":"string"}},"additionalProperties":false`)
}

// RandomArguments draws an object that a RandomSchema has a fair chance to accept.
func RandomArguments(t *rapid.T) rawjson.Value { return randomObject(t, 3) }

func randomObject(t *rapid.T, depth int) rawjson.Value {
	var object rawjson.Object
	for _, name := range pick(t, "a", "ab", "b", "") {
		object = object.With(string(name), randomValue(t, depth-1))
	}
	return object.JSON()
}

func randomValue(t *rapid.T, depth int) rawjson.Value {
	switch kind := pick(t, "leaf", "leaf", "object", "array"); {
	case depth == 0 || kind == "leaf":
		return rawjson.Value(pick(t, `1`, `"1"`, `"x"`, `1.5`, `true`, `"true"`, `null`, `"{}"`, `"[1]"`, `[]`, `[1,"x"]`))
	case kind == "array":
		return rawjson.Array(randomValue(t, depth-1))
	}
	return randomObject(t, depth)
}

func pick(t *rapid.T, options ...string) string { return rapid.SampledFrom(options).Draw(t, "pick") }
