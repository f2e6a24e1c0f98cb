package hosts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// This file holds the table's readers of rules, one for each syntax.

// items returns the items of an array, or a lone value.
func items(value rawjson.Value) []rawjson.Value {
	list, err := rawjson.ParseArray(value)
	if err != nil && value != nil {
		return []rawjson.Value{value}
	}
	return list
}

// texts returns the strings of an array, or a lone string.
func texts(value rawjson.Value) (list []string) {
	for _, item := range items(value) {
		if item.Kind() == '"' {
			list = append(list, rawjson.Unquote(item))
		}
	}
	return list
}

func toolRule(e effect, kind, format, glob, text string) rule {
	return rule{effect: e, tools: byPattern(format, glob), what: "the " + kind + " " + strconv.Quote(text)}
}

func onlyServers(list string, names []string) rule {
	return rule{what: "the list " + list, tools: wholeServers(func(server string) bool { return !slices.Contains(names, server) })}
}

// hookRules reads the matchers of hooks, which are patterns over tool names.
func hookRules(settings rawjson.Object, format string) (rules []rule) {
	for _, event := range settings.Object("hooks") {
		hooks, _ := rawjson.ParseArray(event.Value)
		for _, hook := range hooks {
			matcher := rawjson.AsObject(hook).Text("matcher")
			if !strings.Contains(matcher, "mcp_") || !slices.ContainsFunc(rawjson.AsObject(hook).Array("hooks"), func(handler rawjson.Value) bool { return !IsOwnHook(handler) }) && rawjson.AsObject(hook).Has("hooks") {
				continue
			}
			r := toolRule(guard, "hook for", format, "", matcher)
			r.tools = func(server string) (globs []string) {
				for branch := range strings.SplitSeq(strings.NewReplacer(".*", "*", ".+", "*", "^", "", "$", "").Replace(matcher), "|") {
					globs = append(globs, byPattern(format, branch+"*")(server)...)
				}
				if globs == nil && strings.ContainsAny(matcher, `([\`) && strings.Contains(matcher, server) { // beyond a glob
					globs = []string{matcher}
				}
				return globs
			}
			rules = append(rules, r)
		}
	}
	return rules
}

func claudeRules(settings rawjson.Object) []rule {
	const format = "mcp__%s__"
	rules := hookRules(settings, format)
	for _, kind := range []string{"deny", "ask"} {
		for _, text := range texts(Lookup(settings, "permissions", kind)) {
			glob, _, conditional := strings.Cut(text, "(")
			if strings.Count(glob, "__") == 1 && !strings.HasSuffix(glob, "*") { // a whole server
				glob += "__*"
			}
			effect := deny
			if kind == "ask" || conditional {
				effect = guard
			}
			rules = append(rules, toolRule(effect, kind+" rule", format, glob, text))
		}
	}
	serverNames := func(list string) (names []string) {
		for _, item := range settings.Array(list) {
			names = append(names, rawjson.AsObject(item).Text("serverName"))
		}
		return names
	}
	if settings.Has("allowedMcpServers") {
		rules = append(rules, onlyServers("allowedMcpServers", serverNames("allowedMcpServers")))
	}
	if settings.IsTrue("enableAllProjectMcpServers") {
		rules = append(rules, rule{effect: approve, tools: everyServer})
	}
	for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
		if settings.IsTrue(key) {
			rules = append(rules, rule{effect: noHooks, tools: named(), what: key})
		}
	}
	denied := serverNames("deniedMcpServers")
	if slices.Contains(denied, "") {
		rules = append(rules, rule{effect: unknown, tools: everyServer, what: "deniedMcpServers goes by command or URL"})
	}
	return append(rules,
		rule{what: "the list deniedMcpServers", tools: named(denied...)},
		rule{what: "the list disabledMcpServers", tools: named(texts(settings.Get("disabledMcpServers"))...)},
		rule{shared: true, tools: named(texts(settings.Get("disabledMcpjsonServers"))...)},
		rule{effect: approve, tools: named(texts(settings.Get("enabledMcpjsonServers"))...)},
	)
}

func codexRules(settings rawjson.Object) []rule {
	if settings.Text("trust_level") == "trusted" {
		return []rule{{effect: approve, tools: everyServer}}
	}
	return nil
}

func cursorRules(settings rawjson.Object) (rules []rule) {
	for _, text := range texts(Lookup(settings, "permissions", "deny")) {
		if glob, ok := strings.CutPrefix(text, "Mcp("); ok {
			rules = append(rules, toolRule(deny, "deny rule", "%s:", strings.TrimSuffix(glob, ")"), text))
		}
	}
	return rules
}

func geminiRules(settings rawjson.Object) []rule {
	const format = "mcp_%s_"
	rules := hookRules(settings, format)
	excluded := slices.Concat(texts(Lookup(settings, "mcp", "excluded")), texts(settings.Get("excludeMCPServers")))
	rules = append(rules, rule{what: "the list mcp.excluded", tools: named(excluded...)})
	if allowed := slices.Concat(texts(Lookup(settings, "mcp", "allowed")), texts(settings.Get("allowMCPServers"))); len(allowed) > 0 {
		rules = append(rules, onlyServers("mcp.allowed", allowed))
	}
	for _, m := range settings { // the file of switches holds nothing else
		if fields := rawjson.AsObject(m.Value); !settings.Has("mcpServers") && fields.Get("enabled").Kind() == 'f' {
			rules = append(rules, rule{what: "the switch", tools: wholeServers(func(server string) bool { return strings.EqualFold(server, m.Name) })})
		}
	}
	byName := func(e effect, kind, text string) rule {
		if strings.Contains(text, "__") { // as older versions wrote it
			return toolRule(e, kind, "%s__", text, text)
		}
		return toolRule(e, kind, format, text, text)
	}
	for _, text := range slices.Concat(texts(Lookup(settings, "tools", "exclude")), texts(settings.Get("excludeTools"))) {
		r := byName(deny, "excluded tool", text)
		if compiled(`^[\w-]+$`).MatchString(text) && !strings.Contains(text, "__") && !strings.HasPrefix(text, "mcp_") {
			r.tools = func(string) []string { return []string{text} } // a bare name is any server's
		}
		rules = append(rules, r)
	}
	for _, item := range settings.Array("rule") {
		policy := rawjson.AsObject(item)
		if policy.Text("decision") == "allow" {
			continue
		}
		tools, server := texts(policy.Get("toolName")), policy.Text("mcpName")
		if len(tools) == 0 {
			tools = []string{"*"}
		}
		for _, tool := range tools {
			if server != "" {
				tool = "mcp_" + server + "_" + tool
			}
			// Even a denial may depend on arguments, modes and priorities.
			rules = append(rules, byName(guard, "policy for", tool))
		}
	}
	return rules
}

func opencodeRules(settings rawjson.Object) []rule {
	rules := opencodePermissions(settings, deny)
	// A rule of one of its agents must not reach the others.
	for _, agent := range slices.Concat(settings.Object("agent"), settings.Object("agents"), settings.Object("mode")) {
		rules = append(rules, opencodePermissions(rawjson.AsObject(agent.Value), guard)...)
	}
	return rules
}

func opencodePermissions(settings rawjson.Object, denial effect) (rules []rule) {
	add := func(glob string, verdict rawjson.Value) {
		effect := guard
		switch string(verdict) {
		case "false", `"deny"`:
			effect = denial
		case "true", `"allow"`:
			effect = except
		}
		rules = append(rules, toolRule(effect, "rule", "%s_", glob, glob))
	}
	for _, m := range slices.Concat(settings.Object("tools"), settings.Object("permission")) {
		add(m.Name, m.Value)
	}
	for _, item := range settings.Array("permissions") {
		permission := rawjson.AsObject(item)
		if resource := permission.Text("resource"); resource == "" || resource == "*" {
			add(permission.Text("action"), permission.Get("effect"))
		} else if permission.Text("effect") != "allow" {
			add(permission.Text("action"), nil)
		}
	}
	return rules
}

func zedRules(settings rawjson.Object) (rules []rule) {
	for _, tool := range members(settings, "agent", "tool_permissions", "tools") {
		permission := rawjson.AsObject(tool.Value)
		switch {
		case permission.Text("default") == "deny":
			rules = append(rules, toolRule(deny, "permission", "mcp:%s:", tool.Name, tool.Name))
		case permission.Text("default") == "confirm" || len(permission.Array("always_deny"))+len(permission.Array("always_confirm")) > 0:
			rules = append(rules, toolRule(guard, "permission", "mcp:%s:", tool.Name, tool.Name))
		}
	}
	for _, profile := range members(settings, "agent", "profiles") {
		for _, server := range members(rawjson.AsObject(profile.Value), "context_servers") {
			if len(members(rawjson.AsObject(server.Value), "tools")) > 0 {
				rules = append(rules, rule{effect: guard, tools: named(server.Name), what: "the profile " + strconv.Quote(profile.Name)})
			}
		}
	}
	return rules
}

func copilotRules(settings rawjson.Object) []rule {
	return []rule{{what: "the list disabledMcpServers", tools: named(texts(settings.Get("disabledMcpServers"))...)}}
}
