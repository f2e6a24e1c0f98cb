package hosts

import "slices"

// This file is the table's column of the places where rules are kept outside the config files.

func claudeSources() []source {
	managed := func(names ...string) []string {
		return system("claude-code", "ClaudeCode", "${ProgramFiles|~}/ClaudeCode", names...)
	}
	return slices.Concat(
		denials(claudeRules, claudeDir+"/settings.json", claudeDir+"/settings.local.json", "./.claude/settings.json", "./.claude/settings.local.json"),
		denials(claudeRules, managed("managed-settings.json", "managed-settings.d/*.json")...),
		denials(managedServers, managed("managed-mcp.json")...),
		guards(claudeSubagent, managed(".claude/agents/**/*.md")...),
		guards(claudeSubagent, claudeDir+"/agents/**/*.md", claudeDir+"/commands/**/*.md", claudeDir+"/skills/*/SKILL.md",
			"./.claude/agents/**/*.md", "./.claude/commands/**/*.md", "./.claude/skills/*/SKILL.md"),
	)
}

func cursorSources() []source {
	return slices.Concat(
		denials(cursorRules, "${CURSOR_CONFIG_DIR|~/.cursor}/cli-config.json", "./.cursor/cli.json"),
		guards(cursorRules, "~/.cursor/permissions.json", "./.cursor/permissions.json"),
		guards(cursorHooks, append(system("cursor", "Cursor", programData+"/Cursor", "hooks.json"), "~/.cursor/hooks.json", "./.cursor/hooks.json")...),
	)
}

func codexSources() []source {
	managed := func(name string) []string {
		return []string{"linux:/etc/codex/" + name, "darwin:/etc/codex/" + name, "windows:" + programData + "/OpenAI/Codex/" + name}
	}
	return slices.Concat(
		denials(readers(codexRules, layer("mcp_servers")), slices.Concat(managed("config.toml"), managed("managed_config.toml"), []string{codexDir + "/managed_config.toml"})...),
		denials(codexRequirements, managed("requirements.toml")...),
		guards(claudeHooks, append(managed("hooks.json"), codexDir+"/hooks.json", "./.codex/hooks.json")...),
		guards(codexProfile, codexDir+"/*.config.toml", codexDir+"/agents/**/*.toml", "./.codex/agents/**/*.toml"),
	)
}

func clineSources() []source {
	return guards(hookProgram, "~/Documents/Cline/Hooks/P*ToolUse", "~/Documents/Cline/Hooks/P*ToolUse.ps1", clineDir+"/hooks/P*ToolUse",
		"./.clinerules/hooks/P*ToolUse", "./.clinerules/hooks/P*ToolUse.ps1", "./.cline/hooks/P*ToolUse")
}

func windsurfSources() []source {
	return guards(cursorHooks, append(system("windsurf", "Windsurf", programData+"/Windsurf", "hooks.json"),
		"~/.codeium/windsurf/hooks.json", "~/.codeium/hooks.json", "./.windsurf/hooks.json")...)
}

func vscodeSources() []source {
	return slices.Concat(
		denials(vscodeRules, vscodeDir+"/settings.json", vscodeDir+"/profiles/*/settings.json", "./.vscode/settings.json"),
		guards(customAgent, vscodeDir+"/prompts/*.md", "~/.copilot/agents/*.md", "./.github/agents/*.md", "./.github/chatmodes/*.md", "./.github/prompts/*.md"),
		guards(vscodeToolSets, vscodeDir+"/prompts/*.toolsets.jsonc"),
		guards(copilotHooks, "~/.copilot/hooks/*.json", "./.github/hooks/*.json"),
	)
}

func geminiSources() []source {
	const extension = geminiDir + "/extensions/*/"
	managed := func(names ...string) []string {
		return system("gemini-cli", "GeminiCli", programData+"/gemini-cli", names...)
	}
	return slices.Concat(
		denials(geminiSwitches, geminiDir+"/mcp-server-enablement.json"),
		denials(readers(geminiRules, layer("mcpServers")), append(managed("settings.json", "system-defaults.json"), "${GEMINI_CLI_SYSTEM_SETTINGS_PATH}",
			"${GEMINI_CLI_SYSTEM_SETTINGS_PATH|/etc/gemini-cli/settings.json}/../system-defaults.json", "${GEMINI_CLI_SYSTEM_DEFAULTS_PATH}", extension+"gemini-extension.json")...),
		denials(geminiPolicies, append(managed("policies/*.toml"), geminiDir+"/policies/*.toml", extension+"policies/*.toml", "./.gemini/policies/*.toml")...),
		guards(geminiHooks, extension+"hooks/hooks.json"),
		guards(geminiSubagent, geminiDir+"/agents/*.md", extension+"agents/*.md", "./.gemini/agents/*.md"),
	)
}

func opencodeSources() []source {
	const custom = "${OPENCODE_CONFIG_DIR|~/.opencode}"
	layers := append(system("opencode", "opencode", programData+"/opencode", "opencode.json", "opencode.jsonc"),
		"${OPENCODE_CONFIG}", custom+"/opencode.json", custom+"/opencode.jsonc", "=OPENCODE_CONFIG_CONTENT")
	sources := slices.Concat(denials(readers(opencodeRules, layer("mcp")), layers...), denials(opencodeInline, "=OPENCODE_PERMISSION"))
	for _, dir := range []string{opencodeDir, custom, "./.opencode"} {
		sources = slices.Concat(sources,
			guards(scoped(opencodePermissions), dir+"/agent*/**/*.md", dir+"/mode*/*.md"),
			guards(opencodePlugin, dir+"/plugin*/*.[jt]s"))
	}
	return sources
}

func copilotSources() []source {
	managed := func(name string) []string {
		return system("github-copilot", "GitHubCopilot", "${ProgramFiles|~}/GitHubCopilot", name)
	}
	return slices.Concat(
		denials(copilotRules, append(managed("managed-settings.json"), copilotDir+"/settings.json", copilotDir+"/config.json",
			"./.github/copilot/settings.json", "./.github/copilot/settings.local.json")...),
		guards(copilotRules, copilotDir+"/permissions-config.json"),
		guards(copilotHooks, append(managed("policy.d/*.json"), copilotDir+"/hooks/*.json", "./.github/hooks/*.json", "./.claude/settings.json", "./.claude/settings.local.json")...),
		guards(customAgent, copilotDir+"/agents/**/*.md", "./.github/agents/**/*.md", "./.claude/agents/**/*.md"),
	)
}
