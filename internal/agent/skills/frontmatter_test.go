package skills

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestFrontmatterAsPeopleWriteIt(t *testing.T) {
	const clean = "---\nname: pdf\ndescription: Fill in forms\n---\nBody\n---\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	described := func(value string) string { return strings.Replace(clean, "Fill in forms", value, 1) }
	for name, test := range map[string]struct{ text, want string }{
		"clean":            {clean, ""},
		"BOM and CRLF":     {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), ""},
		"CR":               {strings.ReplaceAll(clean, "\n", "\r"), ""},
		"UTF-16":           {utf16, ""},
		"loose fences":     {"\n\n--- \nName: pdf\n# note\nDESCRIPTION: Fill in forms\n...", ""},
		"folded":           {described(">-\n  Fill in\n\n  forms"), ""},
		"literal":          {described("|\n  Fill in\n  forms"), ""},
		"wrapped":          {described("Fill in\n  forms"), ""},
		"on the next line": {described("\n  Fill in\n  forms"), ""},
		"quoted":           {described(`"Fill\tin\e forms" # note`), ""},
		"repeated":         {described("old\ndescription: 'Fill in forms'"), ""},
		"CJK":              {described("填写表单：税务"), "填写表单：税务"},
		"dashes":           {described("a --- b"), "a --- b"},
		"a number":         {described("1.10"), "1.10"},
		"a list":           {described("\n  - fill\n  - sign"), "fill, sign"},
	} {
		want := test.want
		if want == "" {
			want = "Fill in forms"
		}
		if got := parseFrontmatter([]byte(test.text), "pdf"); !got.readable || got.description != want || got.problems != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFrontmatterProblems(t *testing.T) {
	for _, test := range []struct {
		text, message     string
		line              int
		readable, serious bool
	}{
		{"", "empty", 1, false, true},
		{"\n# Title\n", "no frontmatter", 2, false, true},
		{"---\nname: pdf\n", "never closed", 1, false, true},
		{"---\n" + strings.Repeat("# long\n", 10000), "64 KiB", 1, false, true},
		{"---\nname: pdf\ndescription: \"open\n---\n", "not valid YAML", 3, false, true},
		{"\n---\r\nname: pdf\r\ntags: [a, b\r\n---\n", "not valid YAML", 4, false, true},
		{"---\njust words\n---\n", "key: value", 1, false, true},
		{"---\nname: pdf\n---\n", "no description", 1, true, true},
		{"---\nname: pdf\ndescription: caf\xe9\n---\n", "not UTF-8", 3, true, true},
		{"---\nname: pdf\ndescription: " + strings.Repeat("字", 1025) + "\n---\n", "1025 characters", 3, true, false},
		{"---\ndescription: d\nname: Other\n---\n", "not the folder's", 3, true, false},
		{"---\nname: pdf\ndescription: Fix bug #12\n---\n", "ends at the #", 3, true, false},
		{"---\ndescription: d\n---\n", "no name", 1, true, false},
	} {
		got := parseFrontmatter([]byte(test.text), "pdf")
		if len(got.problems) == 0 || got.readable != test.readable {
			t.Errorf("%.40q: got %+v", test.text, got)
		} else if p := got.problems[0]; !strings.Contains(p.Message, test.message) || p.Line != test.line || p.Serious != test.serious {
			t.Errorf("%.40q: got %#v", test.text, p)
		}
	}
}

func TestUnquotedColonIsForgiven(t *testing.T) {
	got := parseFrontmatter([]byte("---\nname: pdf\ndescription: Use when: a form\n  has fields: many\nargument-hint: [a] [b]\nversion: '2'\n---\n"), "pdf")
	if got.description != "Use when: a form has fields: many" || got.version != "'2'" || len(got.problems) != 1 || got.problems[0].Serious || got.problems[0].Line != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestStrayQuotesAreForgiven(t *testing.T) {
	for _, text := range []string{`"Ship it" requests`, `[beta] Fill in forms`, `'It's here'`, `"Say "hi" first"`} {
		got := parseFrontmatter([]byte("---\nname: \"pdf\"\ndescription: "+text+"\n---\n"), "pdf")
		if got.description != text || len(got.problems) != 1 || got.problems[0].Serious {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestOtherSpacesAreForgiven(t *testing.T) {
	got := parseFrontmatter([]byte("---\nname:\u00a0pdf\ndescription: >\n\tFill in\nmetadata:\n\tversion: 2\n---\n"), "pdf")
	if got.description != "Fill in" || got.version != "2" || len(got.problems) != 1 || got.problems[0].Serious {
		t.Errorf("got %+v", got)
	}
}

func TestVersionIsAsTyped(t *testing.T) {
	for fields, want := range map[string]string{
		"version: 1.10":                          "1.10",
		`version: "1.0" # first`:                 `"1.0" # first`,
		"metadata:\n  version: 2.0":              "2.0",
		`metadata: {version: "3", by: me}`:       "3",
		"version: 1\nmetadata:\n  version: 2":    "2",
		"requires:\n  version: 9\nversion:":      "",
		"metadata:\n  version:\n    1.2.3\na: b": "1.2.3",
	} {
		if got := parseFrontmatter([]byte("---\n"+fields+"\n---\n"), "pdf").version; got != want {
			t.Errorf("%q: got %q, want %q", fields, got, want)
		}
	}
}

func TestAnyDescriptionStaysText(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"a", ": ", " #", "\n---\n", "----", "\nname: x", `"`, `\`, "null", "...", "- "}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace(strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "pieces"), ""))
		got := parseFrontmatter([]byte("---\nname: pdf\ndescription: "+yamlText(text)+"\n---\n"), "pdf")
		if got.description != oneLine(text) || len(got.problems) > 0 && strings.Contains(got.problems[0].Message, "YAML") {
			t.Fatalf("%s was read as %+v", yamlText(text), got)
		}
	})
}

func FuzzFrontmatter(f *testing.F) {
	for _, seed := range []string{"name: a\ndescription: >\n  b\n", "description: a: b\nversion: 1", "metadata: &m {version: !!str 1}\nx: *m", "? a\n: |\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, fields string) {
		got := parseFrontmatter([]byte("---\n"+fields+"\n---\n"), "a")
		if !got.readable && (len(got.problems) == 0 || !got.problems[0].Serious || got.problems[0].Line < 1) {
			t.Errorf("dropped silently: %+v", got)
		}
	})
}
