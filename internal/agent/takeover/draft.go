package takeover

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/plan"
	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

// draft is a file being edited in memory, and its record.
type draft struct {
	journal *journal
	agent   hosts.Agent
	file    plan.File
	data    []byte
	old     record // as the journal has it
	record  record
}

func (j *journal) draftOf(f *hosts.File) *draft {
	old, found := j.find(f.Path)
	if !found {
		old = record{Path: f.Path, Agent: f.Agent.ID, Label: f.Label(), Project: f.Project}
	}
	d := &draft{journal: j, agent: f.Agent, file: f.File, data: f.Data, old: old, record: old}
	d.record.Edits = slices.Clone(old.Edits)
	return d
}

func (d *draft) add(path []string, value rawjson.Value) error {
	return d.keep(add(d.file.Path, d.data, path, value))
}

func (d *draft) cut(path []string, value rawjson.Value) error {
	return d.keep(cut(d.file.Path, d.data, path, value))
}

func (d *draft) cutAll(entries []edit) error {
	if len(entries) == 0 {
		return nil
	}
	data, edits, err := cutAll(d.file.Path, d.data, entries)
	if err != nil {
		return fmt.Errorf("%s: %w", d.file.Path, err)
	}
	d.data, d.record.Edits = data, append(d.record.Edits, edits...)
	return nil
}

func (d *draft) keep(data []byte, e edit, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", d.file.Path, err)
	}
	d.data, d.record.Edits = data, append(d.record.Edits, e)
	return nil
}

// removeGateway undoes the gateway's addition if that was the last edit. If not
// it is one more edit, since only the reverse order restores every byte.
func (d *draft) removeGateway(e *hosts.Entry) error {
	last := len(d.record.Edits) - 1
	if last < 0 || d.record.Edits[last].Value != nil || !slices.Equal(d.record.Edits[last].Path, e.Path) {
		return d.cut(e.Path, e.Value)
	}
	data, err := d.record.Edits[last].undo(d.data)
	if err != nil {
		return fmt.Errorf("%s: %w", d.file.Path, err)
	}
	d.data, d.record.Edits = data, d.record.Edits[:last]
	return nil
}

func (d *draft) backupPath() string { return d.record.Path + hosts.BackupSuffix }

// write returns the step that saves the text, after checking that it parses.
func (d *draft) write() (plan.Step, error) {
	if _, err := hosts.Decode(d.file.Path, d.data); err != nil {
		return nil, fmt.Errorf("the edit would break %w", err)
	}
	if d.file.Mode&0o200 == 0 {
		return nil, hint.Errorf("%s is read-only", d.file.Path).Hintf("make it writable, or leave this agent out with --agent")
	}
	return plan.Write{File: d.file, New: d.data, Mask: masker(d.file.Path)}, nil
}

// forward returns the steps that make new edits: the journal, the backup, the file.
func (d *draft) forward() (plan.Step, error) {
	if bytes.Equal(d.data, d.file.Data) {
		return nil, nil
	}
	write, err := d.write()
	if err != nil {
		return nil, err
	}
	for path := d.file.Path; !exists(path) && !slices.Contains(d.record.Created, path); path = filepath.Dir(path) {
		d.record.Created = append(slices.Clip(d.record.Created), path)
	}
	if len(d.old.Edits) == 0 {
		d.record.LineEnd = lineEndOf(d.data)
	}
	var steps plan.Sequence
	untouched := len(d.old.Edits) == 0 || d.old.Backup == hash(d.file.Data) // a kill came before the backup
	if d.file.Exists && untouched && !exists(d.backupPath()) {
		d.record.Backup = hash(d.file.Data)
		backup := plan.Write{File: plan.File{Path: d.backupPath(), Mode: d.file.Mode}, New: d.file.Data, CopyOf: d.file.Path}
		steps = append(steps, plan.Do("back up "+d.file.Path+" as "+filepath.Base(backup.Path), backup.Apply))
	}
	return journaled{append(steps, write), func(apply func() error) error {
		if err := d.journal.put(d.record); err != nil {
			return err
		}
		if err := apply(); err != nil {
			if len(steps) > 0 {
				d.removeBackup()
			}
			return errors.Join(err, d.journal.put(d.old))
		}
		// A running agent may save its own, older copy just after.
		if now, err := os.ReadFile(d.file.Path); err == nil && !bytes.Equal(now, d.data) {
			return fmt.Errorf("%s: %w", d.file.Path, plan.ErrChanged)
		}
		return nil
	}}, nil
}

// backward returns the steps that undo edits: the file, what pith left beside
// it, the journal.
func (d *draft) backward() (plan.Step, error) {
	done := len(d.record.Edits) == 0
	var steps plan.Sequence
	_, linkErr := os.Readlink(d.file.Path)
	switch left := strings.Join(strings.Fields(string(d.data)), ""); {
	case done && slices.Contains(d.record.Created, d.record.Path) && linkErr != nil && (left == "" || left == "{}"):
		if d.file.Exists {
			steps = append(steps, plan.Remove{File: d.file})
		}
	case !bytes.Equal(d.data, d.file.Data):
		write, err := d.write()
		if err != nil {
			return nil, err
		}
		steps = append(steps, write)
	}
	if done && d.record.Backup != "" && d.ownsBackup() {
		steps = append(steps, plan.Do("remove "+d.backupPath(), func() error { d.removeBackup(); return nil }))
	}
	return journaled{steps, func(apply func() error) error {
		if err := apply(); err != nil {
			return err
		}
		if done {
			d.sweep()
		}
		return d.journal.put(d.record)
	}}, nil
}

func (d *draft) ownsBackup() bool {
	data, err := os.ReadFile(d.backupPath())
	return err == nil && hash(data) == d.record.Backup
}

func (d *draft) removeBackup() {
	if d.ownsBackup() {
		_ = os.Remove(d.backupPath()) // a copy left behind does no harm
	}
}

// sweep removes what a killed pith was writing, and the folders that pith made
// if they are empty.
func (d *draft) sweep() {
	target, _ := filepath.EvalSymlinks(d.file.Path)
	for _, path := range []string{d.record.Path, target} {
		entries, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if path != "" && strings.HasPrefix(entry.Name(), atomicfile.TempPrefix) {
				_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
			}
		}
	}
	for _, path := range d.record.Created {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.Remove(path) // fails if anything is in it
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// journaled is the steps on one file, applied inside the journal's upkeep.
type journaled struct {
	steps  plan.Sequence
	around func(apply func() error) error
}

func (j journaled) String() string { return "update the undo journal" }
func (j journaled) Apply() error   { return j.around(j.steps.Apply) }

func (j journaled) Diff() string {
	var out strings.Builder
	plan.Plan(j.steps).Print(&out)
	return out.String()
}
