package takeover

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/plan"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

// Off plans to remove the gateway's entries and the hook, and nothing else.
func Off(scope Scope) (*Change, error) {
	j, err := loadJournal(scope.Home)
	if err != nil {
		return nil, err
	}
	c := &Change{}
	for _, f := range scope.editedFiles(j, scope.files()) {
		out, d := outcomeOf(f), j.draftOf(f)
		out.Servers = d.old.away(f)
		out.plan(nil, scope.checkHome(j, f))
		for _, e := range f.Entries {
			if e.IsGateway() && out.Error == "" {
				out.Gateway = Removed
				out.plan(nil, d.removeGateway(e))
			}
		}
		if out.Gateway != "" && len(d.record.Edits) < len(d.old.Edits) {
			out.plan(d.backward())
		} else if out.Gateway != "" {
			out.plan(d.forward())
		}
		if out.Gateway != "" || out.Error != "" || out.Servers != nil {
			c.Files = append(c.Files, out)
		}
	}
	c.Files = append(c.Files, scope.removeHooks(j, func(*hosts.File) bool { return true })...)
	return c, nil
}

// editedFiles returns the scope's files, and every other whose servers pith has
// edited: those of other projects, and those that a variable once moved.
func (s Scope) editedFiles(j *journal, files []*hosts.File) []*hosts.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f *hosts.File) bool {
		_, edited := j.find(f.Path)
		return f.Project != "" && !s.Project && !edited
	})
	for _, r := range j.Files {
		agent, err := hosts.Find(r.Agent)
		if err == nil && s.has(r.Agent) && !r.hooks() && !slices.ContainsFunc(files, func(f *hosts.File) bool { return hosts.SameFile(f.Path, r.Path) }) {
			files = append(files, s.Machine.File(agent, r.Path, r.Project))
		}
	}
	return files
}

// taken returns the last edit that cut each server.
func (r record) taken() (edits []edit) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(r.Edits) {
		if !seen[pathKey(e.Path)] && e.tookServer() {
			edits, seen[pathKey(e.Path)] = append(edits, e), true
		}
	}
	return edits
}

// away returns the servers that were taken from the file and are not back.
func (r record) away(f *hosts.File) (servers []Server) {
	for _, e := range r.taken() {
		if f.Err == nil && !f.Has(e.Path) {
			servers = append(servers, Server{Name: e.name(), State: Away})
		}
	}
	return servers
}

// Restore plans to remove the gateway's entries and the hook, and put back what was taken.
func Restore(scope Scope) (*Change, error) {
	j, err := loadJournal(scope.Home)
	if err != nil {
		return nil, err
	}
	c := &Change{}
	for _, f := range scope.editedFiles(j, scope.files()) {
		out, d := outcomeOf(f), j.draftOf(f)
		if err := scope.checkHome(j, f); err != nil {
			out.fail(err)
		} else if f.Err == nil {
			out.plan(d.restore(scope, f, out))
		} else if len(d.old.Edits) == 0 {
			continue // malformed, and none of pith's business
		}
		if len(d.old.Edits) > 0 || out.Gateway != "" || out.Error != "" {
			c.Files = append(c.Files, out)
		}
	}
	c.Files = append(c.Files, scope.removeHooks(j, func(*hosts.File) bool { return true })...)
	c.configStep = forgetModes(scope, c.Files)
	return c, nil
}

// undoAll reverses the file's edits, last one first. Those that conflict stay in its record.
func (d *draft) undoAll(out *Outcome) error {
	d.record.Edits = nil
	now := lineEndOf(d.data)
	converted := now != "" && d.old.LineEnd != "" && now != d.old.LineEnd
	if converted {
		d.data = withLineEnd(d.data, d.old.LineEnd)
	}
	var cuts []edit // that wait to be undone together
	later := map[string][]rawjson.Value{}
	for _, e := range slices.Backward(d.old.Edits) {
		key, took := pathKey(e.Path), e.tookServer()
		if took && slices.ContainsFunc(later[key], func(value rawjson.Value) bool { return sameValue(value, e.Value) }) {
			continue // it came back, and the later edit restores it
		}
		if !took || later[key] != nil {
			d.undoCuts(cuts, out)
			cuts = nil
		}
		if took {
			cuts, later[key] = append(cuts, e), append(later[key], e.Value)
		} else if err := d.undoGateway(e); err != nil {
			return fmt.Errorf("%s: %w", d.file.Path, err)
		}
	}
	d.undoCuts(cuts, out)
	if converted {
		d.data = withLineEnd(d.data, now)
	}
	return nil
}

func (d *draft) restore(scope Scope, f *hosts.File, out *Outcome) (plan.Step, error) {
	if err := d.undoAll(out); err != nil {
		return nil, err
	}
	undone := d.data
	if err := d.removeStrayGateways(f, out); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	if !bytes.Equal(d.data, undone) && d.old.Backup == "" { // the record does not reach back to the first edit
		out.Servers = append(out.Servers, scope.onlyInBackup(f, d.data)...)
		if len(d.old.Edits) == 0 && out.Servers == nil {
			out.Note = "pith has no record of editing this file, so no server is put back"
		}
	}
	if out.Gateway == "" && out.Names(Restored) == nil && d.sameValues() {
		d.data = d.file.Data // the edits were never made, or are undone already
	}
	if len(d.old.Edits) == 0 && out.Gateway == "" {
		return nil, nil
	}
	return d.backward()
}

// undoGateway reverses an edit of the gateway's entry, unless it is undone already or the name is the user's now.
func (d *draft) undoGateway(e edit) error {
	// A lookup fails where a parent is no object now, and then the undo says so.
	if present, _ := lookup(d.file.Path, d.data, e.Path); present != nil && (e.Value != nil || !isGateway(present)) {
		return nil
	}
	data, err := e.undo(d.data)
	if err == nil {
		d.data = data
	}
	return err
}

// undoCuts puts back servers of distinct paths, but for those that are back already or whose names are taken.
func (d *draft) undoCuts(cuts []edit, out *Outcome) {
	if len(cuts) == 0 {
		return
	}
	values := treeOf(d.file.Path, d.data)
	d.paste(slices.DeleteFunc(cuts, func(e edit) bool {
		present := values.at(e.Path)
		if present != nil && !sameValue(present, e.Value) {
			d.conflict(out, e, "another server has its name now, and is kept; to have both, rename that one and run pith restore again")
		}
		return present != nil
	}), out)
}

// paste undoes the cuts at once. Where the user's edits are in the way of some, it finds those by halving.
func (d *draft) paste(cuts []edit, out *Outcome) {
	var data []byte
	var err error
	switch half := len(cuts) / 2; len(cuts) {
	case 0:
		return
	case 1:
		if data, err = cuts[0].undo(d.data); err != nil {
			d.conflict(out, cuts[0], hint.Text(err))
			return
		}
	default:
		if data, err = pasteAll(d.data, cuts); err != nil {
			d.paste(cuts[:half], out)
			d.paste(cuts[half:], out)
			return
		}
	}
	d.data = data
	for _, e := range cuts {
		out.Servers = append(out.Servers, Server{Name: e.name(), Project: cmp.Or(d.old.Project, d.agent.ProjectAt(e.Path)), State: Restored})
	}
}

// removeStrayGateways removes the gateways of pith's making that undoing the
// edits has left or brought back: they were renamed, or their record is lost. A
// gateway written by hand has no --agent, and stays.
func (d *draft) removeStrayGateways(f *hosts.File, out *Outcome) error {
	remove := func(path []string) (left rawjson.Value, err error) {
		left, _ = lookup(f.Path, d.data, path)
		if _, selector, _ := hosts.GatewayIn(left); selector != "" {
			d.data, _, err = cut(f.Path, d.data, path, left)
			return nil, err
		}
		return left, nil
	}
	for _, e := range d.old.Edits {
		if isGateway(e.Value) {
			if _, err := remove(e.Path); err != nil {
				return err
			}
		}
	}
	for _, e := range f.Entries {
		if e.IsGateway() {
			if left, err := remove(e.Path); err != nil {
				return err
			} else if !sameValue(left, e.Value) {
				out.Gateway = Removed
			}
		}
	}
	return nil
}

// conflict keeps an edit in the journal, for another restore to try.
func (d *draft) conflict(out *Outcome, e edit, reason string) {
	d.record.Edits = slices.Insert(d.record.Edits, 0, e)
	out.Servers = append(out.Servers, Server{Name: e.name(), State: Conflict, Reason: reason})
}

func (d *draft) sameValues() bool {
	before, _ := hosts.Decode(d.file.Path, d.file.Data)
	after, _ := hosts.Decode(d.file.Path, d.data)
	return sameValue(before.JSON(), after.JSON())
}

// lineEndOf returns the line end that all of a text's lines have, or "".
func lineEndOf(data []byte) string {
	switch all, windows := bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r\n")); {
	case all > 0 && windows == 0:
		return "\n"
	case all > 0 && windows == all:
		return "\r\n"
	}
	return ""
}

func withLineEnd(data []byte, end string) []byte {
	return []byte(strings.NewReplacer("\r\n", end, "\n", end).Replace(string(data)))
}

// sameValue compares two values whatever their layout and key order.
func sameValue(a, b rawjson.Value) bool {
	a, b = a.Clone(), b.Clone()
	_, _ = a.Canonicalize(rawjson.Lenient), b.Canonicalize(rawjson.Lenient) // nil stays nil
	return bytes.Equal(a, b)
}

// This file is about gateways of which the journal has no record: it is in
// another PITH_HOME, or it was deleted.

// gatewayHome returns the state folder that the file's gateway names, or "".
func gatewayHome(f *hosts.File) string {
	if gateway := f.Gateway(); gateway != nil {
		return gateway.Server.Env[hosts.HomeVariable]
	}
	return ""
}

// checkHome refuses a file whose servers were taken by a pith with another
// state folder, since an edit from here would cut the agent off from them.
func (s Scope) checkHome(j *journal, f *hosts.File) error {
	if _, edited := j.find(f.Path); edited || f.Gateway() == nil {
		return nil
	}
	if path := s.Machine.HookPath(f.Agent); path != "" { // its handles lead to the gateway's store
		if err := s.checkHookHome(j, s.Machine.Settings(f.Agent, path)); err != nil {
			return err
		}
	}
	home := cmp.Or(gatewayHome(f), filepath.Join(s.Machine.Home, ".pith"))
	if theirs, err := loadJournal(home); err == nil {
		if r, _ := theirs.find(f.Path); r.taken() != nil {
			return hint.Errorf("the servers of %s were moved to %s, and this pith uses %s", f.Path, home, s.Home).Hintf("run this with %s=%s", hosts.HomeVariable, home)
		}
	}
	return nil
}

// checkHookHome refuses a hook that a pith with another state folder has a record of.
func (s Scope) checkHookHome(j *journal, f *hosts.File) error {
	hook, found := f.Hook()
	if _, edited := j.find(f.Path); edited || !found {
		return nil
	}
	home := cmp.Or(hook.Home, filepath.Join(s.Machine.Home, ".pith"))
	if theirs, err := loadJournal(home); err == nil {
		if _, edited := theirs.find(f.Path); edited {
			return hint.Errorf("the hook in %s belongs to %s, and this pith uses %s", f.Path, home, s.Home).Hintf("run this with %s=%s", hosts.HomeVariable, home)
		}
	}
	return nil
}

// onlyInBackup returns the servers that the file's backup has and data lacks.
// They are named, never put back: the backup may be older than pith's first edit.
func (s Scope) onlyInBackup(f *hosts.File, data []byte) (servers []Server) {
	backup := s.Machine.File(f.Agent, f.Path+hosts.BackupSuffix, f.Project)
	values := treeOf(f.Path, data)
	for _, e := range backup.Entries {
		if values.at(e.Path) == nil && !e.IsGateway() {
			servers = append(servers, Server{
				Name: e.Name(), Project: e.Project, State: Conflict,
				Reason: "pith's record of this file is gone; if you want the server, copy it from " + backup.Path,
			})
		}
	}
	return servers
}
