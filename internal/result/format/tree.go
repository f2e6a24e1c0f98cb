package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/outline"
)

const labelClip = 200

// detectPaths detects a path on each line.
func detectPaths(t *text) *Document {
	if t.sample().percent(isPath) < 90 {
		return nil
	}
	return &Document{cut: func(room fit.Room) fit.View {
		entries := make([]entry, 0, len(t.lines()))
		for _, line := range t.lines() {
			if path := strings.ReplaceAll(line, `\`, "/"); isPath(line) {
				entries = append(entries, entry{path: path, name: int32(strings.LastIndexByte(path, '/') + 1)})
			} else if !isBlank(line) {
				entries = append(entries, entry{path: line})
			}
		}
		return outline.Fold(byFolder(entries), room)
	}}
}

// detectListing detects the output of ls.
func detectListing(t *text) *Document {
	short := isShortListing(t.sample())
	if !short && t.sample().percent(func(line string) bool { _, _, _, ok := readEntry(line); return ok }) < 40 {
		return nil
	}
	return &Document{cut: func(room fit.Room) fit.View {
		items, long := readListing(t.lines(), short)
		view := outline.Fold(items, room.Minus(fit.Room{Tokens: 20, Bytes: 80}))
		if long {
			view.Omitted = append(view.Omitted, "permissions, owners and times (the number after a name is its size)")
		}
		return view
	}}
}

// detectTree detects the output of tree.
func detectTree(t *text) *Document {
	if t.sample().percent(func(line string) bool { return treeDepth(line) > 0 }) < 80 {
		return nil
	}
	return &Document{cut: func(room fit.Room) fit.View { return outline.Fold(nest(t.lines(), treeDepth), room) }}
}

// treeDepth returns the length of the branches that tree draws before a name, or 0.
func treeDepth(line string) int {
	for _, joint := range [...]string{"─┬ ", "── ", "─ ", "-- "} {
		if i := strings.Index(line, joint); i > 0 && strings.Trim(line[:i], "│├└─┬|`+\\ \u00a0") == "" && strings.TrimSpace(line[:i]) != "" {
			return i + len(joint)
		}
	}
	return 0
}

// nest builds a tree from lines whose first indent(line) bytes show their depth.
func nest(lines []string, indent func(string) int) []*outline.Item {
	type level struct {
		item  *outline.Item
		width int
	}
	open := []level{{&outline.Item{}, -1}}
	for _, line := range lines {
		cut := indent(line)
		if cut == len(line) {
			continue
		}
		width := len([]rune(line[:cut]))
		for open[len(open)-1].width >= width {
			open = open[:len(open)-1]
		}
		item, parent := &outline.Item{Label: fit.Clip(line[cut:], labelClip)}, open[len(open)-1].item
		parent.Kids, open = append(parent.Kids, item), append(open, level{item, width})
	}
	return open[0].item.Kids
}

// entry is a file or a folder.
type entry struct {
	path   string
	name   int32 // where the name starts, after the last folder's slash; a folder has none
	urgent bool
}

func entryIn(folder, name string) entry { return entry{path: folder + name, name: int32(len(folder))} }

func (e entry) folder() string { return e.path[:e.name] }

// byFolder builds a tree. A path is split only as far as it shares folders with
// another, so the tree has fewer than two items for each entry.
func byFolder(entries []entry) []*outline.Item {
	top := func(e entry) string { return e.path[:strings.IndexByte(e.folder(), '/')+1] }
	// The entries under one top folder are chained, from the first to the last.
	index, next, firsts := map[string]int32{}, make([]int32, len(entries)), []int32(nil)
	for i, e := range entries {
		if last, known := index[top(e)]; known {
			next[last] = int32(i)
		} else if e.path != "" {
			firsts = append(firsts, int32(i))
		}
		if top(e) != "" {
			index[top(e)] = int32(i)
		}
	}
	items := make([]*outline.Item, len(firsts))
	for i, first := range firsts {
		if e := entries[first]; next[first] == 0 {
			items[i] = &outline.Item{Label: fit.Clip(e.path, int(e.name)+2*labelClip), Urgent: e.urgent}
			continue
		}
		group, shared := []entry{entries[first]}, entries[first].folder()
		for k := next[first]; k != 0; k = next[k] {
			for group = append(group, entries[k]); !strings.HasPrefix(entries[k].folder(), shared); {
				shared = shared[:strings.LastIndexByte(shared[:len(shared)-1], '/')+1]
			}
		}
		for k := range group {
			group[k].path, group[k].name = group[k].path[len(shared):], group[k].name-int32(len(shared))
		}
		items[i] = &outline.Item{Label: shared, Kids: byFolder(group)}
	}
	// find and ls list a folder, with no slash, besides what it holds.
	return slices.DeleteFunc(items, func(item *outline.Item) bool {
		if len(index) == 0 || strings.Contains(item.Label, "/") {
			return false
		}
		_, isFolder := index[item.Label+"/"]
		return isFolder
	})
}

// isShortListing reports whether the lines are folders and plain names, as from ls -R.
func isShortListing(s sample) bool {
	folder := func(line string) bool {
		return strings.HasSuffix(line, ":") && strings.ContainsAny(line, "./") && !strings.Contains(line, " ")
	}
	return folder(s[0]) && s.percent(isPath) >= 30 && s.percent(func(line string) bool { return !strings.ContainsAny(line, " \t") }) >= 90
}

// readListing reads the output of ls -l, -R or -lR, or [FILE] and [DIR] lines. It
// reports whether it met the long form.
func readListing(lines []string, short bool) (items []*outline.Item, long bool) {
	var entries []entry
	var notes []*outline.Item
	var sizes fit.Outliers
	here := "./"
	for _, line := range lines {
		size, name, isFolder, ok := readEntry(line)
		switch {
		case !ok && strings.HasSuffix(line, ":") && len(line) < 2*labelClip:
			here = strings.TrimRight(line, "/:") + "/"
			entries = append(entries, entryIn(here, ""))
		case short && line != "":
			entries = append(entries, entryIn(here, line))
		case !ok:
			if line != "" && !strings.HasPrefix(line, "total ") {
				notes = append(notes, &outline.Item{Label: fit.Clip(line, labelClip), Urgent: len(notes) < 5})
			}
		case name == "." || name == "..":
		case isFolder:
			entries = append(entries, entryIn(here+name+"/", ""))
		default:
			if size != "" {
				sizes.Add("", size, len(entries))
				name, long = name+" "+size, true
			}
			entries = append(entries, entryIn(here, name))
		}
	}
	for _, i := range sizes.Places() {
		entries[i].urgent = true
	}
	return append(byFolder(entries), notes...), long
}

// readEntry reads a line of ls -l, or one that opens with [FILE] or [DIR].
func readEntry(line string) (size, name string, isFolder, ok bool) {
	if kind, rest, found := strings.Cut(line, "] "); found && (kind == "[FILE" || kind == "[DIR") {
		return "", strings.Join(strings.Fields(rest), " "), kind == "[DIR", true
	}
	if len(line) < 30 || strings.IndexByte("-dlcbps", line[0]) < 0 || strings.Trim(line[1:10], "-rwxsStT") != "" {
		return "", "", false, false
	}
	var words [8]string
	count := len(words)
	for i := 0; i < count; i++ {
		words[i], line, _ = strings.Cut(strings.TrimLeft(line, " "), " ")
		if i == 6 && strings.Count(words[5], "-") == 2 && !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-0") {
			count-- // an ISO date and a time, with no zone
		}
	}
	return words[4], line, words[0][0] == 'd', line != "" && isDecimal(words[1]) && hasDigit(words[count-1])
}
