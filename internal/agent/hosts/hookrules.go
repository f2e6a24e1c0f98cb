package hosts

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// matchers is how an agent matches a hook against a tool's name.
type matchers struct {
	formats []string // what comes before a tool's own name; %s is its server's
	lists   bool     // a matcher of plain names is a list of exact ones, and no regular expression
	whole   bool     // a regular expression must match all of the name
}

func claudeHooks(settings rawjson.Object) []rule {
	return matchers{formats: []string{claudeFormat}, lists: true}.rules(settings)
}

func cursorHooks(settings rawjson.Object) []rule {
	return matchers{formats: []string{"MCP:"}}.rules(settings)
}

func geminiHooks(settings rawjson.Object) []rule {
	return matchers{formats: []string{geminiFormat}}.rules(settings)
}

func copilotHooks(settings rawjson.Object) []rule {
	return matchers{formats: []string{"%s-", "%s/", claudeFormat, geminiFormat}, whole: true}.rules(settings)
}

// everyCall is the rule of a program that is run for every tool call.
func everyCall(what string) rule {
	return rule{effect: guard, tools: everyServer, byName: true, what: what}
}

func hookProgram(rawjson.Object) []rule { return []rule{everyCall("the hook")} }

func opencodePlugin(file rawjson.Object) []rule {
	if text := file.Text("text"); strings.Contains(text, "tool.execute.") || strings.Contains(text, "permission.ask") {
		return []rule{everyCall("the plugin's hook")}
	}
	return nil
}

// rules reads the "hooks" of a file: for each event, handlers or groups of them.
func (m matchers) rules(settings rawjson.Object) (rules []rule) {
	for _, event := range settings.Object("hooks") {
		for _, item := range items(event.Value) {
			group, handlers := rawjson.AsObject(item), []rawjson.Value{item}
			if group.Has("hooks") {
				handlers = group.Array("hooks")
			}
			for _, handler := range handlers {
				if handler.Kind() == '{' && !IsOwnHook(handler) {
					rules = append(rules, m.handlerRules(event.Name, strings.TrimSpace(group.Text("matcher")), rawjson.AsObject(handler))...)
				}
			}
		}
	}
	return rules
}

func (m matchers) handlerRules(event, matcher string, handler rawjson.Object) (rules []rule) {
	what := "the " + event + " hook"
	if server := handler.Text("server"); handler.Text("type") == "mcp_tool" && server != gatewayName {
		rules = append(rules, rule{effect: guard, tools: named(server), what: what + " that calls this server"})
	}
	if matcher != "" {
		what = "the hook for " + strconv.Quote(matcher)
	}
	r := everyCall(what)
	r.afterCall = event == "PostToolUse"
	switch plainName(event) {
	case "pretooluse", "posttooluse", "posttoolusefailure", "permissionrequest", "permissiondenied", "beforetool", "aftertool":
		m.match(&r, matcher)
		if condition := handler.Text("if"); condition != "" {
			matched, permitted := r.tools, claudePattern(condition)
			r.what, r.tool, r.doubtful = "the hook for "+strconv.Quote(condition), nil, false
			r.tools = func(server string) []string {
				if matched(server) == nil {
					return nil
				}
				return permitted(server)
			}
		}
	case "elicitation", "elicitationresult": // matched against the server's name
		if pattern, err := regexp.Compile(strings.NewReplacer(",", "|", " ", "").Replace(matcher)); err == nil {
			r.tools = wholeServers(pattern.MatchString)
		}
	case "posttoolbatch", "beforetoolselection", "beforemcpexecution", "aftermcpexecution", "premcptooluse", "postmcptooluse", "premcptoolcall":
	default:
		return rules
	}
	return append(rules, r)
}

// match narrows a rule about every call to those that a matcher fits.
func (m matchers) match(r *rule, matcher string) {
	names := strings.FieldsFunc(matcher, func(c rune) bool { return c == '|' || c == ',' || c == ' ' })
	plain := len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return config.SafeName(name) != name })
	if plain && m.lists {
		var patterns []func(string) []string
		for _, name := range names {
			patterns = append(patterns, claudePattern(name))
		}
		r.tools = anyOf(patterns...)
		return
	}
	source := matcher
	if m.whole {
		source = "^(?:" + matcher + ")$"
	}
	pattern, err := regexp.Compile(source)
	if err != nil || matcher == "" { // "*", or what only JavaScript can read
		return
	}
	tree, _ := syntax.Parse(source, syntax.Perl) // it has just compiled
	program, _ := syntax.Compile(tree.Simplify())
	anyPrefix := func(server string, fits func(prefix string, hasServer bool) bool) bool {
		return slices.ContainsFunc(m.formats, func(format string) bool {
			return slices.ContainsFunc([]string{server, config.SafeName(server)}, func(name string) bool {
				return fits(strings.Replace(format, "%s", name, 1), strings.Contains(format, "%s"))
			})
		})
	}
	r.tools = wholeServers(func(server string) bool {
		return anyPrefix(server, func(prefix string, hasServer bool) bool {
			return pattern.MatchString(prefix+"x") || hasServer && reaches(program, []rune(prefix))
		})
	})
	r.tool = func(server, tool string) bool {
		return anyPrefix(server, func(prefix string, _ bool) bool { return pattern.MatchString(prefix + tool) })
	}
	r.doubtful = strings.Contains(matcher, "MCP:") || plain && !m.whole && slices.ContainsFunc(names, isBareTool)
}

// isBareTool reports whether a name is likely to be that of a server's tool, without the server's.
func isBareTool(name string) bool {
	const builtIn = `activate_skill ask_user edit enter_plan_mode exit_plan_mode fetch glob google_web_search grep_search list_directory read_file
		read_many_files replace run_shell_command save_memory search_file_content web_fetch write_file write_todos agent execute read search todo web vscode`
	return name == strings.ToLower(config.SafeName(name)) && !strings.HasPrefix(name, "mcp_") && !strings.Contains(name, "__") && !slices.Contains(strings.Fields(builtIn), name)
}
