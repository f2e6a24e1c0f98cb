package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/outline"
)

const labelClip = 200

var listingEntry = pattern(`^(?:[-dlcbps][-rwxsStT]{9}\S? +\d+ +\S+ +\S+ +(\S+) +(?:\S+ +\d+ +[\d:]+|\d{4}-\S+ [\d:.]+(?: [-+]\d{4})?) (.+)|\[(FILE|DIR)\] +(.+))$`)

// detectPaths detects a path on each line.
func detectPaths(t *text) *Document {
	if t.sample().percent(isPath) < 90 {
		return nil
	}
	return &Document{cut: func(room fit.Room) fit.View {
		root := newFolder("")
		for _, line := range t.lines() {
			root.addPath(line)
		}
		return outline.Fold(root.items(), room)
	}}
}

// detectListing detects the output of ls.
func detectListing(t *text) *Document {
	short := isShortListing(t.sample())
	if !short && t.sample().percent(listingEntry().MatchString) < 40 {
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

// folder is a directory under construction.
type folder struct {
	item    *outline.Item
	folders map[string]*folder
}

func newFolder(label string) *folder {
	return &folder{item: &outline.Item{Label: label}, folders: map[string]*folder{}}
}

func (f *folder) add(label string) {
	f.item.Kids = append(f.item.Kids, &outline.Item{Label: fit.Clip(label, 2*labelClip)})
}

// open returns the folder at a path below f, making it if need be.
func (f *folder) open(path string) *folder {
	for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		next := f.folders[name]
		if next == nil {
			next = newFolder(name + "/")
			// find lists a folder, with no slash, just before what it holds.
			if n := len(f.item.Kids); n > 0 && f.item.Kids[n-1].Label == name {
				f.item.Kids = f.item.Kids[:n-1]
			}
			f.folders[name], f.item.Kids = next, append(f.item.Kids, next.item)
		}
		f = next
	}
	return f
}

func (f *folder) addPath(line string) {
	if !isPath(line) {
		if !isBlank(line) {
			f.add(line)
		}
		return
	}
	path := strings.ReplaceAll(line, `\`, "/")
	slash := strings.LastIndexByte(path, '/')
	if slash >= 0 {
		f = f.open(path[:slash+1])
	}
	if slash < len(path)-1 {
		f.add(path[slash+1:])
	}
}

// items returns the entries of f, with each chain of lone folders on one line.
func (f *folder) items() []*outline.Item {
	var join func(item *outline.Item)
	join = func(item *outline.Item) {
		for item != f.item && len(item.Kids) == 1 && len(item.Kids[0].Kids) > 0 {
			item.Label, item.Kids = item.Label+item.Kids[0].Label, item.Kids[0].Kids
		}
		for _, kid := range item.Kids {
			join(kid)
		}
	}
	join(f.item)
	return f.item.Kids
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
	root := newFolder("")
	var here *folder
	var notes []*outline.Item
	folders := map[*folder]bool{}
	for _, line := range lines {
		match := listingEntry().FindStringSubmatch(line)
		if match != nil && here == nil {
			here = root.open(".")
		}
		switch {
		case match == nil && strings.HasSuffix(line, ":") && len(line) < 2*labelClip:
			here = root.open(strings.TrimSuffix(line, ":"))
		case short && here != nil && line != "":
			here.add(line)
			folders[here] = true
		case match == nil:
			if line != "" && !strings.HasPrefix(line, "total ") {
				notes = append(notes, &outline.Item{Label: fit.Clip(line, labelClip), Urgent: len(notes) < 5})
			}
		case match[2] == "." || match[2] == "..":
		case match[3] == "DIR" || line[0] == 'd':
			here.open(strings.TrimSpace(match[2] + match[4]))
		case match[3] == "FILE":
			here.add(strings.Join(strings.Fields(match[4]), " "))
		default:
			here.add(match[2] + " " + match[1])
			long = true
		}
	}
	// A plain name that turned out to be a folder is there twice.
	for f := range folders {
		f.item.Kids = slices.DeleteFunc(f.item.Kids, func(kid *outline.Item) bool { return f.folders[kid.Label] != nil })
	}
	return append(root.items(), notes...), long
}
