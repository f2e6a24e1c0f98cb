//go:build unix

package commands

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend/argv"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/schema"
	"github.com/pith/pith/internal/tool/schema/schematest"
)

// Each server's first tool goes through its script, and the rest straight to the bridge.
func TestEveryRealToolGetsEveryFlag(t *testing.T) {
	s, tools := newShell(t), schematest.Catalogs(t)
	servers := map[string]config.Server{}
	for _, tool := range tools {
		servers[tool.Server] = config.Server{Command: "mockserver", Args: []string{"-catalog", must(filepath.Abs(testkit.Corpus(t, "catalogs", tool.Server+".json"))), "-journal", "journal"}}
	}
	if err := os.WriteFile(filepath.Join(s.home, "servers.json"), rawjson.Marshal(map[string]map[string]config.Server{"mcpServers": servers}), 0o600); err != nil {
		t.Fatal(err)
	}
	s.cliMode("--config", "servers.json")
	b := s.bridge(tools[0].Server)
	for i, tool := range tools {
		words, want := flagsFor(tool)
		if err := os.Truncate(filepath.Join(s.home, "journal"), 0); err != nil {
			t.Fatal(err)
		}
		if i == 0 || tools[i-1].Server != tool.Server {
			s.expect(0, "", tool.Server, words...)
		} else if status, text := b.post(`{"command":`+testkit.Quote(tool.Server)+`,"argv":`+string(rawjson.Marshal(words))+`}`, func(*http.Request) {}); status != http.StatusOK {
			t.Errorf("%s %q: %s", tool.Server, words, text)
		}
		if params := `{"name":` + testkit.Quote(tool.Name) + `,"arguments":` + string(want.JSON()) + `}`; !strings.Contains(s.read("journal"), params) {
			t.Errorf("%s %q\n got %s\nwant %s", tool.Server, words, s.read("journal"), params)
		}
	}
	t.Logf("called %d tools of %d servers", len(tools), len(servers))
}

// flagsFor returns a command line that sets every property, and the arguments that it means.
func flagsFor(tool schematest.Tool) (words []string, arguments rawjson.Object) {
	root := schema.Parse(tool.Schema)
	words, names := []string{argv.Kebab(tool.Name)}, root.Names()
	for _, name := range root.Missing(nil) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		flag, value := argv.Kebab(name), schematest.Example(root.Property(name), 3)
		if slices.Contains([]string{"help", "json", "quiet"}, flag) {
			flag = "arg-" + flag
		}
		text := string(value)
		if value.Kind() == '"' {
			text = rawjson.Unquote(value)
		}
		words, arguments = append(words, "--"+flag, text), arguments.With(name, value)
	}
	return words, arguments
}
