package hosts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// This file holds what the readers of rules share. Each agent's are in a file beside it.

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
					return config.Fits(glob, url) || strings.Count(glob, "/") == 2 && config.Fits(glob+"/*", url) // no path is any path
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

// orBare lets a guard match a tool by its own name too.
func orBare(r rule, name string) rule {
	inFull := r
	r.tool, r.doubtful = func(server, tool string) bool { return tool == name || inFull.has(server, tool) }, isBareTool(name)
	return r
}
