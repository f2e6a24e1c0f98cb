package jsonc

import (
	"errors"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
)

func TestSet(t *testing.T) {
	for _, c := range []struct{ name, in, path, value, want string }{
		{"empty file", "", "s.a", `1`, "{\n  \"s\": {\n    \"a\": 1\n  }\n}\n"},
		{"only a comment", "\uFEFF// hi", "a", `1`, "\uFEFF// hi\n{\n  \"a\": 1\n}\n"},
		{"tabs and CRLF", "{\r\n\t\"a\": 1 // one\r\n}", "b", `[2]`, "{\r\n\t\"a\": 1, // one\r\n\t\"b\": [\r\n\t\t2\r\n\t]\r\n}"},
		{"trailing comma", "{\n  \"a\": 1,\n}", "b", `2`, "{\n  \"a\": 1,\n  \"b\": 2,\n}"},
		{"empty parent", "{\n    \"s\": {}\n}", "s.a", `1`, "{\n    \"s\": {\n        \"a\": 1\n    }\n}"},
		{"one line", `{ "a": 1.0 }`, "b", `{"c":[1,2]}`, `{ "a": 1.0, "b": {"c": [1, 2]} }`},
		{"replace", "{\n  \"a\": /* x */ 1, // y\n  \"b\": 2\n}", "a", `{"k":"<é>"}`, "{\n  \"a\": /* x */ {\n    \"k\": \"<é>\"\n  }, // y\n  \"b\": 2\n}"},
		{"repeated and escaped name", `{"a": 1, "\u0061": 2}`, "a", `3`, `{"a": 1, "\u0061": 3}`},
	} {
		got, err := Set([]byte(c.in), strings.Split(c.path, "."), rawjson.Value(c.value))
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestDelete(t *testing.T) {
	for _, c := range []struct{ name, in, path, want string }{
		{"first", "{\n  \"a\": 1,\n  \"b\": 2\n}", "a", "{\n  \"b\": 2\n}"},
		{"last", "{\r\n  \"a\": 1, // one\r\n  \"b\": 2\r\n}", "b", "{\r\n  \"a\": 1 // one\r\n}"},
		{"only", "{\"s\": {\n  \"a\": 1\n}}", "s.a", `{"s": {}}`},
		{"comments stay", "{\n  // before\n  \"a\": 1, // after\n}", "a", "{\n  // before\n  // after\n}"},
		{"repeated", `{"b": 0, "a": 1, "a": 2}`, "a", `{"b": 0}`},
		{"absent", `{"b": 0}`, "s.a", `{"b": 0}`},
		{"empty file", "", "a", ""},
	} {
		got, err := Delete([]byte(c.in), strings.Split(c.path, "."))
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestErrorsGiveTheLineAndNoValue(t *testing.T) {
	for in, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}": "line 3, column 1: invalid character",
		"{\n\"a\": SECRET}":      "line 2, column 6: invalid value",
		"{\n\"a\": {\n":          "line 2: parsing value: unexpected EOF",
		"{\n\"a\": []}":          `line 2: "a" must hold an object`,
		"[]":                     "line 1: the file must hold an object",
	} {
		_, err := Set([]byte(in), []string{"a", "b"}, rawjson.Value("1"))
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v, want %s", in, err, want)
		}
	}
}

func TestPasteAfterOtherEdits(t *testing.T) {
	path := []string{"s", "b"}
	_, clip, err := Cut([]byte("{\"s\": {\n  \"a\": 1,\n  // about b\n  \"b\": [2 /* two */]\n}}"), path)
	if err != nil {
		t.Fatal(err)
	}
	for in, want := range map[string]string{
		"{\"s\": {\n  \"a\": 1,\n  \"c\": 3\n}}":        "{\"s\": {\n  \"a\": 1,\n  \"b\": [2 /* two */],\n  \"c\": 3\n}}",
		"{\"s\": {\n  \"a\": 9\n  // about b\n}}":       "{\"s\": {\n  \"a\": 9,\n  // about b\n  \"b\": [2 /* two */]\n}}",
		"{\"s\": {\n  \"a\": 1\n  // about b, gone\n}}": "{\"s\": {\n  \"a\": 1,\n  \"b\": [2 /* two */]\n  // about b, gone\n}}",
		`{}`: "{\n  \"s\": {\n  \"b\": [2 /* two */]}\n}",
	} {
		if got, err := Paste([]byte(in), path, clip); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if _, err := Paste([]byte(`{"s": {"b": 0}}`), path, clip); !errors.Is(err, ErrExists) {
		t.Errorf("pasting over a member: %v", err)
	}
}

// FuzzEdits checks that an edit changes one member alone, and is reversed exactly.
func FuzzEdits(f *testing.F) {
	for _, seed := range []string{
		"", "// c", "{}", "{ /* c */ }", `{"s":{}}`, `{"s":{"a":1,"b":2}}`, "{\"s\": {\n\"a\": 1 \n, \"b\": 2 /* c */ ,\n}}",
		"\uFEFF{\r\n\t\"s\": {\r\n\t\t// c\r\n\t\t\"a\": {}, // d\r\n\t\t\"b\": [],\r\n\t},\r\n}", "{\"s\":{ // c\n\"a\":1}}",
	} {
		f.Add([]byte(seed), "a")
		f.Add([]byte(seed), "b")
	}
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		before, err := Standardize(data)
		path := []string{"s", strings.ToValidUTF8(name, "")}
		_, i, shapeErr := find(data, path)
		if err != nil || shapeErr != nil {
			return
		}
		must := func(data []byte, err error) []byte {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
			return data
		}
		others := func(plain []byte) string {
			root := rawjson.AsObject(plain)
			return string(rawjson.Minify(root.Without("s").JSON())) + string(rawjson.Minify(root.Object("s").Without(path[1]).JSON()))
		}
		for want, edited := range map[string][]byte{"[7]": must(Set(data, path, rawjson.Value("[7]"))), "": must(Delete(data, path))} {
			after := must(Standardize(edited))
			if got := rawjson.Minify(rawjson.AsObject(after).Object("s").Get(path[1])); string(got) != want || others(after) != others(before) {
				t.Fatalf("%q became %q", data, edited)
			}
		}
		var back []byte
		if i < 0 {
			edited, added, err := Add(data, path, rawjson.Value(`{"k":1}`))
			back = must(Retract(must(edited, err), path, added))
		} else {
			edited, clip, err := Cut(data, path)
			if o, _, _ := find(data, path); hasRepeat(o) {
				return
			}
			back = must(Paste(must(edited, err), path, clip))
		}
		if string(back) != string(data) {
			t.Fatalf("%q came back as %q", data, back)
		}
	})
}

func hasRepeat(o *object) bool {
	for i, m := range o.members {
		if o.index(m.name) != i {
			return true
		}
	}
	return false
}

func TestAnItemIsAppendedAndRetracted(t *testing.T) {
	for before, after := range map[string]string{
		`{"a": {"b": [1, 2]}}`:                `{"a": {"b": [1, 2, "x"]}}`,
		`{"a": {"b": []}}`:                    `{"a": {"b": [ "x"]}}`,
		"{\"a\": {\"b\": [\n\t1, // one\n]}}": "{\"a\": {\"b\": [\n\t1, // one\n\t\"x\",\n]}}",
		`{"c": 1}`:                            `{"c": 1, "a": {"b": ["x"]}}`,
		"{\n  \"a\": {\"b\": [ ]}\n}":         "{\n  \"a\": {\"b\": [\n    \"x\"\n  ]}\n}",
	} {
		got, added, err := Add([]byte(before), []string{"a", "b", End}, rawjson.Quote("x"))
		if err != nil || string(got) != after {
			t.Errorf("%q became %q, %v", before, got, err)
		}
		array, _ := Get(got, []string{"a", "b"})
		items, _ := rawjson.ParseArray(array)
		if got, err = Retract(got, []string{"a", "b", Item(len(items) - 1)}, added); err != nil || string(got) != before {
			t.Errorf("%q came back as %q, %v", before, got, err)
		}
	}
	if _, _, err := Add([]byte(`{"a": {}}`), []string{"a", End}, rawjson.Quote("x")); err == nil || !strings.Contains(err.Error(), "must hold an array") {
		t.Errorf("appending to an object: %v", err)
	}
}
