package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch gives the test a home of its own, with a project folder inside.
func scratch(t testing.TB) (user string, opts Options) {
	user = t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PITH_") || strings.HasPrefix(name, "MCPTOON_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	return user, Options{Home: Home(), Dir: filepath.Join(user, "project")}
}

func write(t testing.TB, path, text string) { must(t, atomicfile.WritePrivate(path, []byte(text))) }

func load(t testing.TB, opts Options) *Config {
	t.Helper()
	c, err := Load(opts)
	must(t, err)
	return c
}

func hasServers(t *testing.T, c *Config, want string) {
	t.Helper()
	var got []string
	for _, s := range c.Servers {
		got = append(got, s.Name+"="+s.Display())
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("the servers are %q, want %s (warnings: %q)", got, want, c.Warnings)
	}
}

func TestEntries(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command": "npx", "args": ["-p", 8080, true], "env": {"N": 1.0, "GONE": null}, "autoApprove": []}`: `{"type":"stdio","command":"npx","args":["-p","8080","true"],"env":{"N":"1.0"}}`,
		`{"args": ["pkg"], "transport": "stdio", "command": ["npx", "-y"], "env": {}}`:                       `{"type":"stdio","command":"npx","args":["-y","pkg"]}`,
		`{"Command": "a", "Exclude_Tools": "x, y*", "disabledTools": ["z"], "enabled": false}`:               `{"type":"stdio","command":"a","excludeTools":["x","y*","z"],"disabled":true}`,
		`{"url": "https://h.example/sse?k=1", "timeout": "2.5"}`:                                             `{"type":"sse","url":"https://h.example/sse?k=1","timeout":2.5}`,
		`{"url": "https://sse/mcp?next=/sse"}`:                                                               `{"type":"http","url":"https://sse/mcp?next=/sse"}`,
		`{"serverUrl": "https://h.example/sse", "type": "Streamable-HTTP"}`:                                  `{"type":"http","url":"https://h.example/sse"}`,
		`{"url": "${URL}", "auth": "oauth", "sse_read_timeout": 9}`:                                          `{"type":"http","url":"${URL}","timeout":9}`,
		`{"url": "http://h.example", "auth": "tok"}`:                                                         `{"type":"http","url":"http://h.example","headers":{"Authorization":"Bearer tok"}}`,
		`{"url": "http://h.example", "oauth": {"CLIENT_ID": "c", "scopes": "a b", "callbackPort": 80}}`:      `{"type":"http","url":"http://h.example","oauth":{"clientId":"c","scopes":["a","b"],"callbackPort":80}}`,
		`{"command": "https://h.example/mcp", "args": ["-H", "A=b:c", "--auth", "none", "--header=D: e=f"]}`: `{"type":"http","url":"https://h.example/mcp","headers":{"A":"b:c","D":"e=f"}}`,
	} {
		c, err := Parse([]byte(`{"mcpServers": {"名.x": ` + entry + `}}`))
		if err != nil || string(rawjson.Marshal(c.Servers[0])) != want || len(c.Warnings) > 0 {
			t.Errorf("%s: got %+v, %v", entry, c, err)
		}
	}
}

func TestABadEntryHidesNoOther(t *testing.T) {
	_, opts := scratch(t)
	for entry, want := range map[string]string{
		`"SECRET"`: "the entry is a string",
		`{}`:       `neither "command" nor "url"`,
		`{"command": "a", "url": "http://SECRET"}`:                        "both",
		`{"command": "a", "args": "-k SECRET"}`:                           "one string for each argument",
		`{"command": "a", "args": [["SECRET"]]}`:                          `item 1 of "args" is an array`,
		`{"command": "a", "env": ["K=SECRET"]}`:                           `"env" is an array`,
		`{"command": "a", "env": {"K=SECRET": ""}}`:                       `holds "="`,
		`{"command": "a", "excludeTools": {"x": 1}}`:                      `"excludeTools" is an object`,
		`{"command": "a", "disabled": "maybe"}`:                           "on or off",
		`{"command": "a", "timeout": -1}`:                                 "must be a number",
		`{"url": "h.example/SECRET"}`:                                     "starts with http",
		`{"url": "wss://h.example", "type": "ws"}`:                        `unknown transport "ws"`,
		`{"url": "http://h.example", "headers": {"A": "SECRET\r\nB: c"}}`: "line break",
	} {
		text := `{"mcpServers": {"a": {"command": "a"}, "bad": ` + entry + `, "z": {"command": "z"}}}`
		write(t, Path(opts.Home), text)
		c := load(t, opts)
		hasServers(t, c, "a=a; z=z")
		_, lookupErr := c.Server("bad")
		_, strictErr := Parse([]byte(text))
		for _, message := range []string{hint.Text(errors.Join(c.Warnings...)), hint.Text(lookupErr), hint.Text(strictErr)} {
			if !strings.Contains(message, want) || strings.Contains(message, "SECRET") {
				t.Errorf("%s: got %s, want %s", entry, message, want)
			}
		}
	}
}

func TestSlipsAreNamed(t *testing.T) {
	_, opts := scratch(t)
	for text, want := range map[string]string{
		`{"mcpServers": {"a": {"command": "a", "exludeTools": []}}}`: `did you mean "excludeTools"`,
		`{"mcpServer": {}}`:                                           `did you mean "mcpServers"`,
		`{"a": {"command": "a"}}`:                                     `put it inside "mcpServers"`,
		`{"mcpServers": []}`:                                          "must be an object",
		`{"settings": {"buget": 1}}`:                                  `did you mean "budget"`,
		`{"settings": {"budget": 5}}`:                                 "from 100",
		`{"policies": {"a": "raw"}}`:                                  `"server:tool"`,
		`{"servers": {"a": {"command": "a"}, "a": {"command": "b"}}}`: "defined twice",
	} {
		write(t, Path(opts.Home), text)
		if c := load(t, opts); len(c.Warnings) != 1 || !strings.Contains(hint.Text(c.Warnings[0]), want) || c.Settings != Defaults() {
			t.Errorf("%s: got %q, want %s", text, c.Warnings, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	_, opts := scratch(t)
	hasServers(t, load(t, opts), "")
	for text, want := range map[string]string{
		"": "", "\uFEFF\r\n": "", "// nothing yet": "", `{"mcpServers": null}`: "",
		"\uFEFF// mine\r\n{\"MCPServers\": {\r\n\t/* c */ \"a\": {\"command\": \"x//y\",},\r\n}} // end": "a=x//y",
	} {
		write(t, Path(opts.Home), text)
		hasServers(t, load(t, opts), want)
	}
	for text, want := range map[string]string{"{\n\"a\": SECRET}": "line 2", "[]": "an object", `{"version": 2}`: "update pith", "\xff\xfe{\x00}\x00": "UTF-8"} {
		write(t, Path(opts.Home), text)
		if _, err := Load(opts); err == nil || !strings.Contains(hint.Text(err), want) || !strings.Contains(hint.Text(err), "config.json") || strings.Contains(hint.Text(err), "SECRET") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLayersAndStaleness(t *testing.T) {
	user, opts := scratch(t)
	c := load(t, opts)
	step := func(want string, change func()) {
		t.Helper()
		if c.Stale() {
			t.Error("stale before the change")
		}
		if change(); !c.Stale() {
			t.Error("not stale after the change")
		}
		c = load(t, opts)
		hasServers(t, c, want)
	}
	put := func(path, text string) func() { return func() { write(t, filepath.Join(user, path), text) } }
	trust := func() {
		files, err := ProjectFiles(opts.Home, opts.Dir)
		must(t, err)
		must(t, SetTrust(t.Context(), opts.Home, files, true))
	}
	step("m=toml x; t=toml", put(".mcptoon/config.toml", "[servers.t]\ncommand = 'toml'\n[servers.m]\ncommand = ['toml', 'x']"))
	step("m=json; t=toml", put(".mcptoon/config.json", `{"servers": {"m": {"command": ["json"]}}}`))
	step("b=own; a=own 1", put(".pith/config.json", `{"mcpServers": {"b": {"command": "own"}, "a": {"command": "own", "args": ["1"], "excludeTools": ["x"]}}}`))
	step("b=own; a=own 1", put("project/.pith.json", `{"mcpServers": {"b": {"command": "project"}, "a": {"args": ["2"], "excludeTools": ["y"]}}}`))
	if len(c.Warnings) != 1 || !strings.Contains(hint.Text(c.Warnings[0]), "pith trust") {
		t.Errorf("an untrusted file gave %q", c.Warnings)
	}
	step("b=project; a=own 2", trust)
	if a, _ := c.Server("A"); a.Allows("x") || a.Allows("y") || !a.Allows("z") {
		t.Errorf("the amended server is %+v", a)
	}
	step("b=own; a=own 1", put("project/.pith.json", `{"mcpServers": {"b": {"command": 7, "args": {}}}}`))
	step("a=own 1", trust) // not the user's b, which the project meant to replace

	for name, text := range map[string]string{"MCPTOON_SERVERS": `{"servers": {"a": {"command": "inline"}}}`, "PITH_SERVERS": `{"a": {"command": "inline"}}`} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, text)
			hasServers(t, load(t, opts), "a=inline")
		})
	}
}

func TestMcptoonHome(t *testing.T) {
	user, _ := scratch(t)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(user, "xdg"))
	for _, c := range []struct{ made, want string }{{"other", "xdg/mcptoon"}, {".mcptoon", ".mcptoon"}, {"xdg/mcptoon", "xdg/mcptoon"}} {
		must(t, os.MkdirAll(filepath.Join(user, c.made), 0o700))
		if got := McptoonHome(); got != filepath.Join(user, c.want) {
			t.Errorf("with %s: got %s", c.made, got)
		}
	}
}

func TestServerLookup(t *testing.T) {
	c, err := Parse([]byte(`{"github": {"command": "1"}, "Db": {"command": "2"}, "DB": {"command": "3"}}`))
	must(t, err)
	for name, want := range map[string]string{"GitHub": "1", "DB": "3", "db": `"Db" or "DB"`, "githb": `did you mean "github"`, "wiki": "github, Db, DB"} {
		if s, err := c.Server(name); s.Command != want && (err == nil || !strings.Contains(hint.Text(err), want)) {
			t.Errorf("%s: got %q, %v; want %s", name, s.Command, err, want)
		}
	}
}

func TestMode(t *testing.T) {
	c, err := Parse([]byte(`{"servers": {"a:b": {"command": "x"}}, "settings": {"compress": "TOON", "footer": false, "Budget": 500.0, "lang": "zh"},
		"policies": {"a:b:*": "lossless", "a:b:read": "raw", "*:read": "smart"}}`))
	must(t, err)
	if got := c.Mode("a:b", "read") + c.Mode("a:b", "list") + c.Mode("c", "read") + c.Mode("c", "list"); got != "rawlosslesssmarttoon" {
		t.Errorf("the modes are %s", got)
	}
	want := Defaults()
	want.Compress, want.Footer, want.Budget = "toon", false, 500
	if c.Settings != want || c.Policies()[2] != (Policy{"a:b", "read", "raw"}) || len(c.Warnings) > 0 {
		t.Errorf("got %+v", c)
	}
}

// FuzzParse checks that whatever is read can be shown, written and read back.
func FuzzParse(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": ["x", "${A:-${B}}"], "env": {"K": 1}}}} // c`)
	f.Add(`{"a": {"command": "http://u:p@h/sse?k=${env:V}", "args": ["-H", "a: b"], "oauth": {"scopes": "a b"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text))
		if err != nil || !utf8.ValidString(text) {
			return
		}
		for _, s := range c.Servers {
			expanded, _ := s.Expand(func(name string) (string, bool) { return name, len(name) > 1 })
			Redact(s.Display(), Secrets(expanded, s))
			d := &Document{}
			if _, err := d.SetServer(s); err != nil {
				t.Fatal(err)
			}
			if back, err := d.Config().Server(s.Name); err != nil || back.Fingerprint() != s.Fingerprint() {
				t.Fatalf("%+v came back as %+v, %v", s, back, err)
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	_, opts := scratch(b)
	var entries []string
	for i := range 26 {
		entries = append(entries, fmt.Sprintf(`"server%d": {"command": "npx", "args": ["-y", "@example/server"], "env": {"TOKEN": "${TOKEN}"}}`, i))
	}
	for name, lead := range map[string]string{"plain": "", "commented": "// mine\n"} {
		write(b, Path(opts.Home), lead+`{"mcpServers": {`+strings.Join(entries, ",\n")+`}}`)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				load(b, opts)
			}
		})
	}
	c := load(b, opts)
	b.Run("stale", func(b *testing.B) {
		for b.Loop() {
			c.Stale()
		}
	})
}
