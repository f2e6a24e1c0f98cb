package hosts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

func geminiPattern(text string) func(string) []string {
	const longestName = 63 // a longer one loses its middle
	if len(text) == longestName && text[30:33] == "..." {
		text = text[:30] + "*" + text[33:]
	}
	prefixed, bare := byPattern(geminiFormat, text), byPattern("%s_", text)
	pattern := func(server string) []string {
		if strings.HasPrefix(server, "mcp_") { // the prefix is not doubled
			return slices.Concat(prefixed(server), bare(server))
		}
		return prefixed(server)
	}
	if strings.Contains(text, "__") { // as older versions wrote it
		return anyOf(byPattern("%s__", text), pattern)
	}
	return pattern
}

func geminiRules(settings rawjson.Object) []rule {
	tools := settings.Object("tools")
	rules := slices.Concat(geminiHooks(settings), geminiSkills(settings),
		offList("mcp.excluded", Lookup(settings, "mcp", "excluded"), settings.Get("excludeMCPServers")),
		toolRules(allow, "allowed tool", geminiPattern, texts(tools.Get("allowed"))...))
	if allowed := slices.Concat(texts(Lookup(settings, "mcp", "allowed")), texts(settings.Get("allowMCPServers"))); len(allowed) > 0 {
		rules = append(rules, onlyServers("mcp.allowed", allowed))
	}
	for _, text := range slices.Concat(texts(Lookup(settings, "mcp", "excluded")), texts(tools.Get("exclude")), texts(tools.Get("confirmationRequired"))) {
		if strings.Contains(text, "$") && !strings.Contains(text, "(") { // a command's may be its own
			rules = append(rules, rule{effect: opaque, what: "the rule " + strconv.Quote(text) + " holds a variable"})
		}
	}
	if Lookup(settings, "admin", "mcp", "enabled").Kind() == 'f' {
		rules = append(rules, onlyServers("admin.mcp", nil))
	}
	for _, text := range slices.Concat(texts(tools.Get("exclude")), texts(settings.Get("excludeTools"))) {
		r := toolRules(deny, "excluded tool", geminiPattern, text)[0]
		if config.SafeName(text) == text && !strings.Contains(text, "__") && !strings.HasPrefix(text, "mcp_") {
			r.tools = func(string) []string { return []string{text} } // a bare name is any server's
		}
		rules = append(rules, r)
	}
	for _, text := range texts(tools.Get("confirmationRequired")) {
		rules = append(rules, orBare(toolRules(guard, "confirmation for", geminiPattern, text)[0], text))
	}
	rules = append(rules, subagentTools(texts(tools.Get("core")), geminiPattern)...)
	for _, agent := range members(settings, "agents", "overrides") {
		rules = append(rules, geminiSubagent(rawjson.AsObject(agent.Value))...)
	}
	for _, path := range slices.Concat(texts(settings.Get("policyPaths")), texts(settings.Get("adminPolicyPaths"))) {
		rules = append(rules, rule{effect: include, sources: []source{{under: path, path: "*.toml", read: geminiPolicies}}})
	}
	return rules
}

func geminiSubagent(front rawjson.Object) []rule {
	return subagentTools(toolNames(front.Get("tools")), geminiPattern)
}

func geminiSwitches(switches rawjson.Object) (rules []rule) {
	for _, m := range switches {
		if rawjson.AsObject(m.Value).Get("enabled").Kind() == 'f' {
			rules = append(rules, rule{what: "the switch", tools: wholeServers(func(server string) bool { return strings.EqualFold(server, m.Name) })})
		}
	}
	return rules
}

func geminiPolicies(file rawjson.Object) (rules []rule) {
	for _, item := range file.Array("rule") {
		policy := rawjson.AsObject(item)
		tools, server, decision := texts(policy.Get("toolName")), policy.Text("mcpName"), policy.Text("decision")
		if len(tools) == 0 && !policy.Has("commandPrefix") && !policy.Has("commandRegex") {
			tools = []string{"*"}
		}
		for _, tool := range tools {
			if server != "" {
				tool = "mcp_" + server + "_" + tool
			}
			// Even a denial may depend on arguments, modes and priorities.
			r := toolRules(guard, "policy for", geminiPattern, tool)[0]
			r.byName = policy.Has("argsPattern") || policy.Has("toolAnnotations")
			if decision == "allow" {
				r.effect = allow
				rules = append(rules, r)
				continue
			}
			rules = append(rules, orBare(r, tool))
			// One that names its tools and has no condition is enforced where the server is behind the gateway already.
			if decision == "deny" && !r.general() && len(policy.Without("toolName", "mcpName", "decision", "priority", "denyMessage", "deny_message")) == 0 {
				r.effect = deny
				rules = append(rules, r)
			}
		}
	}
	return rules
}
