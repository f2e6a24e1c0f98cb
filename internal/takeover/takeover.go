// Package takeover moves agents' servers behind pith's gateway, and back again.
//
// Each operation returns a Change, which is a plan: it touches nothing until it
// is applied. Servers enter pith's config before they leave an agent's file, and
// every edit of such a file is in the journal before it is made.
package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/atomicfile"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/hosts"
	"github.com/pith/pith/internal/plan"
)

// Scope says which files an operation is about.
type Scope struct {
	Machine hosts.Machine
	Home    string // pith's state folder
	Agents  []hosts.Agent
	Project bool // the current project's files too
}

// files reads the scope's agents' files. A file that links make the same for
// two agents comes once, and keeps direct what the two would read differently.
func (s Scope) files() (files []*hosts.File) {
	wanted := map[*hosts.File]bool{}
	for _, agent := range hosts.Agents() {
		for _, f := range s.Machine.Files(agent) {
			i := slices.IndexFunc(files, func(first *hosts.File) bool { return hosts.SameFile(first.Path, f.Path) })
			if i < 0 {
				files, wanted[f] = append(files, f), s.has(agent.ID)
				continue
			}
			wanted[files[i]] = wanted[files[i]] || s.has(agent.ID)
			for _, e := range files[i].Entries {
				same := func(other *hosts.Entry) bool {
					return other.Name() == e.Name() && other.Stays == "" && other.InProject == nil && definition(other.Server) == definition(e.Server)
				}
				if e.Stays == "" && !slices.ContainsFunc(f.Entries, same) {
					e.Stays = f.Agent.Name + " shares this file, and reads the entry differently"
				}
			}
		}
	}
	return slices.DeleteFunc(files, func(f *hosts.File) bool { return !wanted[f] })
}

func (s Scope) has(agent string) bool {
	return slices.ContainsFunc(s.Agents, func(a hosts.Agent) bool { return a.ID == agent })
}

// Change is what an operation means to do.
type Change struct {
	Files    []*Outcome
	Imported []string       // the servers new to pith's config, by pith's names
	Config   *config.Config // pith's config afterwards, if the operation read it

	configStep plan.Step
}

// Outcome is what a Change does to one file.
type Outcome struct {
	Agent   string   `json:"agent"`
	Label   string   `json:"-"`
	Path    string   `json:"path"`
	Gateway string   `json:"gateway,omitempty"` // what happens to its entry
	Servers []Server `json:"servers"`
	Tokens  *Tokens  `json:"tokens,omitzero"`
	Note    string   `json:"note,omitempty"`
	Error   string   `json:"error,omitempty"` // if set, the file is left alone

	step plan.Step
}

// Tokens is what an agent's tool listing costs in each turn, if it was measured.
type Tokens struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// What happens to a gateway's entry.
const (
	Added   = "added"
	Updated = "updated"
	Present = "present"
	Removed = "removed"
)

// Server is what a Change does to one entry.
type Server struct {
	Name       string        `json:"name"`
	Project    string        `json:"project,omitempty"`
	Target     string        `json:"target,omitempty"` // its command or URL, masked
	Disabled   bool          `json:"disabled,omitzero"`
	State      string        `json:"state"`
	InPith     string        `json:"inPith,omitempty"` // pith's name for it
	Reason     string        `json:"reason,omitempty"`
	Definition config.Server `json:"-"`
}

// Title returns the server's name, and its project if it has one.
func (s Server) Title() string {
	name := s.Name
	if strings.ContainsFunc(name, unicode.IsControl) {
		name = strconv.Quote(name)
	}
	if s.Project != "" {
		return name + " (in " + s.Project + ")"
	}
	return name
}

// The states of a Server.
const (
	Direct   = "direct"   // it stays in the file, for the Reason if there is one
	Moved    = "moved"    // it leaves the file, and the gateway offers it
	Away     = "away"     // it left the file earlier
	Restored = "restored" // it returns to the file
	Conflict = "conflict" // it cannot return
)

func outcomeOf(f *hosts.File) *Outcome {
	out := &Outcome{Agent: f.Roster, Label: f.Label(), Path: f.Path}
	if f.Err != nil {
		out.fail(fmt.Errorf("%w\nhint: mend the file and run this again", f.Err))
	}
	return out
}

// fail records that the file is left alone.
func (o *Outcome) fail(err error) {
	*o = Outcome{Agent: o.Agent, Label: o.Label, Path: o.Path, Error: err.Error()}
}

func (o *Outcome) plan(step plan.Step, err error) {
	if o.step = step; err != nil {
		o.fail(err)
	}
}

// Names returns the titles of the servers in a state.
func (o *Outcome) Names(state string) (names []string) {
	for _, s := range o.Servers {
		if s.State == state {
			names = append(names, s.Title())
		}
	}
	return names
}

// Failed reports whether a file was refused or a server could not be put back.
func (c *Change) Failed() bool {
	return slices.ContainsFunc(c.Files, func(o *Outcome) bool { return o.Error != "" || o.Names(Conflict) != nil })
}

func (c *Change) steps() (steps plan.Plan) {
	if c.configStep != nil {
		steps = append(steps, c.configStep)
	}
	for _, o := range c.Files {
		if o.step != nil {
			steps = append(steps, o.step)
		}
	}
	return steps
}

// Empty reports whether there is nothing to apply.
func (c *Change) Empty() bool { return len(c.steps()) == 0 }

// EditsAgents reports whether any agent's file is edited.
func (c *Change) EditsAgents() bool {
	return slices.ContainsFunc(c.Files, func(o *Outcome) bool { return o.step != nil })
}

// Print shows the edits as diffs, with secrets masked.
func (c *Change) Print(w io.Writer) { c.steps().Print(w) }

// checkGateway refuses to take a file's servers while their gateway is missing.
// Where an agent merges its files, the first holds the gateway for them all.
func (c *Change) checkGateway(o *Outcome) error {
	first := c.Files[slices.IndexFunc(c.Files, func(f *Outcome) bool { return f.Agent == o.Agent })]
	if first.Error != "" && o.Gateway == "" && o.Names(Moved) != nil {
		return fmt.Errorf("%s keeps its servers, since the gateway is not registered in %s", o.Path, first.Path)
	}
	return nil
}

func (c *Change) apply(ctx context.Context, o *Outcome) error {
	if o.step == nil {
		return nil
	}
	if err := cmp.Or(ctx.Err(), c.checkGateway(o)); err != nil {
		return err
	}
	return o.step.Apply()
}

// Apply makes a Change with build and applies it, one process at a time. Where
// another program wrote a file in between, it plans again from what is there.
func Apply(ctx context.Context, home string, build func() (*Change, error)) (*Change, error) {
	unlock, err := atomicfile.Lock(ctx, filepath.Join(home, "takeover.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	const attempts = 3
	settled := map[string]*Outcome{}
	var imported []string
	for attempt := 1; ; attempt++ {
		c, err := build()
		if err != nil {
			return nil, err
		}
		if c.configStep != nil {
			if err := c.configStep.Apply(); errors.Is(err, plan.ErrChanged) && attempt < attempts {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		imported = append(imported, c.Imported...)
		again := false
		for i, o := range c.Files {
			if done := settled[o.Path]; done != nil {
				c.Files[i] = done
				continue
			}
			err := c.apply(ctx, o)
			if errors.Is(err, plan.ErrChanged) {
				again, err = true, fmt.Errorf("%w\nhint: quit %s and run this again", err, o.Label)
			} else {
				settled[o.Path] = o
			}
			if err != nil {
				o.fail(err)
			}
		}
		if !again || attempt == attempts {
			for _, o := range settled { // a file that is restored is in no later plan
				if !slices.Contains(c.Files, o) {
					c.Files = append(c.Files, o)
				}
			}
			c.Imported = imported
			return c, nil
		}
	}
}
