package skills

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/plan"
)

// Remove plans to move a skill to the archive and to remove its views. With
// tombstone it also commits the removal.
func Remove(source Source, name string, tombstone bool) (*Change, error) {
	if err := checkNotPath(name); err != nil {
		return nil, err
	}
	c, skill, err := locate(source, name)
	if err != nil {
		return nil, err
	}
	views := c.absAll(slices.Concat(slices.Sorted(maps.Keys(c.memory.Copying)), c.fromEnv("PITH_SKILLS_VIEWS"), c.agentDirs()))
	if err := c.checkArchive(views); err != nil {
		return nil, err
	}
	if skill.Path != "" {
		if err := c.archiveSkill(skill, tombstone); err != nil {
			return nil, err
		}
	}
	c.removeViews(skill, views)
	c.retireDerived(func(_ string, file derivedFile) bool { return file.Skill == skill.Name })
	return c, nil
}

// locate finds the source that has a skill. If only copies of it remain, the skill has no Path.
func locate(source Source, name string) (*Change, skillFile, error) {
	p, err := findPlaces(source.Home)
	if err != nil {
		return nil, skillFile{}, err
	}
	dirs := p.roots()
	if source.Dir != "" {
		if dirs = []string{p.abs(source.Dir)}; !isDir(dirs[0]) {
			return nil, skillFile{}, notAFolder(dirs[0])
		}
	}
	var others []string
	var viewOnly *Change
	var link skillFile
	for _, source.Dir = range dirs {
		c, err := newChange(source)
		if err != nil {
			return nil, skillFile{}, err
		}
		var names []string
		for _, skill := range c.skills {
			names = append(names, skill.Name)
		}
		switch i := indexOfName(names, name); {
		case i >= 0 && linkTarget(c.skills[i].dir()) != "" && len(c.memory.Copying) == 0:
			// This may be a view that something else made, of a root still to come.
			if viewOnly == nil {
				viewOnly, link = c, c.skills[i]
			}
		case i >= 0 && (viewOnly == nil || sameFile(link.dir(), c.skills[i].dir())):
			return c, c.skills[i], nil
		case viewOnly == nil && slices.ContainsFunc(slices.Collect(maps.Keys(c.memory.Copies)), func(path string) bool { return filepath.Base(path) == name && occupied(path) }):
			return c, skillFile{Skill: Skill{Name: name}}, nil
		}
		others = append(others, names...)
	}
	if viewOnly != nil {
		return viewOnly, link, nil
	}
	if catalog, err := Open(Options{Roots: slices.DeleteFunc(dirs, func(dir string) bool { return !isDir(dir) })}); err == nil && !slices.Contains(others, name) {
		if nested, err := catalog.Find(name); err == nil {
			return nil, skillFile{}, fmt.Errorf("%s is a part of another skill\nhint: remove that skill, or move %s away yourself", name, filepath.Dir(nested.Path))
		}
	}
	return nil, skillFile{}, unknownSkill(name, others)
}

func (c *Change) archiveSkill(skill skillFile, tombstone bool) error {
	dir, slot := skill.dir(), c.archiveSlot("removed", c.stamp+"_"+skill.Name)
	if within(c.archive, dir) {
		return fmt.Errorf("the archive %s lies inside the skill\nhint: give --archive a folder elsewhere", c.archive)
	}
	description, commit := "archive "+dir+" as "+slot, func() error { return nil }
	if tombstone {
		parent := filepath.Dir(dir)
		if _, err := git(parent, "rev-parse", "--show-toplevel"); err != nil {
			return fmt.Errorf("cannot commit the removal of %s: %w\nhint: --tombstone is for a source kept in git; leave it out to remove the skill anyway", skill.Name, err)
		}
		if tracked, _ := git(parent, "ls-tree", "HEAD", "--", skill.Name); tracked != "" { // fails where there is no commit yet
			description += ", and commit its removal"
			// --only builds the commit from HEAD and this path, whatever else is staged.
			commit = func() error {
				_, err := git(parent, "commit", "--only", "--message", "Remove the skill "+skill.Name+" (tombstone)", "--", skill.Name)
				return err
			}
		} else {
			c.warn("git has never committed %s, so there is no removal to commit", dir)
			commit = func() error {
				_, err := git(parent, "rm", "-r", "--cached", "--force", "--ignore-unmatch", "--", skill.Name)
				return err
			}
		}
	}
	step := plan.Do(description, func() error {
		if err := move(dir, slot); err != nil {
			return fmt.Errorf("cannot archive %s: %w", dir, err)
		}
		if err := commit(); err != nil {
			return errors.Join(fmt.Errorf("cannot commit the removal of %s, so it stays: %w\nhint: settle that with git, then run this again", skill.Name, err), move(slot, dir))
		}
		return nil
	})
	c.Plan, c.essential = plan.Plan{step}, 1
	return nil
}

// removeViews removes the links that lead to the skill, and archives pith's copies of it.
func (c *Change) removeViews(skill skillFile, views []string) {
	var own string
	if skill.Path != "" {
		own = filepath.Join(realPath(filepath.Dir(skill.dir())), skill.Name)
	}
	seen := map[string]bool{own: true}
	for _, dir := range views {
		dir = realPath(dir)
		entry := filepath.Join(dir, skill.Name)
		if seen[entry] || !occupied(entry) || within(dir, c.Source) {
			continue
		}
		seen[entry] = true
		leadsThere := false
		route(entry, func(step string) { leadsThere = leadsThere || step == own })
		switch isLink := linkTarget(entry) != ""; {
		case isLink && leadsThere:
			c.unlink(entry)
		case !isLink && (c.memory.Copies[entry] != "" || c.memory.Copying[dir]) && !sameFile(entry, own):
			slot := c.viewSlot(entry)
			c.do("archive "+entry+" as "+slot, func() error { return move(entry, slot) }, func() error { delete(c.memory.Copies, entry); return nil })
		default:
			c.warn("%s is left alone: it is not a view of this source", entry)
		}
	}
}

// git takes every path literally: a skill's name is no pattern.
func git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"--literal-pathspecs"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, os.Stdin, &stdout, &stderr // a signing key may ask for its passphrase
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git: %s", oneLine(strings.Join([]string{stderr.String(), stdout.String(), "(" + err.Error() + ")"}, " ")))
	}
	return stdout.String(), nil
}
