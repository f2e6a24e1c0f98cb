package skills

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// footprint is every place that a source depends on: its own folder, what the
// links in it lead to, and the folders and links on the way there.
type footprint struct {
	steps, ends pathSet
}

func footprintOf(named string) footprint {
	source := realPath(named)
	f := footprint{pathSet{}, pathSet{}}
	walked := map[string]bool{}
	var walk func(path string)
	walk = func(path string) {
		path = route(path, f.steps.add)
		// A link to the home folder does not make all of that the source.
		if walked[path] || path != source && lexicallyWithin(source, path) {
			return
		}
		walked[path] = true
		f.ends.add(path)
		_ = filepath.WalkDir(path, func(inner string, entry fs.DirEntry, err error) error { // what cannot be read leads nowhere
			switch {
			case err != nil || inner == path:
			case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
				return fs.SkipDir
			case mayBeLink(entry.Type()):
				walk(inner)
			}
			return nil
		})
	}
	walk(named)
	return f
}

// holds reports whether writing in a folder would write in the source.
func (f footprint) holds(dir string) bool {
	return f.ends.has(dir) || dir != filepath.Dir(dir) && f.holds(filepath.Dir(dir))
}

// needs reports whether replacing an entry of a folder outside the source would change the source.
func (f footprint) needs(entry string) bool { return f.steps.has(entry) }

// pathSet holds paths whose folders have no links, by their last name. It also
// knows one in another letter case, or under another mount of its folder.
type pathSet map[string][]string

func foldedBase(path string) string { return strings.ToLower(filepath.Base(path)) }

func (s pathSet) add(path string) {
	if key := foldedBase(path); !slices.Contains(s[key], path) {
		s[key] = append(s[key], path)
	}
}

func (s pathSet) has(path string) bool {
	return slices.ContainsFunc(s[foldedBase(path)], func(held string) bool { return held == path || sameBy(os.Lstat, held, path) })
}
