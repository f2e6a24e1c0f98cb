package format

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/rawjson"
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

func detectJSON(t *text) *Document {
	d, r := &Document{}, &records{}
	if d.JSON, t.oversized = readJSON(t.whole); d.JSON != nil || t.oversized {
		r.root, r.filter = d.JSON, func(filter string) string { return filter }
	} else if t.File != NotFile || !r.readAmongWords(t) {
		return nil
	}
	r.cut = func() fit.Cutter { return cutJSON(r.root, t.File) }
	r.locate = func(trail []*node) []Table {
		list := trail[len(trail)-1]
		at, rows := strings.Index(t.whole, list.Raw)+1, make([]Span, len(list.Kids))
		for i, row := range list.Kids {
			start := at + strings.Index(t.whole[at:], row.Raw)
			rows[i], at = Span{start, start + len(row.Raw)}, start+len(row.Raw)
		}
		return []Table{{Rows: rows}}
	}
	d.records = func() *records { return r }
	d.reencode = func(allowed Notations) string { return d.readRecords().reencode(t.whole, allowed) }
	return d
}

// readAmongWords reads "Found 30 issues:" and then JSON, perhaps in a fence or between tags.
func (r *records) readAmongWords(t *text) bool {
	const brief = 400
	start := strings.IndexAny(t.whole[:min(len(t.whole), brief)], "{[")
	end := strings.LastIndexAny(t.whole, "}]") + 1
	if start <= 0 || end <= start || len(t.whole)-end > brief {
		return false
	}
	r.before, r.after = t.whole[:start], t.whole[end:]
	// In source, JSON follows an equals sign or a parenthesis.
	if !strings.HasSuffix(r.before, "\n") && !strings.HasSuffix(r.before, ": ") || strings.ContainsAny(r.before, "=;") || strings.Contains(r.before, "//") {
		return false
	}
	if r.root = ParseJSON(t.whole[start:end]); t.Alone {
		// To jq, JSON among words is one string.
		r.filter = func(filter string) string {
			return fmt.Sprintf("$text[%d:%d]|fromjson|%s", utf8.RuneCountInString(r.before), utf8.RuneCountInString(t.whole[:end]), filter)
		}
	}
	return r.root != nil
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
		return &records{root: root, filter: func(filter string) string { return filter }, locate: func([]*node) []Table { return t.table(lineRange{}, places) }}
	})
	d.reencode = func(allowed Notations) string {
		if allowed == OnlyTOON {
			return ""
		}
		return d.readRecords().reencode(t.whole, allowed)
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
func (r *records) reencode(original string, allowed Notations) string {
	if r == nil || r.root.CheckPortable() != nil || isVerbatim(r.root) {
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
	if allowed == AnyNotation {
		consider(table.Encode(r.root))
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
