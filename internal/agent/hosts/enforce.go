package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// Restrict returns the servers as the agent's gateway may offer them here: without the tools that
// its rules deny. One that is switched off, or that the agent has directly, is disabled, with the
// reason as its Refusal. While a file of rules cannot be read, the imported servers have that Refusal.
func (w *Watch) Restrict(servers []config.Server, own config.AgentServers) []config.Server {
	if len(servers) == 0 {
		return servers
	}
	r := w.current()
	direct, fault := map[string]*Entry{}, unreadable(r.rules)
	for _, f := range r.files {
		for _, e := range f.Entries {
			if e.loads() && (f.Project == "" || w.agent.climbs || f.Project == r.here) {
				direct[e.Name()] = e
			}
		}
	}
	servers = slices.Clone(servers)
	for i, s := range servers {
		if s.Disabled {
			continue
		}
		name := own.NameOf(s.Name)
		_, ofUser := own.Servers[name]
		if e := direct[name]; e != nil {
			s.Disabled = true
			s.Refusal = hint.Errorf("%s has its own entry for it, in %s", w.agent.Name, e.File.Path).Hintf("call its tools directly, if they are switched on")
		} else if s.Name = name; fault != nil && s.ImportedFrom != "" {
			s.Refusal = hint.Errorf("%s's rules cannot be read: %w", w.agent.Name, fault).Hintf("the user can mend that file")
		} else {
			s = r.deny(s, s.ImportedFrom != "" && !ofUser)
		}
		if s.Name = servers[i].Name; w.agent.bareEnv {
			s = s.ForBareAgent()
		}
		servers[i] = s
	}
	return servers
}

// denial is one glob of a rule, and the tools that later rules take out of it.
type denial struct {
	rule
	glob string
	but  []string
}

// deny applies the denials to a server, which may be from a project's file.
func (r *reading) deny(s config.Server, ofProject bool) config.Server {
	var denials []denial
	for _, rule := range r.rules {
		switch {
		case rule.scoped || rule.shared && !ofProject:
		case rule.effect == except:
			denials = rule.lift(denials, s.Name)
		case rule.effect != deny:
		case rule.server != nil && rule.server(s):
			denials = append(denials, denial{rule: rule, glob: "*"})
		case rule.spared != nil && rule.about(s.Name) != nil:
			denials = append(denials, denial{rule, "*", rule.spared})
		case rule.about(s.Name) == nil:
		case s.ImportedFrom != "" || !rule.general(): // the agent has made an exception for the gateway, and so for what only it has
			for _, glob := range rule.about(s.Name) {
				denials = append(denials, denial{rule: rule, glob: glob})
			}
		}
	}
	for _, d := range denials {
		switch {
		case d.glob != "*":
			s = s.Excluding(d.glob, d.String())
		case d.but != nil:
			s = keepOnly(s, d.but)
		default:
			s.Disabled = true
		}
		if s.Disabled {
			s.Refusal = hint.Errorf("%s switches it off", d.rule).Hintf("use another tool, or ask the user to allow it")
			break
		}
	}
	return s
}

// lift applies an exception to the denials before it: to those of its own file, and in
// a project to the user's rule of the same pattern. One that no list can say is left out.
func (r rule) lift(denials []denial, server string) (left []denial) {
	for _, d := range denials {
		globs := r.about(server)
		switch {
		case d.scoped || r.scoped: // pith does not know which subagent calls
		case d.what == r.what && d.project == "" && r.project != "":
			continue
		case d.file != r.file:
		case slices.ContainsFunc(globs, func(glob string) bool { return config.Fits(glob, d.glob) }):
			continue
		default:
			d.but = slices.Concat(d.but, globs)
		}
		left = append(left, d)
	}
	return left
}

// HiddenSkills returns the test for the skills that the agent keeps from its model. path is that of a SKILL.md.
func (w *Watch) HiddenSkills() func(name, path string) bool {
	rules := slices.DeleteFunc(slices.Clone(w.current().rules), func(r rule) bool { return r.effect != hide && r.effect != unknown })
	return func(name, path string) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return r.effect == unknown || r.skill(name, path) }) ||
			w.agent.hidesSkill != nil && w.agent.hidesSkill(path)
	}
}

// Limit names the rule that limits one of pith's own tools, such as pith_call, or
// returns "". An error says why the agent's rules, or some of them, were not read.
// A nil Watch stands for an unknown agent.
func (w *Watch) Limit(tool string) (rule string, err error) {
	if w == nil {
		return "", errors.New("pith does not know which agent it serves")
	}
	r, rules := w.withGuards()
	if err = unreadable(rules); err != nil {
		err = fmt.Errorf("%s's rules cannot be read: %w", w.agent.Name, err)
	} else if w.agent.rulesInApp {
		err = fmt.Errorf("%s keeps its rules where pith cannot read them", w.agent.Name)
	}
	gateways := slices.Clip(w.agent.pluginGateways)
	for _, f := range r.files {
		for _, e := range f.Entries {
			if e.servesGateway() {
				rules, gateways = append(rules, e.gatewayRules()...), append(gateways, e.Name())
			}
		}
	}
	for _, gateway := range append(gateways, gatewayName) {
		rule = cmp.Or(rule, limit(rules, gateway, tool))
	}
	return rule, err
}

func limit(rules []rule, gateway, tool string) string {
	var denials []denial
	var others *rule // allows other tools of the gateway
	allowed := false
	for _, r := range rules {
		globs, has := r.about(gateway), r.has(gateway, tool)
		switch {
		case r.shared:
		case r.effect == deny && r.spared != nil:
			if globs != nil && !slices.ContainsFunc(r.spared, func(glob string) bool { return config.Fits(glob, tool) }) {
				return r.String()
			}
		case (r.effect == deny || r.effect == guard) && has:
			denials = append(denials, denial{rule: r, glob: tool})
		case r.effect == only && globs != nil && !has:
			return r.String()
		case r.effect != allow && r.effect != except:
		case has && r.effect == except:
			denials, allowed = r.lift(denials, gateway), true
		case has:
			allowed = true
		// pith allows its retrieval itself, and who allows a script wants it. A glob that starts with a star may be for any server's tools.
		case slices.ContainsFunc(globs, func(glob string) bool {
			return !strings.HasSuffix(glob, "_retrieve") && !strings.Contains(glob, "_run") && glob[0] != '*'
		}):
			others = &r
		}
	}
	if denials != nil {
		return denials[0].String()
	} else if others != nil && !allowed {
		return others.String() + ", with none for " + tool
	}
	return ""
}

// servesGateway is IsGateway for an entry that the user wrote too.
func (e *Entry) servesGateway() bool {
	return ProxyIn(e.Server) != "" && slices.Contains(strings.Fields(strings.Join(e.Server.Args, " ")), "serve")
}

// gatewayRules returns what a gateway's entry says about pith's own tools.
func (e *Entry) gatewayRules() (rules []rule) {
	add := func(effect effect, what string, globs ...string) {
		if len(globs) > 0 {
			rules = append(rules, rule{effect: effect, tools: onServer(e.Name(), globs...), what: what + " of the gateway's entry", file: e.File.Path})
		}
	}
	fields := rawjson.AsObject(e.Value)
	add(deny, "the list of excluded tools", e.Server.ExcludeTools...)
	add(only, "the list of tools", e.Server.IncludeTools...)
	add(allow, "the list of approved tools", slices.Concat(texts(fields.Get("autoApprove")), texts(fields.Get("alwaysAllow")))...)
	if fields.IsTrue("trust") {
		add(allow, "the trust", "*")
	}
	mode := func(mode, glob string) {
		switch mode {
		case "", "auto":
		case "approve":
			add(except, "the approval mode", glob)
		default:
			add(guard, "the approval mode", glob)
		}
	}
	mode(fields.Text("default_tools_approval_mode"), "*")
	for _, tool := range fields.Object("tools") {
		mode(rawjson.AsObject(tool.Value).Text("approval_mode"), tool.Name)
	}
	return rules
}
