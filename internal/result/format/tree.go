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
				slash := strings.LastIndexByte(path, '/') + 1
				entries = append(entries, entry{folder: path[:slash], label: path[slash:]})
			} else if !isBlank(line) {
				entries = append(entries, entry{label: line})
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

// entry is a file, or with no label a folder.
type entry struct {
	folder, label string // a folder's path ends in a slash
	urgent        bool
}

// byFolder builds a tree. A path is split only as far as it shares folders with
// another, so the tree has fewer than two items for each entry.
func byFolder(entries []entry) []*outline.Item {
	if len(entries) == 0 {
		return nil
	}
	var items []*outline.Item
	groups, index := [][]entry(nil), map[string]int{}
	for _, e := range entries {
		name := e.folder[:strings.IndexByte(e.folder, '/')+1]
		if i, known := index[name]; known {
			groups[i] = append(groups[i], e)
		} else if name != "" {
			index[name], items, groups = len(items), append(items, &outline.Item{}), append(groups, []entry{e})
		} else if e.label != "" {
			items, groups = append(items, &outline.Item{Label: fit.Clip(e.label, 2*labelClip), Urgent: e.urgent}), append(groups, nil)
		}
	}
	for i, group := range groups {
		if len(group) == 1 {
			items[i].Label, items[i].Urgent = group[0].folder+fit.Clip(group[0].label, 2*labelClip), group[0].urgent
		} else if group != nil {
			shared := group[0].folder
			for _, e := range group {
				for !strings.HasPrefix(e.folder, shared) {
					shared = shared[:strings.LastIndexByte(shared[:len(shared)-1], '/')+1]
				}
			}
			for k := range group {
				group[k].folder = group[k].folder[len(shared):]
			}
			items[i].Label, items[i].Kids = shared, byFolder(group)
		}
	}
	// find and ls list a folder, with no slash, besides what it holds.
	return slices.DeleteFunc(items, func(item *outline.Item) bool {
		_, isFolder := index[item.Label+"/"]
		return len(index) > 0 && len(item.Kids) == 0 && isFolder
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
			entries = append(entries, entry{folder: here})
		case short && line != "":
			entries = append(entries, entry{folder: here, label: line})
		case !ok:
			if line != "" && !strings.HasPrefix(line, "total ") {
				notes = append(notes, &outline.Item{Label: fit.Clip(line, labelClip), Urgent: len(notes) < 5})
			}
		case name == "." || name == "..":
		case isFolder:
			entries = append(entries, entry{folder: here + name + "/"})
		default:
			if size != "" {
				sizes.Add("", size, len(entries))
				name, long = name+" "+size, true
			}
			entries = append(entries, entry{folder: here, label: name})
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
