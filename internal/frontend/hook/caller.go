package hook

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/rawjson"
)

const retrieveTool = "pith_retrieve"

// canRetrieve reports whether the caller has a gateway on this hook's store, and may run its retrieve tool.
func (s *session) canRetrieve(e *event, past conversation, home string) bool {
	servers := s.pluginServers()
	maps.Copy(servers, s.servers)
	for name, entry := range servers {
		tool := toolPrefix(name) + retrieveTool
		// A hook that the call just made did not pass through may be there to block pith's.
		screened := slices.ContainsFunc(s.settings(), func(d document) bool {
			list := d.values.Object("hooks").Get("PreToolUse")
			return hooksInto(list, tool) && !hooksInto(list, toolPrefix(e.server)+e.tool)
		})
		if screened || !s.sharesStore(entry, home) || !s.permits(e, tool) {
			continue
		}
		// The transcript knows best: a gateway may have failed to start, and a subagent be defined anywhere.
		if slices.Contains(past.Loaded, tool) || slices.Contains(past.Deferred, tool) || !past.Complete && !s.switchedOff(name) && s.equips(e, tool) {
			return true
		}
	}
	return false
}

func (s *session) sharesStore(entry rawjson.Value, home string) bool {
	fields := rawjson.AsObject(entry)
	if !slices.Contains(hosts.Texts(fields.Get("args")), "serve") || hosts.ProxyIn(launchOf(entry)) != "pith" {
		return false
	}
	env := fields.Object("env")
	differs := func(name string) bool {
		return env.Has(name) && !strings.Contains(env.Text(name), "${") && env.Text(name) != s.machine.Getenv(name)
	}
	return !differs("PITH_STORE") && (!differs(hosts.HomeVariable) || hosts.SameFile(env.Text(hosts.HomeVariable), home))
}

// covers reports whether one of the agent's rules names the tool, or its whole server.
func covers(rules []string, tool string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		rule, _, _ = strings.Cut(rule, "(")
		matches, _ := path.Match(rule, tool)
		return matches || tool == rule+"__"+retrieveTool
	})
}

// permits reports whether the tool would run unasked, or else somebody is there to ask.
func (s *session) permits(e *event, tool string) bool {
	allowed, refused := toolList(s.flag("--allowedTools", "--allowed-tools")...), toolList(s.flag("--disallowedTools", "--disallowed-tools")...)
	managedOnly := slices.ContainsFunc(s.settings(), func(d document) bool { return d.managed && d.values.IsTrue("allowManagedPermissionRulesOnly") })
	if managedOnly {
		allowed = nil
	}
	for _, d := range s.settings() {
		rules := d.values.Object("permissions")
		if refused = slices.Concat(refused, hosts.Texts(rules.Get("deny")), hosts.Texts(rules.Get("ask"))); d.managed || !managedOnly && !d.distant {
			allowed = append(allowed, hosts.Texts(rules.Get("allow"))...)
		}
	}
	// The agent ignores an allow rule that names no one server, or has a condition.
	allowed = slices.DeleteFunc(allowed, func(rule string) bool {
		server, _, _ := strings.Cut(strings.TrimPrefix(rule, "mcp__"), "__")
		return strings.Contains(server, "*") || strings.Contains(rule, "(")
	})
	attended := s.machine.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" && !strings.HasPrefix(s.entrypoint(), "sdk")
	return !covers(refused, tool) && (covers(allowed, tool) || e.permissionMode == "bypassPermissions" || attended && e.subagent == "" && e.permissionMode != "dontAsk")
}

func toolList(values ...string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// switchedOff reports whether the settings keep the agent from starting a server.
func (s *session) switchedOff(server string) bool {
	off := slices.Contains(s.disabled, server)
	for _, d := range s.settings() {
		lists := func(list string) bool {
			return slices.ContainsFunc(d.values.Array(list), func(item rawjson.Value) bool { return rawjson.AsObject(item).Text("serverName") == server })
		}
		off = off || lists("deniedMcpServers") || d.values.Has("allowedMcpServers") && !lists("allowedMcpServers") || slices.Contains(hosts.Texts(d.values.Get("disabledMcpjsonServers")), server)
	}
	return off
}

// equips reports whether the caller's definition gives it the tool. An unknown subagent may lack it.
func (s *session) equips(e *event, tool string) bool {
	if e.subagent == "" && e.agentType == "" {
		return true
	}
	definitions := s.subagents(e.agentType)
	for _, d := range definitions {
		// Only front matter has its keys in lower case.
		tools, barred := toolList(hosts.Texts(d.values.Get("tools"))...), append(hosts.Texts(d.values.Get("disallowedTools")), hosts.Texts(d.values.Get("disallowedtools"))...)
		if d.err != nil || d.values.Has("tools") && !covers(tools, tool) || covers(toolList(barred...), tool) {
			return false
		}
	}
	return definitions != nil || e.agentType == "general-purpose"
}

// subagents returns every definition of a type of subagent.
func (s *session) subagents(agentType string) (found []document) {
	if agentType == "" {
		return nil
	}
	name := agentType[strings.LastIndex(agentType, ":")+1:] // a plugin's has its prefix
	for _, file := range s.components("agents") {
		d := readFrontMatter(file)
		if cmp.Or(d.values.Text("name"), strings.TrimSuffix(filepath.Base(file), ".md")) == name {
			found = append(found, d)
		}
	}
	for _, given := range s.flag("--agents") {
		if d := s.inlineOrFile(given); d.err != nil || d.values.Has(agentType) {
			d.values = d.values.Object(agentType)
			found = append(found, d)
		}
	}
	return found
}
