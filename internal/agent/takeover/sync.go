package takeover

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/plan"
	"github.com/pith/pith/internal/config"
)

// Options say how far Sync goes. With none set it only lists the servers.
type Options struct {
	Scope
	Import   bool   // copy the agents' servers into pith's config
	Program  string // if set, register the gateway, to be started by this path
	Takeover bool   // give each agent its mode, and in the gateway's remove the direct entries
	// Mode is the mode to give. Without one an agent keeps what it has, or else gets its default.
	Mode config.Mode

	// Check says why a server must stay direct all the same, or returns "". Without it,
	// the server's cached catalog decides.
	Check func(Server) string
}

// Sync plans to import servers, register the gateway and take over.
func Sync(opts Options) (*Change, error) {
	j, err := loadJournal(opts.Home)
	if err != nil {
		return nil, err
	}
	im, err := newImporter(opts.Home)
	if err != nil {
		return nil, err
	}
	s := syncer{Options: opts, importer: im, journal: j, verdicts: map[*hosts.Entry]*verdict{}, choices: map[string]choice{}}
	var mcptoon []*Outcome
	if everyAgent := len(opts.Agents) == len(hosts.Agents()); everyAgent && (opts.Import || opts.Program == "") {
		mcptoon = im.mcptoon(opts.Import)
	}
	files := opts.files()
	c := &Change{}
	if s.choose(files); opts.Takeover {
		if s.putBack(c, files); s.Machine.Pending != nil {
			files = s.files()
		}
	}
	var refused []*Outcome
	files = slices.DeleteFunc(files, func(f *hosts.File) bool {
		refusal := s.choices[f.Selector].refusal
		if refusal != nil && !slices.ContainsFunc(refused, func(o *Outcome) bool { return o.Agent == f.Selector }) {
			refused = append(refused, outcomeOf(f))
			refused[len(refused)-1].fail(refusal)
		}
		return refusal != nil
	})
	if len(files) == 0 && refused != nil && c.returns == nil {
		return &Change{Files: refused, Config: im.old}, nil
	}
	s.decide(files)
	if opts.Import || opts.Program != "" {
		s.record(files)
		im.remember(opts.Machine.Getenv("PATH"))
		if c.configStep, err = im.finish(); err != nil {
			return nil, err
		}
	}
	c.Config, c.Imported = im.document.Config(), im.added
	for _, f := range files {
		if out := s.outcome(f, c.Config); out.Gateway != "" || out.Error != "" || out.Note != "" || out.Servers != nil {
			c.Files = append(c.Files, out)
			out.plan(out.step, c.checkGateway(out))
			c.Files = append(c.Files, s.hookOutcomes(f, out)...)
		}
	}
	c.reportReturns()
	c.Files = slices.Concat(c.Files, refused, mcptoon)
	return c, nil
}

// Init plans to create pith's config, if there is none.
func Init(scope Scope) (*Change, error) {
	im, err := newImporter(scope.Home)
	if err != nil || exists(config.Path(scope.Home)) {
		return &Change{}, err
	}
	im.remember(scope.Machine.Getenv("PATH"))
	step, err := im.finish()
	return &Change{configStep: step}, err
}

type syncer struct {
	Options
	importer *importer
	journal  *journal
	read     []*hosts.File
	entries  []*hosts.Entry // every server
	verdicts map[*hosts.Entry]*verdict
	direct   map[slot]bool     // of the entries judged so far
	choices  map[string]choice // by selector
}

// verdict is what becomes of one entry.
type verdict struct {
	Server
	offer  bool // the gateway is to offer it
	failed bool // Check turned it down
	notes  []string
}

func (s *syncer) decide(files []*hosts.File) {
	s.read, s.direct = files, map[slot]bool{}
	for _, f := range files {
		s.entries = append(s.entries, slices.DeleteFunc(slices.Clone(f.Entries), (*hosts.Entry).IsGateway)...)
	}
	rank := func(e *hosts.Entry) int {
		switch {
		case e.Project != "": // after the user's, which it may shadow
			return 2
		case e.Server.Disabled: // the plain name in pith goes to one that works
			return 1
		}
		return 0
	}
	slices.SortStableFunc(s.entries, func(a, b *hosts.Entry) int { return rank(a) - rank(b) })
	for _, e := range s.entries {
		s.verdicts[e] = s.judge(e)
		s.direct[slotOf(e)] = s.direct[slotOf(e)] || s.verdicts[e].State == Direct
	}
}

func (s *syncer) judge(e *hosts.Entry) *verdict {
	v := &verdict{Server: Server{Name: e.Name(), Project: e.Project, Disabled: e.Server.Disabled, State: Direct, Reason: e.Stays, Definition: e.Server, file: e.File}}
	if e.Server.Type != "" {
		v.Target = e.Server.Display()
	}
	if have, ok := s.importer.offered(slotOf(e)); ok && e.Stays == "" && serves(have, e.Server) {
		v.InPith = have.Name
	}
	v.keeps = s.choices[e.File.Selector].mode.KeepsServers()
	switch {
	case v.Reason != "" || !s.Import && s.Program == "":
	case e.File.Project != "" && !s.Project:
		v.Reason = "it is in a project file; --project includes those"
	case s.Program != "" && !v.keeps && e.File.Barred() != "":
		v.Reason = e.File.Barred()
	case !s.Import:
		v.Reason = s.importer.unmanaged(e)
		v.offer = v.Reason == ""
	default:
		v.offer = true
	}
	if v.offer && e.Server.Disabled {
		v.Reason = "it is switched off, and costs nothing where it is"
	} else if v.offer && (s.Check != nil || s.Takeover) {
		v.Reason = s.check(v.Server)
		v.offer, v.failed = v.Reason == "", v.Reason != ""
	}
	if !v.offer || v.Reason != "" || !s.Takeover || v.keeps {
		return v
	}
	// Taking a project's entry away would uncover the user's of the same name.
	if e.Project != "" && s.direct[slot{e.File.Selector, "", e.Name()}] {
		v.offer, v.Reason = false, "it hides your server of the same name, which stays direct"
		return v
	}
	v.State = Moved
	return v
}

func (s *syncer) check(server Server) string {
	if s.Check != nil {
		return s.Check(server)
	}
	definition, ok := s.importer.servers[server.InPith]
	if !ok {
		definition = server.Definition
	}
	return server.Objection(cached(s.Home, definition, server.Name, definition.Name))
}

// record brings the verdicts into pith's config.
func (s *syncer) record(files []*hosts.File) {
	im := s.importer
	for _, f := range files { // a name is withheld only while an entry gives cause
		if f.Primary && f.Err == nil {
			s.recordMode(f)
			maps.DeleteFunc(im.names(slot{selector: f.Selector}), func(_, pithName string) bool { return pithName == "" })
		}
	}
	for _, e := range s.entries {
		v, at := s.verdicts[e], slotOf(e)
		if !v.offer {
			s.keepDirect(e, v)
			continue
		}
		earlier, had := im.offered(at)
		v.InPith = im.bind(at, e.Server)
		if had && earlier.ImportedFrom != "" {
			v.noteDifferences(earlier, im.servers[v.InPith])
		}
		for _, project := range slices.Sorted(maps.Keys(e.InProject)) {
			at.project = project
			there := e.InProject[project]
			if have, _ := im.offered(at); there.Disabled {
				im.unbind(at, there)
				im.withhold(at)
			} else if sameConnection(have, there) { // if not, the project has its own
				im.bind(at, there)
			}
		}
	}
}

// noteDifferences says where an earlier import, which the user may have edited
// and so is kept, is not what the agent has now.
func (v *verdict) noteDifferences(earlier, bound config.Server) {
	if !sameConnection(earlier, bound) {
		v.notes = append(v.notes, fmt.Sprintf("%s has changed and is now %s in pith, which keeps the earlier one as %s", v.Title(), bound.Name, earlier.Name))
	} else if !listsWithin(v.Definition, bound) {
		v.notes = append(v.notes, fmt.Sprintf("%s keeps the stricter includeTools or excludeTools that %s has in pith's config", v.Title(), bound.Name))
	}
}

// keepDirect sees that the gateway is no way round what holds for a direct entry.
func (s *syncer) keepDirect(e *hosts.Entry, v *verdict) {
	im, at := s.importer, slotOf(e)
	if e.Stays != "" || v.failed {
		im.unbind(at, e.Server)
	}
	restricted := e.Server.Disabled || e.Server.ExcludeTools != nil || e.Server.IncludeTools != nil || e.InProject != nil
	if e.Stays != "" || restricted || e.Project != "" {
		im.withhold(at)
	}
	if v.failed && v.InPith == "" { // the shell gets it, where pith login may mend it
		v.InPith = im.ensure(at, e.Server).Name
	}
}

func (s *syncer) outcome(f *hosts.File, cfg *config.Config) *Outcome {
	out := outcomeOf(f)
	if f.Err != nil {
		if f.Project != "" && !s.Project && s.Program != "" { // it was not going to be edited
			out.Note, out.Error = out.Error, ""
		}
		return out
	}
	var moved []*hosts.Entry
	var notes []string
	choice := s.choices[f.Selector]
	if f.Primary && s.Program != "" {
		out.Mode, notes = choice.mode, slices.DeleteFunc([]string{choice.note}, func(note string) bool { return note == "" })
	}
	for _, e := range f.Entries {
		if v := s.verdicts[e]; v != nil {
			if out.Servers, notes = append(out.Servers, v.Server), append(notes, v.notes...); v.State == Moved {
				moved = append(moved, e)
			}
		}
	}
	// A project file needs a gateway of its own only once it has given up a server.
	registers := f.Primary || f.Project != "" && s.Project && (moved != nil || f.Gateway() != nil)
	switch {
	case s.Program == "" || !registers && moved == nil:
	case f.Barred() != "":
		notes = append(notes, f.Barred())
	default:
		out.plan(s.edit(f, moved, registers, cfg, out))
	}
	switch names := s.leftovers(f, s.read); {
	case names == nil:
	case choice.mode.KeepsServers():
		if !s.importer.old.Agents[f.Selector].Mode.KeepsServers() && f.Gateway() != nil {
			notes = append(notes, "the gateway no longer offers these, and pith has no record of their entries: "+strings.Join(names, ", "))
		}
	case out.Gateway == Added || s.importer.old.Agents[f.Selector].Mode.KeepsServers():
		notes = append(notes, `the gateway also offers what was imported from this agent earlier, until you remove it from "agents" in pith's config: `+strings.Join(names, ", "))
	}
	out.Note = strings.Join(notes, "; ")
	return out
}

// leftovers returns the servers of an earlier import that the user has since deleted from the agent.
func (s *syncer) leftovers(f *hosts.File, files []*hosts.File) (names []string) {
	known := s.journal.taken(f.Agent.ID)
	for _, other := range files {
		for _, e := range other.Entries {
			known[e.Name()] = known[e.Name()] || slotOf(e) == slot{f.Selector, "", e.Name()}
		}
	}
	for name, pithName := range s.importer.agents[f.Selector].Servers {
		if server, ok := s.importer.servers[pithName]; ok && f.Primary && !server.Disabled && !known[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *syncer) edit(f *hosts.File, moved []*hosts.Entry, registers bool, cfg *config.Config, out *Outcome) (plan.Step, error) {
	if err := s.checkHome(s.journal, f); err != nil {
		return nil, err
	}
	if err := misshapen(f); err != nil {
		return nil, toMend(err)
	}
	d := s.journal.draftOf(f)
	var cuts []edit
	for _, e := range moved {
		cuts = append(cuts, edit{Path: e.Path, Value: e.Value})
	}
	if err := d.cutAll(cuts); err != nil {
		return nil, err
	}
	if registers {
		if err := s.register(d, f, cfg, out); err != nil {
			return nil, err
		}
	}
	return d.forward()
}

// misshapen reports a file that parses, but has no object where servers belong.
func misshapen(f *hosts.File) error {
	if _, err := lookup(f.Path, f.Data, f.GatewayPath()); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

func (s *syncer) register(d *draft, f *hosts.File, cfg *config.Config, out *Outcome) error {
	want := s.Machine.GatewayEntry(f, s.Program, s.gatewayEnv(f), offeredAnywhere(cfg, f.Selector))
	out.Gateway = Added
	if present := f.Gateway(); present != nil {
		if out.Gateway = Present; sameValue(present.Value, want) {
			return nil
		}
		out.Gateway = Updated
	}
	return d.set(f.GatewayPath(), want)
}

// gatewayEnv is what the gateway must be told, since an agent starts it without
// the shell's variables and perhaps in another folder.
func (s Scope) gatewayEnv(f *hosts.File) map[string]string {
	env := map[string]string{}
	if s.Machine.Getenv(hosts.HomeVariable) != "" || gatewayHome(f) != "" {
		env[hosts.HomeVariable], _ = filepath.Abs(s.Home)
	}
	if f.Project != "" {
		env[config.ProjectVariable] = f.Project
	}
	return env
}

// Offered returns the enabled servers that an agent gets in a folder.
func Offered(cfg *config.Config, selector, dir string) []config.Server {
	return slices.DeleteFunc(cfg.ForAgent(selector, dir), func(s config.Server) bool { return s.Disabled })
}

func offeredAnywhere(cfg *config.Config, selector string) []config.Server {
	return slices.DeleteFunc(append(cfg.InProjects(selector), cfg.ForAgent(selector, "")...), func(s config.Server) bool { return s.Disabled })
}
