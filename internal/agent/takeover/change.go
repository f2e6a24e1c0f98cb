package takeover

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/plan"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/config"
)

// Change is what an operation means to do.
type Change struct {
	Files    []*Outcome
	Imported []string       // the servers new to pith's config, by pith's names
	Config   *config.Config // pith's config afterwards, if the operation read it

	returns     []*Outcome    // of the servers that go back before all else
	returnSteps plan.Sequence // for those
	configStep  plan.Step
}

// Outcome is what a Change does to one file.
type Outcome struct {
	Agent   string      `json:"agent"`
	Label   string      `json:"-"`
	Path    string      `json:"path"`
	Mode    config.Mode `json:"mode,omitempty"`    // the agent's, on the file with its gateway
	Gateway string      `json:"gateway,omitempty"` // what happens to its entry
	Hook    string      `json:"hook,omitempty"`    // and to pith's hook
	Allowed string      `json:"allowed,omitempty"` // the rule that is added, to let a tool run unasked
	Servers []Server    `json:"servers"`
	Tokens  *Tokens     `json:"tokens,omitzero"`
	Note    string      `json:"note,omitempty"`
	Error   string      `json:"error,omitempty"` // if set, the file is left alone

	step plan.Step
}

// Tokens is what an agent's tool listing costs in each turn, if it was measured.
type Tokens struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// What happens to a gateway's entry, or to the hook.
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

	file  *hosts.File
	keeps bool // its agent's mode leaves it direct anyway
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
	out := &Outcome{Agent: f.Selector, Label: f.Label(), Path: f.Path}
	if f.Err != nil {
		out.fail(toMend(f.Err))
	}
	return out
}

func toMend(fault error) error {
	return hint.Wrap(fault, "mend the file and run this again")
}

// fail records that the file is left alone.
func (o *Outcome) fail(err error) {
	*o = Outcome{Agent: o.Agent, Label: o.Label, Path: o.Path, Error: hint.Text(err)}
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
	steps = slices.Clone(plan.Plan(c.returnSteps))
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
	return c.returnSteps != nil || slices.ContainsFunc(c.Files, func(o *Outcome) bool { return o.step != nil })
}

// ModeOf returns the mode that an agent has afterwards, or "" if it has none.
func (c *Change) ModeOf(agent string) config.Mode {
	if i := slices.IndexFunc(c.Files, func(o *Outcome) bool { return o.Agent == agent && o.Mode != "" }); i >= 0 {
		return c.Files[i].Mode
	}
	return ""
}

// Print shows the edits as diffs, with secrets masked.
func (c *Change) Print(w io.Writer) { c.steps().Print(w) }

// checkGateway refuses to take a file's servers while their gateway is missing.
// Where an agent merges its files, the first holds the gateway for them all.
func (c *Change) checkGateway(o *Outcome) error {
	first := c.Files[slices.IndexFunc(c.Files, func(f *Outcome) bool { return f.Agent == o.Agent })]
	if first.Error != "" && (o.Hook == Added || o.Hook == Updated) {
		return fmt.Errorf("%s gets no hook, since the gateway is not registered in %s", o.Path, first.Path)
	} else if first.Error != "" && o.Gateway == "" && o.Names(Moved) != nil {
		return fmt.Errorf("%s keeps its servers, since the gateway is not registered in %s", o.Path, first.Path)
	}
	return nil
}
