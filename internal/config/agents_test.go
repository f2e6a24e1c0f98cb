package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
)

func TestForAgent(t *testing.T) {
	home, shop := t.TempDir(), t.TempDir()
	if err := os.MkdirAll(filepath.Join(shop, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	text := `{"mcpServers": {
		"added": {"command": "added"},
		"db": {"command": "one", "importedFrom": "a"},
		"db-b": {"command": "two", "importedFrom": "b"},
		"db-shop": {"command": "three", "importedFrom": "a"}},
	"agents": {
		"a": {"servers": {"db": "db", "removed": "removed"}, "projects": {` + string(rawjson.Quote(shop)) + `: {"db": "db-shop", "added": ""}}},
		"b": {"servers": {"db": "db-b"}}}}`
	if err := os.WriteFile(Path(home), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ agent, dir, inline, want string }{
		{"a", home, "", "added=added db=one"},
		{"a", shop, "", "db=three"},
		{"a", filepath.Join(shop, "web"), "", "db=three"},
		{"b", shop, "", "added=added db=two"},
		{"b", shop, `{"db": {"command": "override"}}`, "added=added db=override"},
		{"c", shop, "", "added=added"},
		{"", home, "", "added=added db=one db-b=two"},
		{"", shop, "", "added=added db=one db-b=two db-shop=three"},
	} {
		t.Setenv("PITH_SERVERS", c.inline)
		cfg, err := Load(Options{Home: home})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range cfg.ForAgent(c.agent, c.dir) {
			got = append(got, s.Name+"="+s.Command)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("agent %q in %s gets %v, want %s", c.agent, c.dir, got, c.want)
		}
	}
}
