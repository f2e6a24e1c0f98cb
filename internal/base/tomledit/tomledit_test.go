package tomledit

import (
	"errors"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
)

const scattered = `text = """
[s.a]
"""

# About a.
[s.a]
list = [
  1, # one
]

[other]
k = 1

[s."a".env]
V = 'x'
`

func TestCutLeavesDecoysAndComments(t *testing.T) {
	got, _, err := Cut([]byte(scattered), []string{"s", "a"})
	if want := "text = \"\"\"\n[s.a]\n\"\"\"\n\n# About a.\n\n[other]\nk = 1\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAdd(t *testing.T) {
	for in, want := range map[string]string{
		"":                   "[s.\"a b\"]\nc = \"x\\\"\\n\"\ne = { K = [1] }\n",
		"\uFEFFk = 1\r\n# c": "\uFEFFk = 1\r\n# c\r\n\r\n[s.\"a b\"]\r\nc = \"x\\\"\\n\"\r\ne = { K = [1] }\r\n",
		"s = {} # none\n":    "s = { \"a b\" = { c = \"x\\\"\\n\", e = { K = [1] } } } # none\n",
	} {
		got, _, err := Add([]byte(in), []string{"s", "a b"}, rawjson.Value(`{"c":"x\"\n","e":{"K":[1]}}`))
		if err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v", in, got, err)
		}
	}
	for in, want := range map[string]error{"[s]\na.c = 1": errExists, "s = 1": errLayout, "[[s]]": errLayout} {
		if _, _, err := Add([]byte(in), []string{"s", "a"}, rawjson.Value(`{}`)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", in, err, want)
		}
	}
}

func TestPasteAfterOtherEdits(t *testing.T) {
	for _, c := range []struct{ name, original, edited, want string }{
		{"a key was added above", "[t]\nk = 1\n\n[s.a]\nc = 1\n", "[t]\nk = 1\nnew = 2", "[t]\nk = 1\nnew = 2\n\n[s.a]\nc = 1\n"},
		{"its neighbour went", "[t]\n[s.a] # mine\n[u]\n", "[u]\n", "[u]\n[s.a] # mine\n"},
		{"its parent's header went", "[s]\na = {c = 1}\n", "[u]\n", "[u]\n\n[s.a]\nc = 1\n"},
	} {
		_, clip, _ := Cut([]byte(c.original), []string{"s", "a"})
		if got, err := Paste([]byte(c.edited), []string{"s", "a"}, clip); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestErrorsGiveTheLine(t *testing.T) {
	for _, in := range []string{"a = 1\nb = \n", "[a]\n[a]\n", "a = 1\na = 2\n"} {
		if _, err := Standardize([]byte(in)); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%q: %v", in, err)
		}
	}
}

// FuzzEdits checks that an edit is either refused or reversed exactly.
func FuzzEdits(f *testing.F) {
	for _, seed := range []string{
		"", "# c", scattered, "\uFEFF[s]\r\na = { c = nan }\r\nb.c = 1979-05-27", "s.a.c = 1\ns.b.c = 2\n[[t]]\n[s.a.e]\n[[t]]\n",
		"s = {a.c = 1,b = {}, a.d = 2} # c\n", " [ s . 'a' ] # c\n\n\n\t[s.b]",
	} {
		f.Add([]byte(seed), "a")
		f.Add([]byte(seed), "new")
	}
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		if _, err := Standardize(data); err != nil {
			return
		}
		name = strings.ToValidUTF8(name, "")
		path := []string{"s", name}
		var back []byte
		edited, added, err := Add(data, path, rawjson.Marshal(map[string]string{name: name}))
		if err == nil {
			back, err = Retract(edited, path, added)
		} else if errors.Is(err, errExists) {
			var clip Clipping
			if edited, clip, err = Cut(data, path); err == nil {
				back, err = Paste(edited, path, clip)
			}
		}
		if refused := edited == nil && errors.Is(err, errLayout); !refused && (err != nil || string(back) != string(data)) {
			t.Fatalf("%q came back as %q, %v", data, back, err)
		}
	})
}
