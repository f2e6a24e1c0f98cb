package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/atomicfile"
)

// SyncOptions say what a sync writes.
type SyncOptions struct {
	Source
	// Views, or else the folders that cover Agents, are remembered. Without
	// either it is PITH_SKILLS_VIEWS, those remembered, or those that cover
	// the installed agents.
	Views, Agents []string
	// Copy chooses copies or links. Nil is links for views that are named now,
	// and for others what they had last.
	Copy    *bool
	Gate    bool
	Force   bool
	Derived []string // the flat views to write instead
}

// Sync plans to make the views show the source's skills.
func Sync(opts SyncOptions) (*Change, error) {
	c, err := newChange(opts.Source)
	if err != nil {
		return nil, err
	}
	if !isDir(c.Source) {
		return nil, notAFolder(c.Source)
	}
	if entries, _ := os.ReadDir(c.Source); len(c.skills) == 0 && skillFileIn(entries) != "" {
		return nil, fmt.Errorf("%s is one skill, not a folder of skills\nhint: name the folder above it", c.Source)
	}
	c.warnOfProblems()
	passed := c.skills
	if opts.Gate {
		if passed, err = c.gate(opts.Force); err != nil {
			return nil, err
		}
	}
	if len(opts.Derived) > 0 {
		err = c.derive(opts.Derived, passed)
	} else {
		err = c.syncViews(opts, passed)
	}
	c.state.promote(c.memory)
	return c, err
}

func (c *Change) warnOfProblems() {
	for _, problem := range c.found.problems {
		c.warn("%s: %s", problem.Where(), problem.Message)
	}
	for _, skill := range c.skills {
		for _, problem := range skill.problems {
			if problem.Serious {
				c.warn("%v", problem)
			}
		}
	}
}

func (c *Change) syncViews(opts SyncOptions, passed []skillFile) (err error) {
	named := len(opts.Views)+len(opts.Agents) > 0
	switch c.Views = c.fromEnv("PITH_SKILLS_VIEWS"); {
	case len(opts.Views) > 0:
		c.Views = c.absAll(opts.Views)
		c.memory.Chosen = c.Views
	case !named && len(c.Views) > 0: // the variable is its own memory
	case !named && len(c.memory.Chosen) > 0:
		c.Views = c.memory.Chosen
	default:
		if c.Views, err = c.chooseViews(opts.Agents); err != nil {
			return err
		}
		c.memory.Chosen = c.Views
	}
	if err := c.checkArchive(c.Views); err != nil {
		return err
	}
	source := footprintOf(c.sourceAsNamed)
	written := []string{c.Source} // a view that is the source, as through a link, is complete as it stands
	for _, dir := range c.Views {
		v := view{Change: c, dir: realPath(dir), source: source}
		if slices.ContainsFunc(written, func(other string) bool { return other == v.dir || sameFile(other, v.dir) }) {
			continue
		}
		if source.holds(v.dir) || within(v.dir, c.Source) {
			c.warn("%s is left alone: it lies inside the source", dir)
			continue
		}
		for _, other := range written[1:] {
			if within(v.dir, other) || within(other, v.dir) {
				return fmt.Errorf("the views %s and %s lie one inside the other\nhint: leave one of them out", other, v.dir)
			}
		}
		written = append(written, v.dir)
		if v.copying = c.memory.Copying[v.dir] && !named; opts.Copy != nil {
			v.copying = *opts.Copy
		}
		c.memory.Copying[v.dir] = v.copying
		if err := v.sync(passed); err != nil {
			return err
		}
	}
	return nil
}

// view is one folder that a sync fills.
type view struct {
	*Change
	dir     string // without links
	copying bool
	source  footprint
}

func (v view) sync(passed []skillFile) error {
	entries, err := os.ReadDir(v.dir)
	if err != nil && !os.IsNotExist(err) {
		return fmt.Errorf("cannot use the view %s: %w\nhint: a view is a folder, such as ~/.claude/skills", v.dir, err)
	}
	inSource := map[string]bool{}
	for _, skill := range v.skills {
		inSource[skill.Name] = true
	}
	for _, entry := range entries {
		if inSource[entry.Name()] {
			continue
		}
		path := filepath.Join(v.dir, entry.Name())
		if v.ownLink(path) && !resolves(path) {
			v.unlink(path)
		} else if v.memory.Copies[path] != "" {
			v.warn("%s is a copy of a skill that has left the source\nhint: pith skills remove %s removes it", path, entry.Name())
		}
	}
	for _, skill := range passed {
		if err := v.place(skill); err != nil {
			v.do("update "+filepath.Join(v.dir, skill.Name), func() error { return err }) // fails alone, and visibly
		}
	}
	return nil
}

// ownLink reports whether path is a link into the source.
func (v view) ownLink(path string) bool {
	target := linkTarget(path)
	return target != "" && (lexicallyWithin(target, v.Source) || lexicallyWithin(target, v.sourceAsNamed) || sameFile(filepath.Dir(target), v.Source))
}

// place plans what one skill needs in the view, if anything.
func (v view) place(skill skillFile) error {
	from, to := skill.dir(), filepath.Join(v.dir, skill.Name)
	target := linkTarget(to)
	isLink, present := target != "", target != "" || occupied(to)
	leadsThere := target == from || present && sameFile(to, from)
	if leadsThere && (!v.copying || !isLink) {
		return nil
	}
	var held string // the digest of a real folder
	if present && !isLink {
		var err error
		if held, err = digestOf(exactTree, to); err != nil {
			return err
		}
		if current, err := v.isCopy(held, from); current || err != nil {
			return err
		}
	}
	description, makeRoom := "link "+to+" to "+from, func() error { return nil }
	if v.copying {
		description = "copy " + from + " to " + to
	}
	switch {
	case v.source.needs(to):
		v.warn("%s is left alone: the source depends on it", to)
		return nil
	case !present:
	case isLink && !leadsThere && resolves(to) && !v.ownLink(to):
		v.warn("%s is left alone: it is a link to %s, outside the source", to, target)
		return nil
	case isLink:
		description, makeRoom = description+", in place of a link to "+target, func() error { return os.Remove(to) }
	case v.copying && held == v.memory.Copies[to]: // pith's own, and untouched
		makeRoom = func() error { return os.RemoveAll(to) }
	default:
		slot := v.viewSlot(to)
		description, makeRoom = "archive "+to+" as "+slot+", and "+description, func() error { return move(to, slot) }
	}
	v.do(description, func() error { return v.install(from, to, makeRoom) })
	return nil
}

// isCopy reports whether a view of copies already holds the skill as it is now.
func (v view) isCopy(held, skill string) (bool, error) {
	if !v.copying {
		return false, nil
	}
	wanted, err := digestOf(skillTree, skill)
	return held == wanted, err
}

// install builds the link or copy beside its place first, so that a failure
// leaves what was there.
func (v view) install(from, to string, makeRoom func() error) error {
	if err := os.MkdirAll(v.dir, 0o755); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(v.dir, atomicfile.TempPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	built, digest := filepath.Join(temp, filepath.Base(to)), ""
	if v.copying {
		digest, err = copySkill(from, built)
	} else if err = linkFolder(from, built); err != nil {
		err = fmt.Errorf("%w\nhint: where links cannot be made, use --copy", err)
	}
	if err != nil {
		return err
	}
	if err := makeRoom(); err != nil {
		return err
	}
	if err := move(built, to); err != nil {
		return err
	}
	if delete(v.memory.Copies, to); v.copying {
		v.memory.Copies[to] = digest
	}
	return nil
}

func copySkill(from, to string) (digest string, err error) {
	t, err := skillTree(from)
	if err == nil {
		err = t.copyTo(to)
	}
	if err != nil {
		return "", err
	}
	return digestOf(exactTree, to)
}
