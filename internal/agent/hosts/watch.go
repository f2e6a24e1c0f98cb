package hosts

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/agent/plan"
)

const (
	// grace is how long a file may be broken, empty or missing, as it is while an editor saves it.
	grace = time.Second
	// tick is how soon after a write another could leave the file's time as it is.
	tick = 20 * time.Millisecond
)

// Watch is an agent's rules for the user and for the machine's folder, as they
// are at each call. It is safe for concurrent use.
type Watch struct {
	machine  Machine
	agent    Agent
	selector string

	serving watched
	guards  watched // subagents and skills can be many and hold no denial, so only Limit reads them
}

// Watch returns the rules of the agent that a value of --agent names, or nil if it names none. It reads nothing yet.
func (m Machine) Watch(selector string) *Watch {
	agent, err := Find(selector)
	if err != nil {
		return nil
	}
	return &Watch{machine: m, agent: agent, selector: selector}
}

// Version changes whenever the files that Restrict depends on have.
func (w *Watch) Version() int { return w.current().version }

type watched struct {
	mu       sync.Mutex
	last     *reading
	checked  time.Time
	troubled time.Time // since when last has been kept although the files changed
}

// reading is the agent's files as they were at one moment.
type reading struct {
	basis   *reading // for one of guards, the reading that put its sources off
	putOff  []sourceIn
	version int
	here    string // the current folder, as the files' projects have it
	files   []*File
	rules   []rule
	stamps  map[string]stamp
	started time.Time
}

// stamp is the state of a path that was looked at.
type stamp struct {
	info    fs.FileInfo // nil where there was nothing
	content bool        // more than its existence mattered
}

// current returns all but the sources that hold only guards.
func (w *Watch) current() *reading {
	return w.serving.refresh(w.machine, nil, func(m Machine, r *reading) {
		r.files, r.rules, r.here = m.readAll(w.agent)
		r.files = slices.DeleteFunc(r.files, func(f *File) bool { return f.Project == "" && f.Selector != w.selector })
	})
}

// withGuards returns the current reading, and all the rules.
func (w *Watch) withGuards() (*reading, []rule) {
	basis := w.current()
	return basis, slices.Concat(basis.rules, w.guards.refresh(w.machine, basis, func(m Machine, r *reading) {
		g := gatherer{Machine: m, read: map[string]bool{}}
		for _, s := range basis.putOff {
			g.gather(s.source, s.project)
		}
		r.rules = g.rules
	}).rules)
}

// refresh returns the last reading, or a new one if the files have changed and are not just being saved.
func (s *watched) refresh(m Machine, basis *reading, read func(Machine, *reading)) *reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A list of tools asks about several in a row, and the guards' files are many.
	if basis != nil && s.last != nil && s.last.basis == basis && time.Since(s.checked) < time.Millisecond {
		return s.last
	}
	defer func() { s.checked = time.Now() }()
	for s.last == nil || s.last.basis != basis || s.last.stale() {
		next := &reading{basis: basis, stamps: map[string]stamp{}, started: time.Now()}
		m.watch = next
		read(m, next)
		since := next.midSave(s.last)
		if s.troubled.IsZero() {
			s.troubled = next.started
		}
		switch {
		case time.Since(since) >= grace || time.Since(s.troubled) >= grace:
			if s.last != nil {
				next.version = s.last.version + 1
			}
			s.last, s.troubled = next, time.Time{}
			return next
		case s.last != nil:
			return s.last
		}
		time.Sleep(tick) // there are no earlier rules to go by
	}
	s.troubled = time.Time{}
	return s.last
}

func (r *reading) stale() bool {
	for path, then := range r.stamps {
		now, _ := os.Stat(path)
		switch {
		case (now == nil) != (then.info == nil):
			return true
		case now == nil || !then.content:
		case !os.SameFile(now, then.info) || now.Size() != then.info.Size() || now.Mode() != then.info.Mode() || !now.ModTime().Equal(then.info.ModTime()):
			return true
		case r.started.Sub(now.ModTime()).Abs() < tick:
			return true
		}
	}
	return false
}

// midSave returns when the files were last written to, if they may be in the
// middle of being saved, and otherwise the zero time.
func (r *reading) midSave(last *reading) (since time.Time) {
	var paths []string
	for _, rule := range r.rules {
		if rule.effect == unknown {
			paths = append(paths, rule.file)
		}
	}
	if last != nil {
		for path, then := range last.stamps {
			if now := r.stamps[path].info; then.content && then.info != nil && then.info.Mode().IsRegular() && then.info.Size() > 0 && (now == nil || now.Size() == 0) {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			info, err = os.Stat(filepath.Dir(path))
		}
		if err == nil && filepath.IsAbs(path) && info.ModTime().After(since) {
			since = info.ModTime()
		}
	}
	return since
}

// stat returns what is at a path, or nil, and notes it for the watch. The note comes
// before any read, so that a write between the two shows as a change.
func (m Machine) stat(path string, content bool) fs.FileInfo {
	if m.watch == nil {
		info, _ := os.Stat(path)
		return info
	}
	s, seen := m.watch.stamps[path]
	if !seen {
		s.info, _ = os.Stat(path)
	}
	m.watch.stamps[path] = stamp{s.info, s.content || content}
	return s.info
}

// exists counts a broken link too, so that it is reported.
func (m Machine) exists(path string) bool {
	if m.stat(path, false) != nil {
		return true
	}
	_, err := os.Readlink(path)
	return err == nil
}

func (m Machine) load(path string) (plan.File, error) {
	if info := m.stat(path, true); m.watch != nil && info != nil && info.Mode().IsRegular() {
		data, err := os.ReadFile(path)
		return plan.File{Path: path, Data: data, Exists: true}, err
	}
	file, err := plan.Read(path)
	if i := slices.IndexFunc(m.Pending, func(pending plan.File) bool { return SameFile(pending.Path, path) }); i >= 0 {
		file.Data, file.Exists = m.Pending[i].Data, m.Pending[i].Exists
	}
	return file, err
}
