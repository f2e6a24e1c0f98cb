package signature

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/tool/schema"
)

const example = `{"$schema":"x","type":"object","title":"create_issueArguments","properties":{
 "title":{"type":"string","title":"Title","minLength":1,"description":"One line"},
 "state":{"type":"string","enum":["open","closed"],"default":"open"},
 "weight":{"anyOf":[{"type":"integer","minimum":1,"maximum":9},{"type":"null"}]},
 "labels":{"type":"array","items":{"$ref":"#/$defs/Label"},"description":"Labels to add.\nUnknown ones are created."},
 "due":{"type":"object","description":"When","properties":{"day":{"type":"string","format":"date","description":"In UTC"}},"required":["day"]}},
 "required":["title"],"additionalProperties":false,
 "$defs":{"Unused":{"type":"string"},"Label":{"type":"object","properties":{"name":{"type":"string"},"parent":{"$ref":"#/$defs/Label"}},"required":["name"]}}}`

func TestRender(t *testing.T) {
	const want = `create_issue(
 title:string minLength=1 // One line
 state?:enum(open closed) = "open"
 weight?:(integer >=1 <=9)|null
 labels?:Label[] // Labels to add.
 // Unknown ones are created.
 due?:{ // When
  day:string format="date" // In UTC
 }
 nothing else
)
type Label = {name:string, parent?:Label}
Open an issue.`
	if got := Render("create_issue", " Open an issue.\n", rawjson.Value(example), nil); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRenderOddSchemas(t *testing.T) {
	for inputSchema, want := range map[string]string{
		``: `f(...)`,
		`{"properties":{"a":{"enum":["x y","z"]},"b":{"enum":["true","z"]}}}`:                                                                                            `f(a?:"x y"|"z", b?:"true"|"z")`,
		`{"properties":{"a":{"description":"A rather long description","properties":{"a":{"description":"A rather long description"},"b":{"description":"as above"}}}}}`: "f(\n a?:{ // A rather long description\n  a?:any // as above\n  b?:any /* as above */\n }\n)",
		`true`:                              `f(...)`,
		`{"$schema":"x"}`:                   `f(...)`,
		`{"type":"object","properties":{}}`: `f()`,
		`{"properties":{"a b":true,"c":false},"required":["d"]}`:                              `f("a b"?:any, c?:never) required=["d"]`,
		`{"properties":{"a":"string"}}`:                                                       `f() properties={"a":"string"}`,
		`{"properties":{"a":{"type":"int","title":"Age","default":9007199254740993}}}`:        `f(a?:any type="int" title="Age" = 9007199254740993)`,
		`{"properties":{"a":{"type":"array","items":{"type":"number","description":"Ids"}}}}`: `f(a?:(number /* Ids */)[])`,
		`{"type":"object","oneOf":[{"required":["a"]},{"required":["b"]}]}`:                   `f() & oneOf(any required=["a"], any required=["b"])`,
		`{"properties":{"a":{"$ref":"#/$defs/string"}},"$defs":{"string":{"const":1}}}`:       "f(a?:any $ref=\"#/$defs/string\")\ntype \"#/$defs/string\" = 1",
		`{"properties":{"a":{"$ref":"#x"}},"$defs":{"X":{"$anchor":"x"}}}`:                    "f(a?:any $ref=\"#x\")\ntype X = any $anchor=\"x\"",
	} {
		if got := Render("f", "", rawjson.Value(inputSchema), nil); got != want {
			t.Errorf("%s\n got %s\nwant %s", inputSchema, got, want)
		}
	}
}

func TestRenderLeavesGreatDepthAsJSON(t *testing.T) {
	text := strings.Repeat(`{"properties":{"a":`, 2000) + `{"const":"bottom"}` + strings.Repeat(`}}`, 2000)
	if got := Render("f", "", rawjson.Value(text), nil); !strings.Contains(got, "bottom") || len(got) > len(text)+1000 {
		t.Errorf("%d bytes became %d", len(text), len(got))
	}
}

func TestSentence(t *testing.T) {
	for description, want := range map[string]string{
		"":                                    "",
		"Get a page. Needs an ID.":            "Get a page",
		"Get a page.":                         "Get a page",
		"\n   Get a page\r\n   Args: id.":     "Get a page",
		"Pick a unit, e.g. Celsius. Or not.":  "Pick a unit, e.g. Celsius",
		"Use API v1.2 (i.e. the old). Slow.":  "Use API v1.2 (i.e. the old)",
		"Needs v1.2. Slow.":                   "Needs v1.2",
		"Read package.json or .env. Fast.":    "Read package.json or .env",
		"Pods, jobs, etc. in a namespace. X.": "Pods, jobs, etc. in a namespace",
		"Pods, jobs, etc. Needs a namespace.": "Pods, jobs, etc",
		"Run `git add . -v` here. Then push.": "Run `git add . -v` here",
		"Wait... then retry. Once.":           "Wait... then retry",
		"1. Open the file. 2. Read it.":       "1. Open the file",
		"Lost? Ask the way.":                  "Lost?",
		"Open (never closed. More":            "Open (never closed",
		"获取网页。返回文本。":                          "获取网页",
	} {
		if got := schema.FirstSentence(description); got != want {
			t.Errorf("schema.FirstSentence(%q) = %q, want %q", description, got, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add(example, "One (a. b). `c. d`! E。")
	f.Fuzz(func(t *testing.T, inputSchema, description string) {
		if got := Render("f", description, rawjson.Value(inputSchema), nil); !strings.HasPrefix(got, "f(") || !strings.HasSuffix(got, strings.TrimSpace(description)) {
			t.Errorf("got %q", got)
		}
		if got := schema.FirstSentence(description); !strings.HasPrefix(strings.TrimSpace(description), got) || strings.Contains(got, "\n") {
			t.Errorf("Sentence gave %q", got)
		}
	})
}

func TestReturnTypes(t *testing.T) {
	wide := `{"type":"object","properties":{"deep":{"type":"object","properties":{"` + strings.Repeat("b", 500) + `":{}}}}}`
	for output, want := range map[string]string{
		`{"type":"object","required":["items"],"properties":{"items":{"type":"array","description":"All.","items":{"$ref":"#/$defs/row"}},"next":{"type":["string","null"]}},
			"$defs":{"row":{"type":"object","required":["id"],"properties":{"id":{"type":"integer","minimum":1},"the state":{"enum":["open","done"]}}}}}`: `f(): {items:{id:integer, "the state"?:"open"|"done"}[], next?:string|null}`,
		`{"type":"array","items":{"$ref":"#"}}`: "f(): any[][][][][][][]",
		wide:                                    "f(): {deep?:object}",
		`null`:                                  "f()",
	} {
		if got := Render("f", "", rawjson.Value(`{"type":"object","properties":{}}`), rawjson.Value(output)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
