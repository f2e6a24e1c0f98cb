package hook

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/plugin"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// rival says which other hook may replace the result, or returns "". Hooks run
// side by side on the original and the last to finish wins, so a view could undo
// a redaction. What cannot be read may hold such a hook.
func (s *session) rival(e *event) string {
	if entry := s.entrypoint(); entry == "sdk-ts" || entry == "sdk-py" || s.flag("--plugin-url") != nil {
		return "this session may have hooks that are in no file"
	}
	documents := slices.Concat(s.settings(), s.subagents(e.agentType))
	for _, p := range s.plugins() {
		documents = append(documents, p.hooks()...)
	}
	for _, file := range slices.Concat(s.components("skills"), s.components("commands")) {
		documents = append(documents, readFrontMatter(file))
	}
	for _, d := range documents {
		switch {
		case d.err != nil:
			return d.path + " cannot be read, and may hold a hook"
		case len(d.values.Array("modules")) > 0:
			return "the module in " + d.path + " may be a hook for it"
		case hooksInto(hosts.Lookup(d.values, hosts.HookList...), e.name):
			return "a hook in " + d.path + " matches it"
		}
	}
	return ""
}

// hooksInto reports whether a list of hooks has one for the tool that is not pith's.
func hooksInto(list rawjson.Value, tool string) bool {
	for _, item := range hosts.Items(list) {
		group := rawjson.AsObject(item)
		if matches(group.Text("matcher"), tool) && slices.ContainsFunc(hosts.Items(group.Get("hooks")), func(handler rawjson.Value) bool {
			condition, _, _ := strings.Cut(rawjson.AsObject(handler).Text("if"), "(")
			elsewhere := condition != "" && !strings.Contains(condition, "*") && !strings.Contains(condition, "mcp__")
			return !elsewhere && !hosts.IsOwnHook(handler) && rawjson.AsObject(handler).Text("command") != plugin.HookCommand
		}) {
			return true
		}
	}
	return false
}

// matches reads a matcher as the agent does: a list of exact names, or else a
// pattern for any part of one. A pattern that only JavaScript can read may match.
func matches(matcher, tool string) bool {
	names := strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
	if !slices.ContainsFunc(names, func(name string) bool { return config.SafeName(name) != name }) {
		return len(names) == 0 || slices.Contains(names, tool)
	}
	if matcher == "mcp__.*" { // pith's own, spared the compiling
		return true
	}
	pattern, err := regexp.Compile(matcher)
	return err != nil || pattern.MatchString(tool)
}

// yieldsToSettings reports whether this is the plugin's hook, and the user's settings have one too.
func (s *session) yieldsToSettings() bool {
	if s.machine.Getenv("CLAUDE_PLUGIN_ROOT") == "" {
		return false
	}
	_, installed := s.machine.Settings(s.agent, s.machine.HookPath(s.agent)).Hook()
	return installed
}
