package hosts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// This file holds the table's readers of rules, one for each syntax.

// What comes before a tool's own name in an agent's name for it.
const (
	claudeFormat = "mcp__%s__"
	geminiFormat = "mcp_%s_"
)

// items returns the items of an array, or a lone value.
func items(value rawjson.Value) []rawjson.Value {
	if value.Kind() == '[' {
		list, _ := rawjson.ParseArray(value) // its file has been parsed
		return list
	} else if value == nil {
		return nil
	}
	return []rawjson.Value{value}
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

// readers joins readers of one file.
func readers(all ...reader) reader {
	return func(settings rawjson.Object) (rules []rule) {
		for _, read := range all {
			rules = append(rules, read(settings)...)
		}
		return rules
	}
}

// toolRules makes a rule of each text, which pattern reads.
func toolRules(e effect, kind string, pattern func(string) func(string) []string, texts ...string) (rules []rule) {
	for _, text := range texts {
		rules = append(rules, rule{effect: e, tools: pattern(text), what: "the " + kind + " " + strconv.Quote(text)})
	}
	return rules
}

func inFormat(format string) func(string) func(string) []string {
	return func(glob string) func(string) []string { return byPattern(format, glob) }
}

func offList(key string, values ...rawjson.Value) (rules []rule) {
	for _, value := range values {
		if names := texts(value); names != nil {
			rules = append(rules, rule{what: "the list " + key, tools: named(names...)})
		}
	}
	return rules
}

func onlyServers(list string, names []string) rule {
	return rule{what: "the list " + list, tools: wholeServers(func(server string) bool { return !slices.Contains(names, server) })}
}

func namesOf(object rawjson.Object) (names []string) {
	for _, m := range object {
		names = append(names, m.Name)
	}
	return names
}

// layer reads a file that the agent lays over the user's, and whose entries are
// therefore about the user's servers. Without the server, such an entry may keep the agent from starting.
func layer(root string) reader {
	return func(settings rawjson.Object) (rules []rule) {
		for _, m := range settings.Object(root) {
			rules = append(rules, rule{effect: guard, tools: named(m.Name), byName: true, what: "the entry that amends it"})
			if fields := rawjson.AsObject(m.Value); fields.Get("enabled").Kind() == 'f' || fields.IsTrue("disabled") {
				rules = append(rules, rule{tools: named(m.Name), what: "the entry " + strconv.Quote(m.Name)})
			}
		}
		return rules
	}
}

// scoped reads the settings of one subagent or profile, whose denials must not reach the others.
func scoped(read reader) reader {
	return func(settings rawjson.Object) []rule {
		rules := slices.DeleteFunc(read(settings), func(r rule) bool { return r.effect == hide })
		for i := range rules {
			if rules[i].scoped = true; rules[i].effect == deny {
				rules[i].effect = guard
			}
		}
		return rules
	}
}

// claudePattern reads a permission rule, leaving out its condition.
func claudePattern(text string) func(string) []string {
	glob, _, _ := strings.Cut(text, "(")
	if strings.Count(glob, "__") == 1 && !strings.HasSuffix(glob, "*") { // a whole server
		glob += "__*"
	}
	return byPattern(claudeFormat, glob)
}

func claudeRules(settings rawjson.Object) []rule {
	permissions := settings.Object("permissions")
	rules := slices.Concat(claudeHooks(settings), serverLists(settings), claudeSkills(settings), claudePlugins(settings),
		toolRules(guard, "ask rule", claudePattern, texts(permissions.Get("ask"))...),
		toolRules(allow, "allow rule", claudePattern, texts(permissions.Get("allow"))...),
		offList("disabledMcpServers", settings.Get("disabledMcpServers")))
	for _, text := range texts(permissions.Get("deny")) {
		r := toolRules(deny, "deny rule", claudePattern, text)[0]
		if strings.Contains(text, "(") && !strings.HasSuffix(text, "(*)") {
			r.effect, r.byName = guard, true
		}
		rules = append(rules, r)
	}
	for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
		if settings.IsTrue(key) {
			rules = append(rules, rule{effect: noHooks, what: key})
		}
	}
	if settings.IsTrue("enableAllProjectMcpServers") {
		rules = append(rules, rule{effect: approve, tools: everyServer})
	}
	if names := texts(settings.Get("disabledMcpjsonServers")); names != nil {
		rules = append(rules, rule{shared: true, what: "the list disabledMcpjsonServers", tools: named(names...)})
	}
	if names := texts(settings.Get("enabledMcpjsonServers")); names != nil {
		rules = append(rules, rule{effect: approve, tools: named(names...)})
	}
	return rules
}

// serverLists reads an administrator's lists, whose items give a server's name, command or URL.
func serverLists(settings rawjson.Object) (rules []rule) {
	for _, key := range []string{"allowedMcpServers", "deniedMcpServers"} {
		var names, urls []string
		var commands [][]string
		for _, item := range settings.Array(key) {
			fields := rawjson.AsObject(item)
			names, urls = append(names, texts(fields.Get("serverName"))...), append(urls, texts(fields.Get("serverUrl"))...)
			if fields.Has("serverCommand") {
				commands = append(commands, texts(fields.Get("serverCommand")))
			}
		}
		listed := func(s config.Server) bool {
			return slices.ContainsFunc(commands, func(words []string) bool { return slices.Equal(words, append([]string{s.Command}, s.Args...)) }) ||
				s.URL != "" && slices.ContainsFunc(urls, func(glob string) bool {
					glob, url := strings.ToLower(glob), strings.ToLower(s.URL)
					return matches(glob, url) || strings.Count(glob, "/") == 2 && matches(glob+"/*", url) // no path is any path
				})
		}
		r := rule{what: "the list " + key}
		switch denies := key == "deniedMcpServers"; {
		case !settings.Has(key):
			continue
		case urls == nil && commands == nil && !denies:
			r = onlyServers(key, names)
		case denies:
			r.tools, r.server = named(names...), listed
		default: // a name counts only for a kind of server that the list has no other item for
			r.server = func(s config.Server) bool {
				return !listed(s) && (!slices.Contains(names, s.Name) || s.URL != "" && urls != nil || s.URL == "" && commands != nil)
			}
		}
		if rules = append(rules, r); urls != nil || commands != nil {
			rules = append(rules, rule{effect: opaque, what: key + " goes by command or URL"})
		}
	}
	return rules
}

// managedServers reads the file whose servers are the only ones that the agent loads.
func managedServers(settings rawjson.Object) []rule {
	return []rule{onlyServers("mcpServers", namesOf(settings.Object("mcpServers")))}
}

func claudePlugins(settings rawjson.Object) (rules []rule) {
	for _, m := range settings.Object("enabledPlugins") {
		name, market, _ := strings.Cut(m.Name, "@")
		if m.Value.Kind() != 'f' && name != gatewayName && !strings.ContainsAny(m.Name, `$:*/\`) {
			dir := claudeDir + "/plugins/cache/" + market + "/" + name + "/*/"
			rules = append(rules, rule{effect: include, sources: slices.Concat(
				guards(claudeHooks, dir+"hooks/hooks.json", dir+".claude-plugin/plugin.json"), guards(claudeSubagent, dir+"agents/**/*.md"))})
		}
	}
	return rules
}

// toolNames splits a list that may be written on one line.
func toolNames(value rawjson.Value) []string {
	return strings.FieldsFunc(strings.Join(texts(value), ","), func(c rune) bool { return strings.ContainsRune(", \n", c) })
}

// subagentTools reads the list of the only tools that a subagent has.
func subagentTools(names []string, pattern func(string) func(string) []string) []rule {
	var patterns []func(string) []string
	for _, name := range names {
		patterns = append(patterns, pattern(name))
	}
	return []rule{{effect: only, tools: anyOf(patterns...), what: "the list of tools"}}
}

// claudeSubagent also reads a skill or a command, which can have hooks and take tools away.
func claudeSubagent(front rawjson.Object) []rule {
	rules := slices.Concat(claudeHooks(front), subagentTools(toolNames(front.Get("tools")), claudePattern),
		toolRules(guard, "disallowed tool", claudePattern, toolNames(front.Get("disallowedtools"))...))
	servers := slices.DeleteFunc(toolNames(front.Get("mcpservers")), func(name string) bool { return name == gatewayName })
	return append(rules, rule{effect: guard, tools: named(servers...), what: "the list mcpServers"})
}

func codexRules(settings rawjson.Object) []rule {
	rules := slices.Concat(claudeHooks(settings), codexSkills(settings))
	if settings.Text("trust_level") == "trusted" {
		rules = append(rules, rule{effect: approve, tools: everyServer})
	}
	for _, profile := range settings.Object("profiles") {
		rules = append(rules, codexProfile(rawjson.AsObject(profile.Value))...)
	}
	for _, role := range settings.Object("agents") {
		if file := rawjson.AsObject(role.Value).Text("config_file"); file != "" {
			rules = append(rules, rule{effect: include, sources: []source{{under: file, path: "*.toml", read: codexProfile, guardsOnly: true}}})
		}
	}
	return rules
}

func codexProfile(settings rawjson.Object) []rule {
	return scoped(readers(claudeHooks, layer("mcp_servers")))(settings)
}

// codexRequirements reads an administrator's list of the servers that may run, each with its command or URL.
func codexRequirements(settings rawjson.Object) []rule {
	rules := claudeHooks(settings)
	if settings.Has("mcp_servers") {
		rules = append(rules, onlyServers("mcp_servers", namesOf(settings.Object("mcp_servers"))), rule{effect: opaque, what: "mcp_servers goes by command or URL"})
	}
	return rules
}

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

func geminiPattern(text string) func(string) []string {
	if strings.Contains(text, "__") { // as older versions wrote it
		return anyOf(byPattern("%s__", text), byPattern(geminiFormat, text))
	}
	return byPattern(geminiFormat, text)
}

// orBare lets a guard match a tool by its own name too.
func orBare(r rule, name string) rule {
	inFull := r
	r.tool, r.doubtful = func(server, tool string) bool { return tool == name || inFull.has(server, tool) }, isBareTool(name)
	return r
}

func geminiRules(settings rawjson.Object) []rule {
	tools := settings.Object("tools")
	rules := slices.Concat(geminiHooks(settings), geminiSkills(settings),
		offList("mcp.excluded", Lookup(settings, "mcp", "excluded"), settings.Get("excludeMCPServers")),
		toolRules(allow, "allowed tool", geminiPattern, texts(tools.Get("allowed"))...))
	if allowed := slices.Concat(texts(Lookup(settings, "mcp", "allowed")), texts(settings.Get("allowMCPServers"))); len(allowed) > 0 {
		rules = append(rules, onlyServers("mcp.allowed", allowed))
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

func opencodeRules(settings rawjson.Object) []rule {
	rules := opencodePermissions(settings)
	for _, agent := range slices.Concat(settings.Object("agent"), settings.Object("agents"), settings.Object("mode")) {
		rules = append(rules, scoped(opencodePermissions)(rawjson.AsObject(agent.Value))...)
	}
	return rules
}

// opencodeInline reads permissions that stand alone.
func opencodeInline(permissions rawjson.Object) []rule {
	return opencodePermissions(rawjson.Object{{Name: "permission", Value: permissions.JSON()}})
}

// permission is one of OpenCode's rules, of which the last that matches counts.
type permission struct{ action, resource, verdict string }

func opencodePermissions(settings rawjson.Object) (rules []rule) {
	var all []permission
	verdicts := map[string]string{"true": "allow", "false": "deny"}
	for _, m := range slices.Concat(settings.Object("tools"), settings.Object("permission")) {
		if m.Value.Kind() != '{' {
			all = append(all, permission{m.Name, "*", cmp.Or(verdicts[string(m.Value)], rawjson.Unquote(m.Value))})
		}
		for _, inner := range rawjson.AsObject(m.Value) {
			all = append(all, permission{m.Name, inner.Name, rawjson.Unquote(inner.Value)})
		}
	}
	for _, item := range settings.Array("permissions") {
		fields := rawjson.AsObject(item)
		all = append(all, permission{fields.Text("action"), cmp.Or(fields.Text("resource"), "*"), fields.Text("effect")})
	}
	for _, p := range all {
		effect := guard
		switch {
		case p.resource != "*" && p.verdict == "allow":
			continue
		case p.resource == "*" && p.verdict == "deny":
			effect = deny
		case p.verdict == "allow":
			effect = except
		}
		rules = append(rules, toolRules(effect, "rule", inFormat("%s_"), p.action)...)
	}
	return append(rules, opencodeSkills(all)...)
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
