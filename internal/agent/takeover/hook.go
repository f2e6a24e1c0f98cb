package takeover

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/jsonc"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// hookFiles returns the settings files that hold pith's hook or may: each
// agent's own, and those that a variable once moved.
func (s Scope) hookFiles(j *journal) (files []*hosts.File) {
	for _, agent := range s.Agents {
		paths := []string{s.Machine.HookPath(agent)}
		for _, r := range j.Files {
			if r.Agent == agent.ID && r.hooks() && !hosts.SameFile(r.Path, paths[0]) {
				paths = append(paths, r.Path)
			}
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
			files = append(files, s.Machine.Settings(agent, path))
		}
	}
	return files
}

// hookFor returns the hook that belongs with the gateway in an agent's file.
func (s Scope) hookFor(f *hosts.File, program string) hosts.Hook {
	return hosts.Hook{Program: program, Home: s.gatewayEnv(f)[hosts.HomeVariable]}
}

// hookOutcomes plans the hook for an agent in that mode, and its removal for one in another.
func (s *syncer) hookOutcomes(f *hosts.File, out *Outcome) []*Outcome {
	switch {
	case out.Mode == config.ModeHook:
		return []*Outcome{s.addHook(f)}
	case out.Mode != "" && s.Takeover:
		return s.removeHooks(s.journal, func(settings *hosts.File) bool { return settings.Agent.ID == f.Agent.ID })
	}
	return nil
}

// addHook plans the hook, and the rule that lets the model undo a cut without asking.
func (s *syncer) addHook(f *hosts.File) *Outcome {
	settings := s.Machine.Settings(f.Agent, s.Machine.HookPath(f.Agent))
	out, d := outcomeOf(settings), s.journal.draftOf(settings)
	if settings.Err != nil {
		return out
	}
	if err := s.checkHookHome(s.journal, settings); err != nil {
		out.fail(err)
		return out
	}
	want, rule := s.hookFor(f, s.Program), f.RetrieveRule()
	present, found := settings.Hook()
	byHand := found && !filepath.IsAbs(present.Program)
	var err error
	switch {
	case !found:
		out.Hook = Added
	case present == want || byHand:
		out.Hook = Present
	default:
		out.Hook = Updated
	}
	if out.Hook != Present {
		if err = d.unhook(); err == nil {
			err = d.append(hosts.HookList, want.Group())
		}
	}
	allowed, _ := lookup(d.file.Path, d.data, hosts.AllowList) // append reports a fault
	// A rule that pith added beside this very hook is gone only if the user took it back.
	revoked := out.Hook == Present && len(d.old.Edits) > 0
	if err == nil && !revoked && indexOf(allowed, func(item rawjson.Value) bool { return rawjson.Unquote(item) == rule }) < 0 {
		if !settings.Allows(rule) {
			out.Allowed = rule
		}
		err = d.append(hosts.AllowList, rawjson.Quote(rule))
	}
	if err != nil {
		out.fail(toMend(err))
	} else {
		out.plan(d.forward())
	}
	return out
}

// removeHooks plans to take out the hook and its rule, in the files that want says.
func (s Scope) removeHooks(j *journal, want func(*hosts.File) bool) (outcomes []*Outcome) {
	for _, f := range s.hookFiles(j) {
		out, d := outcomeOf(f), j.draftOf(f)
		present, found := f.Hook()
		if !want(f) || len(d.old.Edits) == 0 && (!found || !filepath.IsAbs(present.Program)) {
			continue
		}
		if outcomes = append(outcomes, out); f.Err != nil {
			continue
		} else if err := s.checkHookHome(j, f); err != nil {
			out.fail(err)
		} else if err := d.unhook(); err != nil {
			out.fail(err)
		} else {
			out.Hook = Removed
			out.plan(d.backward())
		}
	}
	return outcomes
}

func (d *draft) append(path []string, item rawjson.Value) error {
	data, added, err := jsonc.Add(d.data, append(slices.Clip(path), jsonc.End), item)
	return d.keep(data, edit{Path: path, Item: item, JSONAdded: &added}, err)
}

func indexOf(array rawjson.Value, is func(rawjson.Value) bool) int {
	items, _ := rawjson.ParseArray(array) // what is no array has no such item
	return slices.IndexFunc(items, is)
}

// isWrittenHook reports whether a handler is one of pith's making. One written by hand names no path.
func isWrittenHook(handler rawjson.Value) bool {
	hook, ok := hosts.HookIn(handler)
	return ok && filepath.IsAbs(hook.Program)
}

// unhook undoes the file's edits, and removes pith's hook where the journal does not have it.
func (d *draft) unhook() (err error) {
	var added jsonc.Addition
	for _, e := range slices.Backward(d.record.Edits) {
		array, _ := lookup(d.file.Path, d.data, e.Path)
		if e.Item.Kind() == '{' {
			added = *e.JSONAdded
			err = d.cutHooks(added)
		} else if i := indexOf(array, func(item rawjson.Value) bool { return sameValue(item, e.Item) }); i >= 0 {
			d.data, err = jsonc.Retract(d.data, append(slices.Clip(e.Path), jsonc.Item(i)), *e.JSONAdded)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", d.file.Path, err)
		}
	}
	d.record.Edits = nil
	return d.cutHooks(added)
}

// cutHooks removes pith's handlers, and with each its group unless the user has another in it.
func (d *draft) cutHooks(added jsonc.Addition) (err error) {
	for err == nil {
		groups, _ := lookup(d.file.Path, d.data, hosts.HookList)
		var handlers []rawjson.Value
		i := indexOf(groups, func(group rawjson.Value) bool {
			handlers = rawjson.AsObject(group).Array("hooks")
			return slices.ContainsFunc(handlers, isWrittenHook)
		})
		switch group := append(slices.Clip(hosts.HookList), jsonc.Item(i)); {
		case i < 0:
			return nil
		case len(handlers) == 1:
			d.data, err = jsonc.Retract(d.data, group, added)
		default:
			d.data, _, err = jsonc.Cut(d.data, append(group, "hooks", jsonc.Item(slices.IndexFunc(handlers, isWrittenHook))))
		}
	}
	return err
}
