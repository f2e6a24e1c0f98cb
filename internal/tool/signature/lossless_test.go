package signature

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/schema"
	"github.com/pith/pith/internal/tool/schema/schematest"
)

// facts is everything that a schema states, as "path keyword=value", apart from
// how its unions are grouped. A validator checks the grouping.
type facts struct {
	stated      map[string]bool
	definitions map[string]rawjson.Value
}

func factsOf(inputSchema rawjson.Value) map[string]bool {
	root := rawjson.AsObject(inputSchema)
	f := facts{map[string]bool{}, map[string]rawjson.Value{}}
	for _, definition := range append(root.Object("$defs"), root.Object("definitions")...) {
		f.definitions[definition.Name] = definition.Value
	}
	f.collect("", root.Without("$schema", "$defs", "definitions").JSON())
	return f.stated
}

func (f facts) collect(path string, text rawjson.Value) {
	state := func(keyword string, value rawjson.Value) {
		f.stated[fmt.Sprintf("%s %s=%s", path, keyword, rawjson.Minify(value))] = true
	}
	if text.Kind() == 'f' {
		state("not", rawjson.Value("{}"))
	}
	node := rawjson.AsObject(text)
	for _, member := range node {
		values := node.Array(member.Name)
		if member.Value.Kind() != '[' || member.Name == "const" {
			values = []rawjson.Value{member.Value}
		}
		switch member.Name {
		case "properties", "patternProperties":
			for _, property := range rawjson.AsObject(member.Value) {
				state(member.Name, rawjson.Quote(property.Name))
				f.collect(path+"/"+property.Name, property.Value)
			}
		case "items", "additionalProperties", "anyOf", "oneOf", "allOf":
			for _, value := range values {
				f.collect(path+map[string]string{"items": "/[]", "additionalProperties": "/*"}[member.Name], value)
			}
		case "enum", "const": // a value shows its type
			for _, value := range values {
				if value.Kind() != 'n' {
					state("value", value)
				}
				state("type", rawjson.Quote(schema.TypeOf(value).Names()[0]))
				if value.Kind() == '0' {
					state("type", rawjson.Quote("number"))
				}
			}
		case "type", "required":
			for _, value := range values {
				state(member.Name, value)
			}
		case "description":
			if text := strings.TrimSpace(node.Text("description")); text != "" {
				state("description", rawjson.Quote(text))
			}
		case "$ref":
			name := node.Text("$ref")[strings.LastIndex(node.Text("$ref"), "/")+1:]
			state("$ref", rawjson.Quote(name))
			if definition := f.definitions[name]; definition != nil {
				delete(f.definitions, name)
				f.collect("#/"+name, definition)
			}
		default:
			state(member.Name, member.Value)
		}
	}
}

// saysNothing reports whether a fact is one of the two that the notation leaves out.
func saysNothing(fact string) bool {
	path, title, isTitle := strings.Cut(fact, ` title=`)
	letters := strings.NewReplacer(" ", "", "_", "", "-", "", `"`, "")
	return strings.HasSuffix(fact, ` propertyNames={"type":"string"}`) ||
		isTitle && (path == "" || strings.EqualFold(letters.Replace(title), letters.Replace(path[strings.LastIndex(path, "/")+1:])))
}

// readBack renders a tool, reads the signature, and compares what both state.
func readBack(t rapid.TB, tool schematest.Tool) rawjson.Value {
	text := Render(tool.Name, tool.Description, tool.Schema, nil)
	defer func() {
		if fault := recover(); fault != nil {
			t.Fatalf("%v\nin %s", fault, text)
		}
	}()
	back, description := readSignature(tool.Name, text)
	if description != strings.TrimSpace(tool.Description) {
		t.Errorf("%s: the description became %q", tool.Name, description)
	}
	want, got := factsOf(tool.Schema), factsOf(back)
	for fact := range want {
		if !got[fact] && !saysNothing(fact) {
			t.Errorf("lost %s\nin %s", fact, text)
		}
	}
	for fact := range got {
		if implied := strings.HasSuffix(fact, ` type="object"`) || strings.HasSuffix(fact, ` type="array"`); !want[fact] && !implied {
			t.Errorf("invented %s\nin %s", fact, text)
		}
	}
	return back
}

func TestRandomSchemasMeanTheSameWhenReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := schematest.RandomSchema(t)
		back := readBack(t, schematest.Tool{Name: "f", Description: "Does it.", Schema: original})
		before, _ := schematest.Validator(original)
		after, err := schematest.Validator(back)
		if err != nil {
			t.Fatalf("%s: %v", back, err)
		}
		for range 20 {
			if args := schematest.RandomArguments(t); before(args) != after(args) {
				t.Fatalf("%s\nand %s\ndisagree on %s", original, Render("f", "", original, nil), args)
			}
		}
	})
}

func TestCorpusLosesNothing(t *testing.T) {
	testkit.SkipHeavy(t)
	for _, tool := range append(schematest.Catalogs(t), schematest.SearchSet(t, "livemcp-5k")...) {
		readBack(t, tool)
	}
}

// TestTokens compares signatures with minified name, description and schema, in o200k_base.
func TestTokens(t *testing.T) {
	testkit.SkipHeavy(t)
	for name, tools := range map[string][]schematest.Tool{"catalogs": schematest.Catalogs(t), "livemcp": schematest.SearchSet(t, "livemcp")} {
		var direct, compact int
		for _, tool := range tools {
			listed := keyword("name", rawjson.Quote(tool.Name)).With("description", rawjson.Quote(tool.Description)).With("inputSchema", rawjson.Minify(tool.Schema))
			direct += tokens.Count(string(listed.JSON()))
			compact += tokens.Count(Render(tool.Name, tool.Description, tool.Schema, nil))
		}
		ratio := float64(compact) / float64(direct)
		t.Logf("%s: %d tools, %d tokens as JSON, %d as signatures (%.3f)", name, len(tools), direct, compact, ratio)
		if name == "catalogs" && ratio > 0.70 {
			t.Error("want at most 0.70")
		}
	}
}
