package excerpt

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/itchyny/gojq"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
)

func textResult(texts ...string) rawjson.Object {
	var blocks []rawjson.Value
	for _, text := range texts {
		blocks = append(blocks, wire.TextBlock(text))
	}
	return rawjson.Object{{Name: "content", Value: rawjson.Array(blocks...)}}
}

func withStructured(result rawjson.Object, structured string) rawjson.Object {
	return result.With("structuredContent", rawjson.Value(structured))
}

func TestFilterOutput(t *testing.T) {
	rows := textResult(`[{"z": 9007199254740993, "a": 1.0, "s": "\u4e2d<"}, {"z": 123456789012345678901234567890, "a": 2}]`)
	lines := textResult("{\"n\":1,\"ok\":true}\r\n\r\n{\"n\":2,\"ok\":false}\r\n")
	for _, c := range []struct {
		name         string
		result       rawjson.Object
		filter, want string
	}{
		{"order and spelling", rows, ".[0]", `{"z":9007199254740993,"a":1.0,"s":"中<"}`},
		{"big integers", rows, ".[].z + 1", "9007199254740994\n123456789012345678901234567891"},
		{"select by big id", rows, ".[] | select(.z == 9007199254740993) | .a", "1.0"},
		{"changed object", rows, ".[1] | .a = 5", `{"a":5,"z":123456789012345678901234567890}`},
		{"deleted field", rows, "del(.[0].z)[0], .[0].z", "{\"a\":1.0,\"s\":\"中<\"}\n9007199254740993"},
		{"bare string", rows, ".[0].s", "中<"},
		{"nothing", rows, "empty", ""},
		{"halt", rows, "1, halt, 2", "1"},
		{"JSON Lines as a list", lines, "map(.n), length", "[1,2]\n2"},
		{"JSON Lines in turn", lines, "select(.ok | not) | .n", "2"},
		{"a block for each item", textResult("{\n \"n\": 1\n}", "{\n \"n\": 2\n}"), ".[1].n", "2"},
		{"prose beside JSON", textResult("Found one:", `{"n": 1}`), ".n", "1"},
		{"byte order mark", textResult("\uFEFF[7]"), ".[0]", "7"},
		{"scalar", textResult("42"), ". + 1", "43"},
		{"plain text", textResult("a\nb"), `$text | split("\n")[1]`, "b"},
		{"structured under prose", withStructured(textResult("done"), `{"n":3}`), ".n, $text", "3\ndone"},
		{"structured beside JSON", withStructured(textResult(`{"n":1}`), `{"n":3}`), ".n, $structured.n, ($result | keys)", "1\n3\n[\"content\",\"structuredContent\"]"},
		{"no environment", rows, "env, $ENV", "{}\n{}"},
	} {
		got, err := Filter(t.Context(), c.result, c.filter)
		if err != nil || Text(got) != c.want || got.Has("structuredContent") {
			t.Errorf("%s: got %s, %v; want %s", c.name, got.JSON(), err, c.want)
		}
	}
}

func TestFilterKeepsWhatIsNotText(t *testing.T) {
	const image = `{"type":"image","data":"AA==","mimeType":"image/png"}`
	result := rawjson.AsObject([]byte(`{"_meta":{"k":1.0},"content":[{"type":"text","text":"{\"a\":1}"},` + image + `]}`))
	got, err := Filter(t.Context(), result, ".a")
	if want := `{"_meta":{"k":1.0},"content":[{"type":"text","text":"1"},` + image + `]}`; err != nil || string(got.JSON()) != want {
		t.Errorf("got %s, %v", got.JSON(), err)
	}
	failed := textResult("no such issue").With("isError", rawjson.Value("true"))
	if got, err := Filter(t.Context(), failed, ".a"); err != nil || string(got.JSON()) != string(failed.JSON()) {
		t.Errorf("an error result became %s, %v", got.JSON(), err)
	}
}

func TestFilterErrorsTeach(t *testing.T) {
	for filter, want := range map[string]string{
		".a[":                       "not valid at character 3",
		"frobnicate":                "function not defined: frobnicate/0",
		"input":                     "not allowed",
		`import "x" as x; .`:        "cannot load module",
		strings.Repeat(".a", 1<<14): "longer than",
	} {
		if err := CheckJQ(filter); err == nil || !strings.Contains(hint.Text(err), want) || !strings.Contains(hint.Text(err), "\nhint: ") {
			t.Errorf("%.20s: got %v, want %s", filter, err, want)
		}
	}
	for text, want := range map[string]string{
		`{"items": [], "total": 0}`: "an object with the keys items, total",
		"No results":                "not JSON",
	} {
		if _, err := Filter(t.Context(), textResult(text), ".[0].a"); err == nil || !strings.Contains(hint.Text(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// The guards rewrite a filter, which must not change what it means.
func TestGuardsKeepTheMeaning(t *testing.T) {
	const input = `{"a":[3,1,2],"o":{"k":{"x":1}},"r":[{"g":"b","v":2},{"g":"a","v":1},{"g":"b","v":3}],"s":"a,b"}`
	for _, filter := range []string{
		`[(1,2) * (3,4)]`, `[(1,2) - (3,4)]`, `[(1,2) == (2,1)]`, `.a[] *= 2`, `.a[0] *= (2,3)`, `.a[1:] = [9]`, `.a[1:] |= map(. + 1)`, `.a[5] = 1`,
		`.n.m //= 4`, `.a[] += 1`, `[(1,2) + (3,4)]`, `.a += .a`, `.a[] |= empty`, `(.a[] | select(. > 1)) |= 0`, `.a[-1] -= 1`, `.a[]? %= 2`, `.o * {k: {y: 2}}`, `"ab" * 2`, `2 * "ab"`, `.a - [1]`,
		`.. |= .`, `def f: . * 2; def g(x): x * 3; .a | map(f) | g(.[0])`, `def add: 7; add`, `add(.a[])`, `.a | add, min, max, sort, unique, join("-"), index(1), contains([1])`,
		`.r | sort_by(.g, .v), group_by(.g), unique_by(.g), min_by(.v), max_by(.v)`, `.s | split(","), explode, indices(","), inside("a,b,c")`,
		`"\(.a) \(.s)"`, `@base64 "x\(.s)"`, `.a | @csv, @tsv, @json, @sh, @text, format("csv")`, `.s | @uri, @html, (@base64 | @base64d)`,
		`[[1],[2,[3]]] | flatten, flatten(1), transpose`, `[] | transpose, join(",")`, `pick(.o.k, .a[1])`, `fromstream(tostream)`, `setpath(["o","z"]; 1)`, `delpaths([["a"]])`,
		`del(.a[0], .o)`, `[paths] | length`, `reduce .a[] as $n (1; . * $n)`, `try (.s * {}) catch "no"`, `.r |= map(.v *= 10)`, `with_entries(.value |= type)`, `.a as [$x] | $x * -1`,
	} {
		query, err := gojq.Parse(filter)
		if err != nil {
			t.Fatal(err)
		}
		plain := &run{most: 1 << 20}
		if plain.code, err = gojq.Compile(query); err != nil {
			t.Fatal(err)
		}
		var value any
		if err := json.Unmarshal([]byte(input), &value); err != nil {
			t.Fatal(err)
		}
		want, wantErr := plain.over(t.Context(), "", value)
		if got, err := read(textResult(input)).filter(t.Context(), filter); got != want || err != nil || wantErr != nil {
			t.Errorf("%s: got %s, %v; want %s, %v", filter, got, err, want, wantErr)
		}
	}
}

func TestRunawayFiltersAreStopped(t *testing.T) {
	const doubled = `reduce range(60) as $i (0; [., .])`
	small := limits{time: time.Minute, memory: 2 << 20, value: 1 << 16}
	evaluate := func(l limits, filter string) error {
		code, err := compile(filter, l)
		if err != nil {
			t.Fatal(err)
		}
		_, err = l.enforce(t.Context(), func(ctx context.Context) (string, error) {
			return (&run{code: code, most: l.value, variables: make([]any, 3)}).over(ctx, "", nil)
		})
		return err
	}
	for _, filter := range []string{
		`repeat("x")`, `[range(1e12)] | length`, `def f: 1 + f; f`, `"x" | until(false; . + .)`, `[0] | until(false; . += .)`, `"x" * 2e9 | length`, `{a: "x"} | .a *= 2e9 | length`,
		`.[5e8] = 1 | length`, `setpath([5e8]; 1) | length`, `2 | until(false; . * .)`, `[range(1000)] | join("x" * 1000) | length`,
		doubled, doubled + ` | tojson | length`, doubled + ` | "\(.)" | length`, doubled + ` | flatten | length`, doubled + ` | . == .`, doubled + ` | error`,
		`reduce range(10002) as $i (0; [.]) | tostring | length`,
	} {
		if err := evaluate(small, filter); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: got %v", filter, err)
		}
	}
	small.time = 20 * time.Millisecond
	if err := evaluate(small, `try until(false; .) catch 1`); err == nil || !strings.Contains(hint.Text(err), "was stopped after") {
		t.Errorf("an endless loop: got %v", err)
	}
}

func BenchmarkSmallFilter(b *testing.B) {
	result := textResult(`[{"id":1,"state":"open"},{"id":2,"state":"closed"}]`)
	for b.Loop() {
		if _, err := Filter(b.Context(), result, `.[] | select(.state == "open") | .id`); err != nil {
			b.Fatal(err)
		}
	}
}
