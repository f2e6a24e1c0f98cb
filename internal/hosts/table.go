package hosts

// Agents returns the table of agents. Machine.path explains how paths are written.
func Agents() []Agent {
	const (
		claude   = "${CLAUDE_CONFIG_DIR|~/.claude}"
		codex    = "${CODEX_HOME|~/.codex}"
		cline    = "${CLINE_DIR|~/.cline}"
		opencode = "${XDG_CONFIG_HOME|~/.config}/opencode"
		vscode   = "${APP}/Code/User"
		oldCline = vscode + "/globalStorage/saoudrizwan.claude-dev"
		roo      = vscode + "/globalStorage/rooveterinaryinc.roo-cline"
		msix     = "windows:${LOCALAPPDATA|~/AppData/Local}/Packages/Claude_*/LocalCache/Roaming/Claude"
	)
	zed := []string{"linux:${APP}/zed", "darwin:~/.config/zed", "windows:${APP}/Zed"}
	return []Agent{{
		ID: "claude-code", Name: "Claude Code",
		signs:  []string{claude, "${CLAUDE_CONFIG_DIR|~}/.claude.json"},
		skills: []string{claude + "/skills"},
	}, {
		ID: "claude-desktop", Name: "Claude Desktop",
		signs: []string{"${APP}/Claude", msix},
	}, {
		ID: "cursor", Name: "Cursor",
		signs:  []string{"~/.cursor"},
		skills: []string{"~/.cursor/skills", "~/.agents/skills", "~/.claude/skills", "~/.codex/skills"},
	}, {
		ID: "codex", Name: "Codex",
		signs:  []string{codex},
		skills: []string{"~/.agents/skills", codex + "/skills"},
	}, {
		ID: "cline", Name: "Cline",
		signs:  []string{cline, oldCline, "${CLINE_MCP_SETTINGS_PATH}"},
		skills: []string{cline + "/skills", "~/.agents/skills"},
	}, {
		ID: "roo", Name: "Roo Code",
		signs:    []string{roo},
		skills:   []string{"~/.roo/skills", "~/.agents/skills"},
		commands: "~/.roo/commands",
	}, {
		ID: "windsurf", Name: "Windsurf",
		signs:  []string{"~/.codeium/windsurf", "~/.codeium/mcp_config.json"},
		skills: []string{"~/.codeium/windsurf/skills"},
	}, {
		ID: "vscode", Name: "VS Code",
		signs:  []string{vscode},
		skills: []string{"~/.copilot/skills", "~/.claude/skills", "~/.agents/skills"},
	}, {
		ID: "gemini", Name: "Gemini CLI",
		signs:  []string{"~/.gemini"},
		skills: []string{"~/.gemini/skills", "~/.agents/skills"},
	}, {
		ID: "opencode", Name: "OpenCode",
		signs:    []string{opencode},
		skills:   []string{opencode + "/skills", "~/.claude/skills", "~/.agents/skills"},
		commands: opencode + "/commands",
	}, {
		ID: "zed", Name: "Zed",
		signs:  zed,
		skills: []string{"~/.agents/skills"},
	}}
}
