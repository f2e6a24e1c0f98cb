package hosts

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/plan"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// rule is something an agent says about a server outside the server's entry.
// It goes by name, so it no longer applies once the server is behind pith.
type rule struct {
	effect  effect
	tools   func(server string) []string // globs for the server's tools that it is about
	what    string                       // names it in a reason
	shared  bool                         // it is only about the servers of a project file
	project string                       // where it holds, if not everywhere
	file    string
}

type effect int

const (
	deny    effect = iota // carries over, as a tool list or a switch
	guard                 // cannot carry over: an ask rule, a hook
	except                // allows what another rule denies, which no list of pith's can say
	approve               // lets a project file's server run
	noHooks               // keeps the user's hooks from running
	unknown               // its file cannot be read, so it may say anything
)

// byPattern matches a glob against the agent's full names for tools: the
// server's name put in format, then the tool's.
func byPattern(format, glob string) func(string) []string {
	return func(server string) []string {
		var rests []string
		for _, name := range []string{server, compiled(`[^A-Za-z0-9_-]`).ReplaceAllString(server, "_")} {
			rests = append(rests, globAfter(glob, strings.Replace(format, "%s", name, 1))...)
		}
		if slices.Contains(rests, "*") {
			return []string{"*"}
		}
		slices.Sort(rests)
		return slices.Compact(rests)
	}
}

// globAfter returns the globs that the rest of a name must match, for the name
// to start with prefix and match glob.
func globAfter(glob, prefix string) (rests []string) {
	for strings.Contains(glob, "**") {
		glob = strings.ReplaceAll(glob, "**", "*")
	}
	states := map[string]bool{glob: true}
	for _, c := range []byte(prefix) {
		next := map[string]bool{}
		for state := range states {
			if strings.HasPrefix(state, "*") {
				next[state], state = true, state[1:]
			}
			if state != "" && (state[0] == c || state[0] == '?') {
				next[state[1:]] = true
			}
		}
		states = next
	}
	delete(states, "")
	for state := range states {
		rests = append(rests, strings.ReplaceAll(state, "?", "*")) // pith has no ?, so it denies a little more
	}
	return rests
}

// wholeServers matches every tool of the servers for which is holds.
func wholeServers(is func(server string) bool) func(string) []string {
	return func(server string) []string {
		if is(server) {
			return []string{"*"}
		}
		return nil
	}
}

func everyServer(string) []string { return []string{"*"} }

func named(names ...string) func(string) []string {
	return wholeServers(func(server string) bool { return slices.Contains(names, server) })
}

func (r rule) covers(server string) bool { return slices.Contains(r.tools(server), "*") }

// applyRules gathers the agent's rules and brings them into its entries.
func (m Machine) applyRules(agent Agent, files []*File, projects []string) {
	rules := m.gatherRules(agent, files, projects)
	var entries []*Entry
	for _, f := range files {
		f.rules, entries = rules, append(entries, f.Entries...)
	}
	for _, e := range entries {
		e.applyRules(rules)
	}
	for _, e := range entries {
		for _, other := range entries {
			if other != e && other.Name() == e.Name() && other.File.Selector == e.File.Selector {
				e.meet(other)
			}
		}
	}
}

func (m Machine) gatherRules(agent Agent, files []*File, projects []string) (rules []rule) {
	if agent.rules == nil {
		return nil
	}
	add := func(path, project string, values rawjson.Object, err error) {
		found := agent.rules(values)
		if err != nil {
			found = []rule{{effect: unknown, tools: everyServer, what: err.Error()}}
		}
		for _, r := range found {
			r.file, r.project = path, project
			rules = append(rules, r)
		}
	}
	read := func(path, project string) {
		file, err := plan.Read(path)
		var values rawjson.Object
		if err == nil {
			values, err = Decode(path, file.Data)
		}
		add(path, project, values, err)
	}
	for _, f := range files {
		// A broken file elsewhere stops the agent in that project alone.
		if f.Err == nil || f.Project == "" {
			add(f.Path, f.Project, f.values, f.Err)
		}
		for _, p := range f.projects {
			add(f.Path, p.dir, p.settings, nil)
		}
	}
	for _, pattern := range agent.ruleFiles {
		for _, path := range m.existing(pattern) {
			read(path, "")
		}
	}
	for _, project := range projects {
		for _, name := range agent.projectRuleFiles {
			if path := filepath.Join(project, name); exists(path) {
				read(path, project)
			}
		}
	}
	return rules
}

func (e *Entry) applyRules(rules []rule) {
	agent, shared := e.File.Agent, e.File.Project != ""
	var restricted, approved bool
	var exception *rule
	var elsewhere []rule
	for _, r := range rules {
		if r.effect == noHooks || r.shared && !shared || r.project != "" && e.Project != "" && r.project != e.Project || r.tools(e.Name()) == nil {
			continue
		}
		// A rule about every server will be about the gateway too.
		general := r.covers(gatewayName)
		restricted = restricted || r.effect == deny || r.effect == guard
		switch {
		case r.effect == unknown:
			e.stay("%s's rules cannot be read: %s", agent.Name, r.what)
		case r.effect == approve:
			approved = true
		case r.effect == except && !general:
			exception = &r
		case r.effect == guard && !general, r.effect == deny && e.wrapped && !r.covers(e.Name()):
			e.stay("%s in %s would no longer apply", r.what, r.file)
		case r.effect == deny && r.project != "" && e.Project == "":
			elsewhere = append(elsewhere, r)
		case r.effect == deny:
			e.Server = r.restrict(e.Server)
		}
	}
	for _, r := range elsewhere {
		if there := r.restrict(e.in(r.project)); there.Disabled != e.Server.Disabled || len(there.ExcludeTools) > len(e.Server.ExcludeTools) {
			e.setIn(r.project, there)
		}
	}
	if exception != nil && restricted {
		e.stay("%s in %s makes an exception that pith's tool lists cannot", exception.what, exception.file)
	}
	if shared && agent.approves && !approved && !e.Server.Disabled {
		e.stay("you have not approved it in %s", agent.Name)
	}
}

func (r rule) restrict(s config.Server) config.Server {
	for _, glob := range r.tools(s.Name) {
		if glob == "*" {
			s.Disabled = true
		} else if !slices.Contains(s.ExcludeTools, glob) {
			s.ExcludeTools = append(slices.Clip(s.ExcludeTools), glob)
		}
	}
	return s
}

func (e *Entry) in(project string) config.Server {
	if server, ok := e.InProject[project]; ok {
		return server
	}
	return e.Server
}

func (e *Entry) setIn(project string, server config.Server) {
	if e.InProject == nil {
		e.InProject = map[string]config.Server{}
	}
	e.InProject[project] = server
}

// meet decides what another entry of the same name does to this one.
func (e *Entry) meet(other *Entry) {
	switch {
	case e.Project == other.Project && e.Project == "":
		e.stay("it is defined twice")
	case e.Project == other.Project:
		e.stay("it is defined twice for this project")
	case e.Project != "":
	case other.Server.Command == "" && other.Server.URL == "":
		e.stay("%s amends it", other.File.Path)
	case other.File.Project == "" || !other.File.Agent.approves || other.Stays == "" && !other.Server.Disabled:
		hidden := e.Server
		hidden.Disabled = true
		e.setIn(other.Project, hidden)
	}
}

// Unenforced returns the agent's rules that name a server which the gateway
// offers, and that do not hold behind the gateway.
func (f *File) Unenforced(server config.Server) (rules []string) {
	for _, r := range f.rules {
		if r.project != "" || r.shared || r.tools(server.Name) == nil || r.covers(gatewayName) {
			continue
		}
		if after := r.restrict(server); r.effect == guard || r.effect == deny && (after.Disabled || len(after.ExcludeTools) > len(server.ExcludeTools)) {
			rules = append(rules, r.what+" in "+r.file)
		}
	}
	return rules
}
