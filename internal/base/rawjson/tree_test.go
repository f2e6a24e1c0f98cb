package rawjson

import (
	"strings"
	"testing"
)

func TestTreeKeepsOrderAndSpelling(t *testing.T) {
	root, err := ParseTree(` { "z" : [ 1.0 , -0, 9007199254740993 ], "a\"" : "\u00e9\/\\", "s": "\ud83d", "e": {} } `)
	if want := `{"z":[1.0,-0,9007199254740993],"a\"":"é/\\","s":"\ud83d","e":{}}`; err != nil || string(root.AppendJSON(nil)) != want {
		t.Fatalf("got %s, %v", root.AppendJSON(nil), err)
	}
	if _, exact := root.Member("s", 0).ExactText(); exact {
		t.Error("a lone surrogate is reported as exact")
	}
}

func TestTreeRefusesWhatItCannotHold(t *testing.T) {
	for _, text := range []string{`{"\ud83d":1}`, `{"a":}`} {
		if _, err := ParseTree(text); err == nil {
			t.Errorf("%s: no error", text)
		}
	}
}

func TestWhatOtherNotationsCannotCarry(t *testing.T) {
	for _, text := range []string{`{"a":1,"\u0061":2}`, `[{` + strings.Repeat(`"a":1,`, 40) + `"b":2}]`, strings.Repeat("[", 300) + strings.Repeat("]", 300)} {
		if root, err := ParseTree(text); err != nil || root.CheckPortable() == nil {
			t.Errorf("%s: taken for portable, or %v", text, err)
		}
	}
}

func FuzzParseTree(f *testing.F) {
	for _, seed := range []string{`1`, `"a\\"`, ` [ {"a" : [true,null]} , -1e5]`, `{"":{}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, err := ParseTree(text)
		if err != nil {
			return
		}
		got := root.AppendJSON(nil)
		if !Valid(got) || !strings.Contains(text, `\`) && string(got) != string(Minify(Value(text))) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
