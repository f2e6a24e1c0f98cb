package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// serve starts a gateway in a folder of the home.
func (h home) serve(dir string, args ...string) *testkit.Host {
	cmd := h.command(append([]string{"serve"}, args...)...)
	cmd.Dir = filepath.Join(h.dir, dir)
	return testkit.Connect(h, cmd)
}

// say returns "" if the server's tool ran, and otherwise what the model is told.
func say(agent *testkit.Host, server string) string {
	if got := agent.Call("pith_call", `{"tool": "`+server+`_say", "arguments": {"text": "hello"}}`); got.Text() != "hello" {
		return got.Text()
	}
	return ""
}

func TestRulesHoldWhereAndWhenTheTakeoverCouldNotSeeThem(t *testing.T) {
	t.Parallel()
	h := home{t, t.TempDir()}
	h.write(".claude.json", `{"mcpServers": {"a": {"command": "mockserver"}, "b": {"command": "mockserver"}}}`)
	h.write("shop/.claude/settings.json", `{"permissions": {"deny": ["mcp__a__say"]}}`)
	h.write("blog/x", "")
	h.run("quickstart", "--mode", "gateway")
	h.run("add", "extra", "--", "mockserver")
	shop, blog := h.serve("shop", "--agent", "claude-code"), h.serve("blog", "--agent", "claude-code")
	if got := say(shop, "a"); !strings.Contains(got, `the deny rule "mcp__a__say" in `+filepath.Join(h.dir, "shop")) || say(shop, "b")+say(blog, "a") != "" {
		t.Errorf("in the project with the rule: %q", got)
	}
	if got := shop.Call("pith_search", `{"query": "say", "server": "a"}`).Text(); strings.Contains(got, "a_say") {
		t.Errorf("a search finds the denied tool: %s", got)
	}

	refused := func(server, reason string) {
		t.Helper()
		testkit.Eventually(t, reason, func() bool { return strings.Contains(say(blog, server), reason) })
	}
	h.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__b"]}}`)
	refused("b", `the deny rule "mcp__b"`)
	h.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__b"`)
	refused("a", filepath.Join(h.dir, ".claude", "settings.json"))
	if got := say(blog, "extra"); got != "" {
		t.Errorf("a server that was added to pith: %s", got)
	}
	h.write(".claude/settings.json", `{}`)
	testkit.Eventually(t, "the mended file", func() bool { return say(blog, "a")+say(blog, "b") == "" })

	// A running agent saves its old copy, and has the servers directly again.
	old, _ := os.ReadFile(filepath.Join(h.dir, ".claude.json.bak"))
	h.write(".claude.json", string(old))
	refused("a", "has its own entry for it")
}

func TestAPlainGatewayKnowsItsAgentByItsGreeting(t *testing.T) {
	t.Parallel()
	h := home{t, t.TempDir()}
	h.run("add", "a", "--", "mockserver")
	h.write(".config/opencode/opencode.json", `{"permission": {"a_say": "deny"}}`)
	for client, denied := range map[string]bool{"opencode": true, "other": false} {
		agent := testkit.StartHost(t, h.command("serve"))
		agent.Request("initialize", `{"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "`+client+`", "version": "1"}}`)
		if got := say(agent, "a"); (got != "") != denied {
			t.Errorf("%s was told %q", client, got)
		}
	}
}

func TestASkillThatIsSwitchedOffIsHiddenFromThatAgent(t *testing.T) {
	t.Parallel()
	h := home{t, t.TempDir()}
	for name, front := range map[string]string{"open": "name: open", "manual": "name: manual\ndisable-model-invocation: true", "folder": "name: denied"} {
		h.write(".pith/skills/"+name+"/SKILL.md", "---\n"+front+"\ndescription: Fold paper cranes.\n---\nCrease it.")
	}
	h.write(".claude/settings.json", `{"permissions": {"deny": ["Skill(denied)"]}}`)
	for selector, want := range map[string]string{"claude-code": "open", "cursor": "open folder"} {
		agent := h.serve("", "--agent", selector)
		for _, name := range []string{"open", "manual", "folder"} {
			for tool, arguments := range map[string]string{
				"pith_search": `{"query": "paper cranes"}`, "pith_inspect": `{"tool": "` + name + `"}`, "pith_skills": `{}`, "pith_resolve_skills": `{"task": "paper cranes"}`,
			} {
				if got := agent.Call(tool, arguments); (!got.Failed() && strings.Contains(got.Text(), name)) != strings.Contains(want, name) {
					t.Errorf("%s, %s for %s: %s", selector, tool, name, got.Text())
				}
			}
		}
	}
	if out := h.run("skills", "list"); !strings.Contains(out, "manual") {
		t.Errorf("the user's own list lacks a skill:\n%s", out)
	}
}
