package shrink

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/shrink/fit"
	"github.com/pith/pith/internal/result/shrink/lines"
	"github.com/pith/pith/internal/result/shrink/table"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/result/toon"
)

// part is a text of a result on its way to a view.
type part struct {
	*block
	structured bool // it is structured content that differs from the text blocks
	alone      bool // it is the result's only text
	firstLine  int  // how many lines of the original text come before it
	file       fileKind
	view       string
}

// partsOf returns the texts among blocks. Those beyond the written ones stand
// for structured content.
func partsOf(blocks []block, written int, file fileKind) (parts []*part) {
	count, line := len(texts(blocks[:written])), 0
	for i := range blocks {
		if b := &blocks[i]; b.isText {
			parts = append(parts, &part{block: b, structured: i >= written && count > 0, alone: count == 1, firstLine: line, file: file, view: b.text})
			line += strings.Count(b.text, "\n") + 1
		}
	}
	return parts
}

func viewSize(parts []*part) (size fit.Room) {
	for _, p := range parts {
		size = size.Plus(fit.Of(p.view))
	}
	return size
}

// mayBeEdited reports whether the part, if it is JSON or YAML, is a file that the
// agent needs as it is written, and that a host would let through.
func (p *part) mayBeEdited() bool {
	return p.file == sourceFile || p.file != notFile && tokens.EstimateString(p.text) <= hostLimit
}

// document returns the JSON that the part holds, with any words around it.
func (p *part) document() (before string, root *rawjson.Node, after string) {
	if p.json != nil || p.file != notFile {
		return "", p.json, ""
	}
	// "Found 30 issues:", then JSON, perhaps in a fence or between tags.
	const brief = 400
	start := strings.IndexAny(p.text[:min(len(p.text), brief)], "{[")
	end := strings.LastIndexAny(p.text, "}]") + 1
	if start <= 0 || end <= start || len(p.text)-end > brief {
		return "", nil, ""
	}
	before, after = p.text[:start], p.text[end:]
	// In source, JSON follows an equals sign or a parenthesis.
	if !strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, ": ") || strings.ContainsAny(before, "=;") || strings.Contains(before, "//") {
		return "", nil, ""
	}
	return before, parseJSON(p.text[start:end]), after
}

// reencode takes the cheapest notation that loses nothing, if it surely saves.
func (p *part) reencode(mode Mode) {
	before, root, after := p.document()
	if root == nil && mode != TOON && strings.HasPrefix(p.text, "{") {
		if read := lines.Read(p.text); read.Shape == lines.JSONLines {
			before, root, after = "", read.Data().Root, ""
		}
	}
	if root == nil || !p.exact || len(p.text) < shortResult/4 || p.mayBeEdited() || root.CheckPortable() != nil {
		return
	}
	if isVerbatim(root) {
		return
	}
	best := string(root.AppendJSON(make([]byte, 0, len(root.Raw))))
	minified := tokens.EstimateString(best)
	least := minified
	consider := func(text string) {
		// JSON is what every reader knows best, so another notation must clearly win.
		if cost := tokens.EstimateString(text); cost < least && surelyFewer(cost, minified) {
			best, least = text, cost
		}
	}
	if mode != TOON {
		consider(table.Encode(root))
	}
	// On a long text TOON, which shares nothing, cannot beat a table that has won.
	if least == minified || len(best) < 1<<16 {
		if text, err := (toon.Options{}).Encode(root); err == nil {
			consider(text)
		}
	}
	if best = onItsLine(before) + best + after; surelyFewer(tokens.EstimateString(best), tokens.EstimateString(p.text)) {
		p.view = best
	}
}

func onItsLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
