package hosts

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/config"
)

// rule is something an agent says about a server outside the server's entry.
// It goes by name, so the agent no longer applies it once the server is behind pith.
type rule struct {
	effect effect
	tools  func(server string) []string // globs for the server's tools that it is about
	what   string                       // names it in a reason

	// tool, if set, says exactly whether it is about a tool, for a rule that may name one without its server.
	tool func(server, tool string) bool
	// doubtful says that tool is likely to hold for some server's tool, so it counts until the tools are known.
	doubtful bool
	server   func(config.Server) bool     // for a denial that goes by command or URL
	spared   []string                     // if set, the only tools that a denial leaves
	skill    func(name, path string) bool // for hide
	sources  []source                     // for include

	// byName says that it does not hold for the gateway's calls even where it matches them, as a hook
	// does not, which sees only pith_call.
	byName    bool
	afterCall bool   // it is a hook that may change a result
	scoped    bool   // it holds for one subagent or profile
	shared    bool   // it is only about the servers of a project file
	project   string // where it holds, if not everywhere
	file      string
}

type effect int

const (
	deny    effect = iota // carries over, as a tool list or a switch
	guard                 // cannot carry over: an ask rule, a hook
	only                  // a subagent has these tools and no others
	except                // allows what another rule denies
	allow                 // lets tools run unasked
	approve               // lets a project file's server run
	hide                  // keeps skills from the model
	noHooks               // keeps the user's hooks from running
	include               // names further files of rules
	opaque                // is about servers that cannot be told by name, so no new one is taken over
	unknown               // its file cannot be read, so it may say anything
)

func (r rule) String() string { return r.what + " in " + r.file }

func (r rule) about(server string) []string {
	if r.tools == nil {
		return nil
	}
	return r.tools(server)
}

func (r rule) covers(server string) bool { return slices.Contains(r.about(server), "*") }

func (r rule) has(server, tool string) bool {
	if r.tool != nil {
		return r.tool(server, tool)
	}
	return slices.ContainsFunc(r.about(server), func(glob string) bool { return config.Fits(glob, tool) })
}

// general reports whether the rule holds for every call through the gateway too.
func (r rule) general() bool { return !r.byName && r.covers(gatewayName) }

// holds reports whether the rule applies to a server of a project, or for "" to one of the user's anywhere.
func (r rule) holds(project string) bool {
	return r.project == "" || project == "" || r.project == project
}

// Guard says which of the agent's rules about a server cannot hold behind the
// gateway, or returns "". project is the server's, if it has one.
func (f *File) Guard(server, project string) string {
	var exception *rule
	restricted := false
	for _, r := range f.rules {
		if !r.holds(project) || r.shared || r.about(server) == nil {
			continue
		}
		restricted = restricted || r.effect == deny || r.effect == guard
		switch {
		case r.effect == guard && !r.general(), r.effect == only && (!r.covers(gatewayName) || !r.covers(server)):
			return r.String() + " would no longer apply"
		case r.effect == except && !r.general():
			exception = &r
		}
	}
	if exception != nil && restricted {
		return exception.String() + " makes an exception that pith's tool lists cannot"
	}
	return ""
}

// GuardOnTools is Guard for the rules that name a tool without its server. tools is nil if they are not known.
func (f *File) GuardOnTools(server, project string, tools []string) string {
	for _, r := range f.rules {
		switch {
		case r.tool == nil || !r.holds(project) || r.general():
		case tools == nil && r.doubtful:
			return r.String() + " may be about one of its tools, which pith has not listed"
		case slices.ContainsFunc(tools, func(tool string) bool { return r.tool(server, tool) }):
			return r.String() + " would no longer apply"
		}
	}
	return ""
}

// RivalHook names a hook of the user's beside which pith's leaves a server's results alone, or returns "".
func (f *File) RivalHook(server string) string {
	if i := slices.IndexFunc(f.rules, func(r rule) bool { return r.afterCall && r.about(server) != nil }); i >= 0 {
		return f.rules[i].String()
	}
	return ""
}

// Unreadable returns why one of the agent's files of rules cannot be read, or nil.
func (f *File) Unreadable() error { return unreadable(f.rules) }

func unreadable(rules []rule) error {
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.effect == unknown }); i >= 0 {
		return errors.New(rules[i].what)
	}
	return nil
}

// applyRules brings the agent's rules into its entries.
func applyRules(files []*File, rules []rule) {
	type name struct{ selector, server string }
	namesakes := map[name][]*Entry{}
	for _, f := range files {
		f.rules = rules
		for _, e := range f.Entries {
			e.applyRules(rules)
			namesakes[name{f.Selector, e.Name()}] = append(namesakes[name{f.Selector, e.Name()}], e)
		}
	}
	for _, entries := range namesakes {
		for _, e := range entries {
			for _, other := range entries {
				if other != e {
					e.meet(other)
				}
			}
		}
	}
}

func (e *Entry) applyRules(rules []rule) {
	agent, shared := e.File.Agent, e.File.Project != ""
	if reason := e.File.Guard(e.Name(), e.Project); reason != "" {
		e.stay("%s", reason)
	}
	approved := false
	var elsewhere []rule
	for _, r := range rules {
		switch {
		case r.shared && !shared || !r.holds(e.Project):
		case r.effect == unknown:
			e.stay("%s's rules cannot be read: %s", agent.Name, r.what)
		case r.effect == opaque:
			e.stay("%s, which pith cannot follow", r)
		case r.effect == only && !r.covers(e.Name()) && (r.has(gatewayName, "pith_call") || r.has(gatewayName, "pith_call_readonly")):
			e.stay("%s has the gateway but not this server", r)
		case r.about(e.Name()) == nil:
		case r.effect == approve:
			approved = true
		case r.effect != deny:
		case e.wrapped && !r.covers(e.Name()):
			e.stay("%s would no longer apply", r)
		case r.project != "" && e.Project == "":
			elsewhere = append(elsewhere, r)
		default:
			e.Server = r.restrict(e.Server)
		}
	}
	for _, r := range elsewhere {
		if there := r.restrict(e.in(r.project)); there.Disabled != e.Server.Disabled || len(there.ExcludeTools) > len(e.Server.ExcludeTools) {
			e.setIn(r.project, there)
		}
	}
	if e.unapproved = shared && agent.approves && !approved; e.unapproved && !e.Server.Disabled {
		e.stay("you have not approved it in %s", agent.Name)
	}
}

func (r rule) restrict(s config.Server) config.Server {
	if r.spared != nil {
		return keepOnly(s, r.spared)
	}
	for _, glob := range r.about(s.Name) {
		s = without(s, glob)
	}
	return s
}

func without(s config.Server, glob string) config.Server {
	if glob == "*" {
		s.Disabled = true
	} else if !slices.Contains(s.ExcludeTools, glob) {
		s.ExcludeTools = append(slices.Clip(s.ExcludeTools), glob)
	}
	return s
}

func keepOnly(s config.Server, globs []string) config.Server {
	if globs = slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !s.Allows(glob) }); len(globs) == 0 {
		return without(s, "*")
	}
	s.IncludeTools = globs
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

// loads reports whether the agent uses the entry in place of the user's server of its name.
func (e *Entry) loads() bool {
	return !e.amends && (e.File.Project == "" || !e.File.Agent.approves || !e.unapproved && !e.Server.Disabled)
}

// meet decides what another entry of the same name does to this one.
func (e *Entry) meet(other *Entry) {
	switch {
	case e.Project == other.Project && e.Project == "":
		e.stay("it is defined twice")
	case e.Project == other.Project:
		e.stay("it is defined twice for this project")
	case e.Project == "" && other.loads():
		hidden := e.Server
		hidden.Disabled = true
		e.setIn(other.Project, hidden)
	}
}

// amendment returns the rules that an entry without a command or URL stands for.
func (e *Entry) amendment() []rule {
	rules := []rule{{effect: guard, tools: named(e.Name()), byName: true, what: "the entry that amends it"}}
	what := fmt.Sprintf("the entry %q", e.Name())
	globs := e.Server.ExcludeTools
	if e.Server.Disabled {
		globs = []string{"*"}
	}
	if globs != nil {
		rules = append(rules, rule{what: what, tools: onServer(e.Name(), globs...)})
	}
	if e.Server.IncludeTools != nil {
		rules = append(rules, rule{what: what, tools: onServer(e.Name(), ""), spared: e.Server.IncludeTools})
	}
	return rules
}
