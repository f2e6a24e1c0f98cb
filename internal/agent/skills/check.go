package skills

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
)

// CheckViews reports what only an agent's own folders show: broken links in
// views that are not roots, and skills that an agent finds twice.
func (c *Catalog) CheckViews() ([]Problem, error) {
	p, err := findPlaces(c.home)
	if err != nil {
		return nil, err
	}
	views := slices.Concat(p.fromEnv("PITH_SKILLS_VIEWS"), p.agentDirs())
	for _, source := range p.state.Sources {
		views = append(views, slices.Sorted(maps.Keys(source.Copying))...)
	}
	reported := map[string]bool{}
	realEntry := func(path string) string { return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)) }
	for _, problem := range c.Problems {
		reported[realEntry(problem.Path)] = true
	}
	var problems []Problem
	held := map[string][]string{} // the skills in each view
	for _, view := range p.absAll(views) {
		entries, _ := os.ReadDir(view) // most do not exist
		for _, entry := range entries {
			path := filepath.Join(view, entry.Name())
			if inside, _ := os.ReadDir(path); skillFileIn(inside) != "" && !skipped(entry.Name()) {
				held[view] = append(held[view], entry.Name())
			} else if problem, broken := brokenLink(path); broken && !reported[realEntry(path)] {
				reported[realEntry(path)], problems = true, append(problems, problem)
			}
		}
	}
	readers, err := p.readers(nil)
	for _, reader := range readers {
		var dirs, twice []string
		seen := map[string]int{}
		for _, dir := range reader.dirs {
			for _, name := range held[dir] {
				if seen[name]++; seen[name] == 2 {
					twice = append(twice, name)
				}
			}
			if len(held[dir]) > 0 {
				dirs = append(dirs, dir)
			}
		}
		if len(twice) > 0 {
			problems = append(problems, Problem{
				Path: strings.Join(dirs, ", "), Message: fmt.Sprintf("%s finds duplicates of %s in these folders", reader.name, phrase.Abridge(twice, 10)),
				Hint: "keep each skill in one of them, unless another agent needs it in both",
			})
		}
	}
	return problems, err
}
