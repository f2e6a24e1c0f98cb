package toon

import (
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/testkit"
)

func TestSpecificationCases(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testkit.Corpus(t, "toon"), "*.json"))
	count := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		suite, _ := rawjson.ParseObject(data)
		for _, item := range suite.Array("tests") {
			test := rawjson.AsObject(item)
			var options Options
			if delimiter := test.Object("options").Text("delimiter"); delimiter != "" {
				options.Delimiter = delimiter[0]
			}
			if indent := test.Object("options").Get("indentSize"); indent != nil {
				options.Indent = int(indent[0] - '0')
			}
			root, err := rawjson.ParseTree(string(test.Get("input")))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := options.Encode(&root); err != nil || got != test.Text("expected") {
				t.Errorf("%s: got %q, %v; want %q", test.Text("name"), got, err, test.Text("expected"))
			}
			count++
		}
	}
	if count < 173 {
		t.Errorf("ran %d cases, want 173", count)
	}
}

var examples = [][2]string{
	{`{"z":1,"a":{"b":[]},"e":{}}`, "z: 1\na:\n  b: []\ne:"},
	{`{"id":9007199254740993,"big":123456789012345678901234567890}`, "id: 9007199254740993\nbig: 123456789012345678901234567890"},
	{`[1.0,-0,1e6,0.10000000000000000001,1E-7,25e20]`, "[6]: 1,0,1000000,0.10000000000000000001,1e-7,2.5e+21"},
	{`[{"a":1,"n":{"x":"p,q"}},{"n":{"x":"05"},"a":2}]`, "[2]{a,n{x}}:\n  1,\"p,q\"\n  2,\"05\""},
	{`{"m":{"k 1":{"v":1},"k2":{"v":2}}}`, "m[2:]{v}:\n  \"k 1\": 1\n  k2: 2"},
	{`[{"a":[1],"b":"\b\n"},{},[[]],"-"]`, "[4]:\n  - a[1]: 1\n    b: \"\\u0008\\n\"\n  -\n  - [1]:\n    - [0]:\n  - \"-\""},
}

func TestEncode(t *testing.T) {
	for _, example := range examples {
		if got, err := Encode([]byte(example[0])); err != nil || got != example[1] {
			t.Errorf("%s: got %q, %v; want %q", example[0], got, err, example[1])
		}
	}
}

func TestRefusesWhatItWouldCorrupt(t *testing.T) {
	for _, input := range []string{`{"a":1,"a":2}`, `["\ud83d"]`, `{"\ud83d":1}`, `{"a":`, `[1] x`, ``, strings.Repeat("[", 5000) + strings.Repeat("]", 5000)} {
		if got, err := Encode([]byte(input)); err == nil {
			t.Errorf("%.20s: got %q, want an error", input, got)
		}
	}
}

func TestNumbersKeepTheirValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE][+-]?[0-9]{1,2})?`).Draw(t, "number")
		respelled := canonicalNumber(number)
		want, _ := new(big.Rat).SetString(number)
		if got, ok := new(big.Rat).SetString(respelled); !ok || got.Cmp(want) != 0 || !rawjson.Valid([]byte(respelled)) {
			t.Fatalf("%s became %s", number, respelled)
		}
	})
}

func FuzzEncode(f *testing.F) {
	for _, example := range examples {
		f.Add(example[0])
	}
	f.Fuzz(func(t *testing.T, input string) {
		got, err := Encode([]byte(input))
		if err == nil && (strings.Contains(got+"\n", " \n") || strings.Contains(got, "\n\n")) {
			t.Errorf("trailing space or blank line in %q", got)
		}
	})
}
