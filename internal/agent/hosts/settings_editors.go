package hosts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// This file reads the rules of Cursor, Zed and VS Code, and of Copilot CLI, which shares VS Code's files.

func cursorRules(settings rawjson.Object) []rule {
	pattern := func(text string) func(string) []string {
		glob, ok := strings.CutPrefix(text, "Mcp(")
		if glob = strings.TrimSuffix(glob, ")"); !ok {
			return nil
		} else if !strings.Contains(glob, ":") {
			glob += ":*"
		}
		return byPattern("%s:", glob)
	}
	return slices.Concat(
		toolRules(deny, "deny rule", pattern, texts(Lookup(settings, "permissions", "deny"))...),
		toolRules(allow, "allow rule", pattern, texts(Lookup(settings, "permissions", "allow"))...),
		toolRules(allow, "allow rule", inFormat("%s:"), texts(settings.Get("mcpAllowlist"))...))
}

func zedRules(settings rawjson.Object) (rules []rule) {
	for _, tool := range members(settings, "agent", "tool_permissions", "tools") {
		permission, effect := rawjson.AsObject(tool.Value), allow
		switch {
		case permission.Text("default") == "deny":
			effect = deny
		case permission.Text("default") == "confirm" || len(permission.Array("always_deny"))+len(permission.Array("always_confirm")) > 0:
			effect = guard
		}
		rules = append(rules, toolRules(effect, "permission", inFormat("mcp:%s:"), tool.Name)...)
	}
	for _, profile := range members(settings, "agent", "profiles") {
		for _, server := range members(rawjson.AsObject(profile.Value), "context_servers") {
			if tools := members(rawjson.AsObject(server.Value), "tools"); len(tools) > 0 {
				rules = append(rules, rule{effect: guard, tools: named(server.Name), byName: true, what: "the profile " + strconv.Quote(profile.Name),
					tool: func(name, tool string) bool { return name == server.Name && !tools.IsTrue(tool) }})
			}
		}
	}
	return rules
}

// referencePattern reads VS Code's and Copilot CLI's names: a server's alone, or with a tool's.
func referencePattern(text string) func(string) []string {
	pattern := anyOf(byPattern("%s/", text), byPattern("%s-", text), byPattern(geminiFormat, text), byPattern("%s/", text+"/*"))
	return func(server string) []string {
		return slices.Concat(pattern(server), pattern(strings.Join(strings.Fields(strings.ToLower(server)), "-")))
	}
}

func customAgent(front rawjson.Object) []rule {
	return append(copilotHooks(front), subagentTools(toolNames(front.Get("tools")), referencePattern)...)
}

func vscodeRules(settings rawjson.Object) []rule {
	rules := hideSkills(settings.Get("chat.useAgentSkills").Kind() == 'f', "*")
	for _, m := range slices.Concat(settings.Object("chat.tools.eligibleForAutoApproval"), members(settings, "chat", "tools", "eligibleForAutoApproval")) {
		if m.Value.Kind() == 'f' {
			rules = append(rules, orBare(toolRules(guard, "approval rule", referencePattern, m.Name)[0], m.Name))
		}
	}
	return rules
}

// vscodeToolSets reads the user's named sets of tools.
func vscodeToolSets(sets rawjson.Object) (rules []rule) {
	for _, set := range sets {
		rules = append(rules, customAgent(rawjson.AsObject(set.Value))...)
	}
	return rules
}

// copilotPattern reads SERVER or SERVER(TOOL).
func copilotPattern(text string) func(string) []string {
	server, tool, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	return onServer(server, cmp.Or(tool, "*"))
}

func copilotRules(settings rawjson.Object) []rule {
	rules := slices.Concat(copilotHooks(settings), serverLists(settings),
		offList("disabledMcpServers", settings.Get("disabledMcpServers"), settings.Get("disabled_mcp_servers")),
		hideSkills(true, slices.Concat(texts(settings.Get("disabledSkills")), texts(settings.Get("disabled_skills")))...),
		toolRules(deny, "deny rule", copilotPattern, texts(Lookup(settings, "permissions", "deny"))...),
		toolRules(guard, "ask rule", copilotPattern, texts(Lookup(settings, "permissions", "ask"))...))
	for _, location := range settings.Object("locations") {
		for _, item := range rawjson.AsObject(location.Value).Array("tool_approvals") {
			fields := rawjson.AsObject(item)
			rules = append(rules, toolRules(allow, "approval", copilotPattern, fields.Text("serverName")+"("+fields.Text("toolName")+")")...)
		}
	}
	return rules
}
