package hosts

import "github.com/pith/pith/internal/config"

// The patterns by which agents refer to a variable. A group holds its name.
const (
	shellVariable  = `\$\{([A-Za-z_]\w*(?::-[^}]*)?)\}`
	editorVariable = `\$\{env:([A-Za-z_]\w*)\}`
	bareVariable   = `\$([A-Za-z_]\w*)`
)

// The agents' folders. Machine.path explains how paths are written.
const (
	claudeDir   = "${CLAUDE_CONFIG_DIR|~/.claude}"
	claudeFile  = "${CLAUDE_CONFIG_DIR|~}/.claude.json"
	codexDir    = "${CODEX_HOME|~/.codex}"
	clineDir    = "${CLINE_DIR|~/.cline}"
	copilotDir  = "${COPILOT_HOME|~/.copilot}"
	geminiHome  = "${GEMINI_CLI_HOME|~}"
	geminiDir   = geminiHome + "/.gemini"
	opencodeDir = "${XDG_CONFIG_HOME|~/.config}/opencode"
	vscodeDir   = "${APP}/Code/User"
	oldClineDir = vscodeDir + "/globalStorage/saoudrizwan.claude-dev"
	rooDir      = vscodeDir + "/globalStorage/rooveterinaryinc.roo-cline"
	msixDir     = "windows:${LOCALAPPDATA|~/AppData/Local}/Packages/Claude_*/LocalCache/Roaming/Claude"
	programData = "${ProgramData|~}"
)

// Agents returns the table of agents.
func Agents() []Agent {
	mcpServers := [][]string{{"mcpServers"}}
	seconds := timeout{key: "timeout", perSecond: 1, standard: 60}
	return []Agent{{
		ID: "claude-code", Name: "Claude Code", Mode: config.ModeHook,
		hookFile:       claudeDir + "/settings.json",
		Traits:         Traits{Cap: Cap{Tokens: 25_000, Characters: 50_000, Pointer: true}, DescriptionCap: 4096, Defers: true, AlwaysLoad: "anthropic/alwaysLoad", clients: []string{"claudecode"}},
		signs:          []string{claudeDir, claudeFile},
		files:          []location{{path: claudeFile}},
		projectFiles:   []string{".mcp.json"},
		roots:          mcpServers,
		projects:       "projects",
		approves:       true,
		dialect:        dialect{variable: shellVariable, timeout: timeout{key: "timeout", perSecond: 1000}, stdio: "stdio"},
		rules:          claudeRules,
		skills:         []string{claudeDir + "/skills"},
		climbs:         true,
		pluginGateways: []string{"plugin_pith_pith"},
		sources:        claudeSources,
	}, {
		ID: "claude-desktop", Name: "Claude Desktop", Mode: config.ModeGateway,
		Traits:     Traits{clients: []string{"claudeai", "claudedesktop"}},
		signs:      []string{"${APP}/Claude", msixDir},
		files:      []location{{path: "${APP}/Claude/claude_desktop_config.json"}, {path: msixDir + "/claude_desktop_config.json", profile: "msix"}},
		roots:      mcpServers,
		dialect:    dialect{bareEnv: true},
		rulesInApp: true,
	}, {
		ID: "cursor", Name: "Cursor", Mode: config.ModeGateway,
		Traits:       Traits{clients: []string{"cursor", "cursorvscode"}},
		signs:        []string{"~/.cursor"},
		files:        []location{{path: "~/.cursor/mcp.json"}},
		projectFiles: []string{".cursor/mcp.json"},
		roots:        mcpServers,
		dialect:      dialect{envFile: true, emptyIn: "env args", variable: editorVariable, editor: true, off: "disabled", stdio: "stdio", forward: "${env:%s}"},
		skills:       []string{"~/.cursor/skills", "~/.agents/skills", "~/.claude/skills", "~/.codex/skills"},
		sources:      cursorSources,
	}, {
		ID: "codex", Name: "Codex", Mode: config.ModeDirect,
		Traits:       Traits{Cap: Cap{Characters: 40_000}, Defers: true, Scripts: true, clients: []string{"codex", "codexmcpclient"}},
		signs:        []string{codexDir},
		files:        []location{{path: codexDir + "/config.toml"}},
		projectFiles: []string{".codex/config.toml"},
		roots:        [][]string{{"mcp_servers"}},
		projects:     "projects",
		approves:     true,
		dialect: dialect{
			bareEnv: true,
			remote:  config.HTTP, off: "enabled", forwardList: "env_vars",
			timeout: timeout{key: "tool_timeout_sec", perSecond: 1, standard: 300},
		},
		rules:      codexRules,
		skills:     []string{"~/.agents/skills", codexDir + "/skills"},
		climbs:     true,
		sources:    codexSources,
		hidesSkill: onlyOnRequest,
	}, {
		ID: "cline", Name: "Cline", Mode: config.ModeGateway,
		Traits: Traits{Cap: Cap{Characters: 8000}, clients: []string{"cline", "@cline/core", "clinemcpclient"}},
		signs:  []string{clineDir, oldClineDir, "${CLINE_MCP_SETTINGS_PATH}"},
		files: []location{
			{path: clineDir + "/data/settings/cline_mcp_settings.json", override: "${CLINE_MCP_SETTINGS_PATH}"},
			{path: oldClineDir + "/settings/cline_mcp_settings.json", profile: "extension"},
		},
		roots:   mcpServers,
		dialect: dialect{keepsSpelling: true, variable: editorVariable, remote: config.SSE, off: "disabled", timeout: seconds, stdio: "stdio", forward: "${env:%s}"},
		skills:  []string{clineDir + "/skills", "~/.agents/skills"},
		sources: clineSources,
	}, {
		ID: "roo", Name: "Roo Code", Mode: config.ModeGateway,
		Traits:       Traits{clients: []string{"roocode"}},
		signs:        []string{rooDir},
		files:        []location{{path: rooDir + "/settings/mcp_settings.json"}},
		projectFiles: []string{".roo/mcp.json"},
		roots:        mcpServers,
		dialect:      dialect{bareEnv: true, keepsSpelling: true, variable: editorVariable, editor: true, off: "disabled", timeout: seconds, forward: "${env:%s}"},
		skills:       []string{"~/.roo/skills", "~/.agents/skills"},
		commands:     "~/.roo/commands",
	}, {
		ID: "windsurf", Name: "Windsurf", Mode: config.ModeGateway,
		Traits:  Traits{clients: []string{"windsurf", "windsurfclient"}},
		signs:   []string{"~/.codeium/windsurf", "~/.codeium/mcp_config.json"},
		files:   []location{{path: "~/.codeium/windsurf/mcp_config.json"}, {path: "~/.codeium/mcp_config.json", profile: "plugin"}},
		roots:   mcpServers,
		dialect: dialect{emptyIn: "*", variable: editorVariable, off: "disabled", forward: "${env:%s}"},
		skills:  []string{"~/.codeium/windsurf/skills"},
		sources: windsurfSources,
	}, {
		ID: "vscode", Name: "VS Code", Mode: config.ModeGateway,
		Traits:       Traits{Cap: Cap{Characters: 8 << 10, Pointer: true}, clients: []string{"visualstudiocode"}},
		signs:        []string{vscodeDir},
		files:        []location{{path: vscodeDir + "/mcp.json"}, {path: vscodeDir + "/profiles/*/mcp.json", profile: "*"}},
		projectFiles: []string{".vscode/mcp.json"},
		roots:        [][]string{{"servers"}},
		dialect:      dialect{envFile: true, emptyIn: "*", variable: editorVariable, editor: true, stdio: "stdio"},
		skills:       []string{"~/.copilot/skills", "~/.claude/skills", "~/.agents/skills"},
		sources:      vscodeSources,
	}, {
		ID: "gemini", Name: "Gemini CLI", Mode: config.ModeGateway,
		Traits:       Traits{Cap: Cap{Characters: 39_959}, clients: []string{"geminicli"}},
		signs:        []string{geminiDir},
		files:        []location{{path: geminiDir + "/settings.json"}},
		projectFiles: []string{".gemini/settings.json"},
		roots:        mcpServers,
		dialect: dialect{
			emptyIn:  "env headers",
			variable: shellVariable + "|" + bareVariable, windowsVariable: `%([A-Za-z_]\w*)%`, forward: "${%s}",
			timeout: timeout{key: "timeout", perSecond: 1000, standard: 600},
		},
		rules:   geminiRules,
		skills:  []string{geminiDir + "/skills", geminiHome + "/.agents/skills"},
		sources: geminiSources,
	}, {
		ID: "opencode", Name: "OpenCode", Mode: config.ModeGateway,
		Traits:       Traits{Cap: Cap{Characters: 50 << 10, Lines: 2000}, clients: []string{"opencode"}},
		signs:        []string{opencodeDir},
		files:        []location{{path: opencodeDir + "/opencode.json"}, {path: opencodeDir + "/opencode.jsonc"}, {path: opencodeDir + "/config.json"}},
		projectFiles: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		roots:        [][]string{{"mcp"}, {"mcp", "servers"}},
		dialect: dialect{
			emptyIn:  "*",
			variable: `\{env:([A-Za-z_]\w*)\}`, off: "enabled disabled", stdio: "local", commandList: true, env: "environment",
			timeout: timeout{key: "timeout", perSecond: 1000, standard: 60, resets: true},
		},
		rules:    opencodeRules,
		skills:   []string{opencodeDir + "/skills", "~/.claude/skills", "~/.agents/skills"},
		commands: opencodeDir + "/commands",
		climbs:   true, leavesHome: true,
		sources: opencodeSources,
	}, {
		ID: "zed", Name: "Zed", Mode: config.ModeGateway,
		Traits: Traits{clients: []string{"zed"}},
		signs:  []string{"linux:${APP}/zed", "darwin:~/.config/zed", "windows:${APP}/Zed"},
		files: []location{
			{path: "linux:${APP}/zed/settings.json"}, {path: "darwin:~/.config/zed/settings.json"}, {path: "windows:${APP}/Zed/settings.json"},
		},
		projectFiles: []string{".zed/settings.json"},
		roots:        [][]string{{"context_servers"}},
		dialect:      dialect{remote: config.HTTP, off: "enabled", timeout: seconds},
		rules:        zedRules,
		skills:       []string{"~/.agents/skills"},
	}, {
		ID: "copilot", Name: "Copilot CLI", Mode: config.ModeGateway,
		Traits:       Traits{Cap: Cap{Characters: 20 << 10, Pointer: true}, clients: []string{"copilotcli"}},
		signs:        []string{copilotDir},
		files:        []location{{path: copilotDir + "/mcp-config.json"}},
		projectFiles: []string{".github/mcp.json"},
		roots:        mcpServers,
		dialect: dialect{
			namesInEnv: true,
			variable:   shellVariable + "|" + bareVariable, remote: config.HTTP, stdio: "local", toolList: "tools",
			timeout: timeout{key: "timeout", perSecond: 1000, standard: 180, resets: true},
		},
		skills:        []string{copilotDir + "/skills", "~/.agents/skills"},
		climbs:        true,
		borrowedFiles: []string{".mcp.json"},
		sources:       copilotSources,
	}}
}

// AllSkillDirs returns every folder of skills that an agent reads. Where two hold a
// skill of one name the earlier wins, so mcptoon's four come first, in its order.
func (m Machine) AllSkillDirs() []string {
	dirs := m.SkillDirs(Agent{skills: []string{"~/.claude/skills", "~/.agents/skills", "~/.codex/skills", "~/.cursor/skills"}})
	for _, agent := range Agents() {
		dirs = append(dirs, m.SkillDirs(agent)...)
	}
	return dirs
}
