package hosts

import (
	"strings"
	"testing"
)

func TestRulesOutsideTheEntry(t *testing.T) {
	const (
		claude   = `{"mcpServers": {"my db": {"command": "x"}}, "projects": {"SHOP": {}}}`
		settings = ".claude/settings.json"
		opencode = ".config/opencode/opencode.json"
		gemini   = ".gemini/settings.json"
		zed      = ".config/zed/settings.json"
		db       = `{"db": {"command": "x"}}`
	)
	type files = map[string]string
	for _, c := range []struct {
		agent string
		files files
		want  string // part of the first entry's meaning, then its meaning in the project
	}{
		{"claude-code", files{".claude.json": claude, settings: `{"permissions": {"deny": ["mcp__my_db__drop", "mcp__other__x", "Bash(*)"]}}`}, "{command:x,excludeTools:[drop]}"},
		{"claude-code", files{".claude.json": claude, settings: `{"permissions": {"deny": ["mcp__my_db"]}}`}, "disabled:true"},
		{"claude-code", files{".claude.json": claude, settings: `{"permissions": {"ask": ["mcp__my_db__*"]}}`}, `the ask rule "mcp__my_db__*"`},
		{"claude-code", files{".claude.json": claude, settings: `{"permissions": {"ask": ["mcp__*"], "allow": ["mcp__my_db"]}}`}, "{command:x}"},
		{"claude-code", files{".claude.json": claude, settings: `{"hooks": {"PreToolUse": [{"matcher": "Bash|mcp__.*__write.*"}]}}`}, "the hook for"},
		{"claude-code", files{".claude.json": claude, settings: `{"permissions": `}, "rules cannot be read"},
		{"claude-code", files{".claude.json": claude, "shop/.claude/settings.local.json": `{"permissions": {"deny": ["mcp__my_db__drop"]}}`}, "{command:x} there {command:x,excludeTools:[drop]}"},
		{"claude-code", files{".claude.json": claude, "shop/.mcp.json": `{"mcpServers": {"my db": {"command": "y"}}}`, settings: `{"enableAllProjectMcpServers": true}`}, "there {command:x,disabled:true}"},
		{"claude-code", files{"shop/.mcp.json": `{"mcpServers": ` + db + `}`}, "you have not approved it"},
		{"codex", files{".codex/config.toml": "mcp_servers.db.command = 'x'", "shop/.codex/config.toml": "mcp_servers.db.enabled = false"}, "amends it"},
		{"cursor", files{".cursor/mcp.json": `{"mcpServers": ` + db + `}`, ".cursor/cli-config.json": `{"permissions": {"deny": ["Mcp(db:drop)"]}}`}, "excludeTools:[drop]"},
		{"cursor", files{".cursor/mcp.json": `{"mcpServers": {"db": {"command": "x"}, "db": {"command": "y"}}}`}, "defined twice"},
		{"opencode", files{opencode: `{"mcp": ` + db + `, "tools": {"*_drop*": false}}`}, "excludeTools:[*_drop*,drop*]"},
		{"opencode", files{opencode: `{"mcp": ` + db + `, "permissions": [{"action": "db_drop", "resource": "*", "effect": "deny"}]}`}, "excludeTools:[drop]"},
		{"opencode", files{opencode: `{"mcp": ` + db + `, "permission": {"db_*": "deny", "db_get": "allow"}}`}, "makes an exception"},
		{"opencode", files{opencode: `{"mcp": ` + db + `, "agent": {"plan": {"tools": {"db_*": false}}}}`}, "would no longer apply"},
		{"gemini", files{gemini: `{"mcpServers": ` + db + `, "tools": {"exclude": ["mcp_db_drop", "wipe", "run_shell_command(rm)"]}}`}, "excludeTools:[drop,wipe]"},
		{"gemini", files{gemini: `{"mcpServers": ` + db + `}`, ".gemini/mcp-server-enablement.json": `{"DB": {"enabled": false}}`}, "disabled:true"},
		{"gemini", files{gemini: `{"mcpServers": ` + db + `}`, ".gemini/policies/a.toml": "[[rule]]\nmcpName = 'db'\ndecision = 'ask_user'"}, "the policy for"},
		{"zed", files{zed: `{"context_servers": ` + db + `, "agent": {"tool_permissions": {"tools": {"mcp:db:drop": {"default": "deny"}}}}}`}, "excludeTools:[drop]"},
		{"zed", files{zed: `{"context_servers": ` + db + `, "agent": {"profiles": {"ask": {"context_servers": {"db": {"tools": {"drop": false}}}}}}}`}, `the profile "ask"`},
	} {
		e := filesOf(t, machine(t, "linux", c.files), c.agent)[0].Entries[0]
		got := meaning(e)
		for _, there := range e.InProject {
			got += " there " + meaning(&Entry{Server: there})
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v\n got %s\nwant %s", c.files, got, c.want)
		}
	}
}

func TestAnAllowListThatLacksTheGatewayBarsIt(t *testing.T) {
	for list, barred := range map[string]bool{`["db"]`: true, `["db", "pith"]`: false} {
		f := filesOf(t, machine(t, "linux", map[string]string{".gemini/settings.json": `{"mcp": {"allowed": ` + list + `}}`}), "gemini")[0]
		if (f.Barred() != "") != barred {
			t.Errorf("with %s: %q", list, f.Barred())
		}
	}
}
