package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/result/toon"
)

// ParseJSON returns the object or array that text holds, or nil.
func ParseJSON(text string) *rawjson.Node {
	root, _ := readJSON(text)
	return root
}

// readJSON is ParseJSON, and reports whether text is JSON too large for a tree.
func readJSON(text string) (tree *node, oversized bool) {
	text = strings.Trim(text, " \t\r\n\uFEFF")
	if text == "" || text[0] != '{' && text[0] != '[' {
		return nil, false
	}
	root, err := rawjson.ParseTree(text)
	if err != nil {
		return nil, errors.Is(err, rawjson.ErrTooManyValues)
	}
	return &root, false
}

const brieflyAround = 600 // the bytes that may stand before or after JSON

// jsonStart finds the bracket that opens the text, or follows words such as "Found 30 issues:".
func jsonStart(text string) (start int, ok bool) {
	start = strings.IndexAny(text[:min(len(text), brieflyAround)], "{[")
	before := text[:max(start, 0)]
	// In source, JSON follows an equals sign or a parenthesis.
	return start, start >= 0 && (strings.Trim(before, " \t\r\n\uFEFF") == "" ||
		(strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ": ")) && !strings.ContainsAny(before, "=;") && !strings.Contains(strings.ReplaceAll(before, "://", ""), "//"))
}

func detectJSON(t *text) *Document {
	r := &records{filter: func(filter string) string { return filter }}
	if r.root, t.oversized = readJSON(t.whole); t.oversized {
		return &Document{cut: fit.Ends(t.whole)}
	}
	whole := r.root
	if whole == nil {
		start, ok := jsonStart(t.whole)
		if !ok || t.File != NotFile || isBlank(t.whole[:start]) {
			return nil
		}
		value, err := jsontext.NewDecoder(strings.NewReader(t.whole[start:]), rawjson.Lenient).ReadValue()
		end := start + len(value)
		if err != nil || len(t.whole)-end > min(2*brieflyAround, max(len(value), brieflyAround/2)) {
			return nil
		}
		// To jq, JSON among words is one string.
		r.filter = func(filter string) string { return t.slice(Span{start, end}, filter) }
		if r.before, r.root, r.after = t.whole[:start], ParseJSON(t.whole[start:end]), t.whole[end:]; r.root == nil {
			return nil
		}
	}
	r.locate = func(trail []*node) (string, []Table) { return spansIn(t.whole, trail) }
	d := r.document(t, "the whole JSON, compacted")
	d.JSON = whole
	return d
}

// slice returns the jq filter that reads a span of the text as JSON and goes on
// with another filter, or "" if the text is not all that jq has in $text.
func (t *text) slice(s Span, filter string) string {
	if !t.Alone {
		return ""
	}
	return fmt.Sprintf("$text[%d:%d]|fromjson|%s", utf8.RuneCountInString(t.whole[:s.Start]), utf8.RuneCountInString(t.whole[:s.End]), filter)
}

// spansIn finds the rows of a list in the text that it was parsed from, or in the
// list's own text if that stood inside a string.
func spansIn(text string, trail []*node) (string, []Table) {
	list := trail[len(trail)-1]
	at := strings.Index(text, list.Raw)
	if at < 0 || !strings.Contains(list.Raw, list.Kids[0].Raw) {
		list = ParseJSON(string(list.AppendJSON(nil)))
		text, at = list.Raw, 0
	}
	rows := make([]Span, len(list.Kids))
	for i, row := range list.Kids {
		start := at + max(0, strings.Index(text[at+1:], row.Raw)+1)
		rows[i] = Span{start, min(len(text), start+len(row.Raw))}
		at = rows[i].End - 1
	}
	return text, []Table{{Rows: rows}}
}

// document gives JSON, however it was read, the views that suit what it holds.
func (r *records) document(t *text, legend string) *Document {
	if d := r.spreadsheet(t); d != nil {
		return d
	}
	d := &Document{records: func() *records { return r }}
	if t.File != NotFile && isFolderListing(r.root) {
		t.File = NotFile
	}
	d.bulk = func() bool { return isDataFile(r.root, t.Path) }
	r.shown = sync.OnceValue(func() *node { return expand(r.root) })
	d.whole = isVerbatim(r.root)
	d.abridge = func() fit.View { return r.withoutEcho(t) }
	if r.envelope(t, d); d.whole {
		return d
	}
	d.reencode = func(allowed Notations) string { return r.reencode(t.whole, legend, allowed) }
	return d
}

// expand returns the value with its strings that hold JSON parsed, and named for that.
func expand(n *node) *node {
	parsed := func(text *node) *node {
		const shortest = 24
		if len(text.Raw) < shortest || !strings.HasPrefix(text.Raw, `"{`) && !strings.HasPrefix(text.Raw, `"[`) {
			return nil
		}
		if inner, exact := text.ExactText(); exact {
			return ParseJSON(inner)
		}
		return nil
	}
	var walk func(n *node, depth int) *node
	walk = func(n *node, depth int) *node {
		out := n
		for i := 0; i < len(n.Kids) && depth < 32; i++ {
			kid, suffix := &n.Kids[i], ""
			if n.Kind() == '{' && kid.Kind() == '"' {
				// The text of a file is needed as it is written.
				if inner := parsed(kid); inner != nil && (!isContent(kid) || !isFile(n)) {
					kid, suffix = inner, table.Parsed
				}
			} else if n.Kind() == '{' && kid.Kind() == '[' && len(kid.Kids) > 0 && kid.Kids[0].Kind() == '"' {
				var items []node
				for k := 0; k == len(items) && k < len(kid.Kids); k++ {
					if inner := parsed(&kid.Kids[k]); inner != nil {
						items = append(items, *inner)
					}
				}
				if len(items) == len(kid.Kids) {
					kid, suffix = &node{Raw: kid.Raw, Kids: items}, table.EachParsed
				}
			}
			if len(kid.Kids) > 0 {
				kid = walk(kid, depth+1)
			}
			if kid != &n.Kids[i] {
				if out == n {
					out = &node{Raw: n.Raw, Kids: slices.Clone(n.Kids)}
				}
				out.Kids[i] = node{Name: n.Kids[i].Name + suffix, Raw: kid.Raw, Kids: kid.Kids}
			}
		}
		return out
	}
	return walk(n, 0)
}

// isFolderListing reports whether the value lists files and folders, and is not the text of one.
func isFolderListing(root *node) bool {
	trail := digest.MainList(root)
	return trail != nil && !slices.ContainsFunc(trail[len(trail)-1].Kids, func(entry node) bool {
		kind := entry.Member("type", 0)
		return kind == nil || entry.Member("name", 0) == nil && entry.Member("path", 0) == nil ||
			!slices.Contains([]string{"file", "dir", "directory", "folder", "blob", "tree", "symlink", "submodule", "commit"}, strings.ToLower(kind.Text()))
	})
}

var configName = pattern(`(?i)config|settings|keybind|keymap|manifest|schema|policy|rules|lock|tasks\.json|launch\.json|(?:^|[/\\])\.[a-z]+[/\\][^/\\]+$`)

// isDataFile reports whether a file is a long list of like records, which nobody edits by hand.
func isDataFile(root *node, path string) bool {
	const fewest, smallest = 25, 6000
	trail := digest.MainList(root)
	if trail == nil || len(root.Raw) < smallest || configName().MatchString(path) {
		return false
	}
	list := trail[len(trail)-1]
	if list.Kind() != '[' || len(list.Kids) < fewest || len(list.Raw)*10 < len(root.Raw)*9 || len(list.Kids[0].Kids) < 2 {
		return false
	}
	return !slices.ContainsFunc(list.Kids, func(row node) bool { return len(row.Kids) == 0 || row.Kids[0].Name != list.Kids[0].Kids[0].Name })
}

// detectJSONLines folds them as a log if some line does not parse.
func detectJSONLines(t *text) *Document {
	if s := t.sample(); len(s) < 2 || s.percent(func(line string) bool { return line[0] == '{' }) < 100 || !rawjson.Valid([]byte(t.lines()[0])) {
		return nil
	}
	d := logDocument(t, false)
	d.records = sync.OnceValue(func() *records {
		var rows []string
		var places []lineRange
		for i, line := range t.lines() {
			if !isBlank(line) {
				rows, places = append(rows, line), append(places, lineRange{i, i + 1})
			}
		}
		root := ParseJSON("[" + strings.Join(rows, ",") + "]")
		if root == nil || len(root.Kids) != len(rows) {
			return nil
		}
		return &records{root: root, filter: func(filter string) string { return filter }, locate: t.rowsAt(lineRange{}, places)}
	})
	d.reencode = func(allowed Notations) string {
		if r := d.readRecords(); r != nil && allowed == AnyNotation {
			return r.reencode(t.whole, "the whole JSON, compacted", allowed)
		}
		return ""
	}
	return d
}

// Notations says what a document may be re-encoded as, besides minified JSON.
type Notations bool

// The choices of Notations.
const (
	AnyNotation Notations = false
	OnlyTOON    Notations = true
)

// reencode returns the cheapest notation for the records, if it surely saves on the original.
func (r *records) reencode(original, legend string, allowed Notations) string {
	if r.root.CheckPortable() != nil {
		return ""
	}
	best := string(r.root.AppendJSON(make([]byte, 0, len(r.root.Raw))))
	minified := tokens.EstimateString(best)
	least := minified
	consider := func(text string) {
		// JSON is what every reader knows best, so another notation must clearly win.
		if cost := tokens.EstimateString(text); cost < least && tokens.SurelyFewer(cost, minified) {
			best, least = text, cost
		}
	}
	if shown := r.tree(); allowed == AnyNotation && shown != r.root && shown.CheckPortable() == nil {
		consider(table.Encode(shown, legend+"; a|fromjson is the JSON in string a"))
	} else if allowed == AnyNotation {
		consider(table.Encode(r.root, legend))
	}
	// On a long text TOON, which shares nothing, cannot beat a table that has won.
	if least == minified || len(best) < 1<<16 {
		if text, err := (toon.Options{}).Encode(r.root); err == nil {
			consider(text)
		}
	}
	if best = onItsLine(r.before) + best + r.after; !tokens.SurelyFewer(tokens.EstimateString(best), tokens.EstimateString(original)) {
		return ""
	}
	return best
}
