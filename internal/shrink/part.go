package shrink

import (
	"strings"

	"github.com/pith/pith/internal/rawjson"
	"github.com/pith/pith/internal/shrink/digest"
	"github.com/pith/pith/internal/shrink/fit"
	"github.com/pith/pith/internal/shrink/lines"
	"github.com/pith/pith/internal/shrink/table"
	"github.com/pith/pith/internal/tokens"
	"github.com/pith/pith/internal/toon"
)

// part is a text of a result on its way to a view.
type part struct {
	*block
	position   int  // among the blocks
	structured bool // it is structured content that differs from the text blocks
	file       fileKind
	view       string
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
	return strings.TrimSuffix(before, "\n") + "\n", parseJSON(p.text[start:end]), after
}

// reencode takes the cheapest notation that loses nothing, if it surely saves.
func (p *part) reencode(mode Mode) {
	before, root, after := p.document()
	if root == nil && mode != TOON && strings.HasPrefix(p.text, "{") {
		if read := lines.Read(p.text); read.Shape == lines.JSONLines {
			before, root, after = "", read.Data(), ""
		}
	}
	if root == nil || !p.exact || len(p.text) < shortResult/4 || p.mayBeEdited() {
		return
	}
	if payload := payloadOf(root); payload != nil && isVerbatim(root, payload) {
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
	if best = before + best + after; surelyFewer(tokens.EstimateString(best), tokens.EstimateString(p.text)) {
		p.view = best
	}
}

// payloadOf returns the string that makes up most of a JSON value, if one does.
func payloadOf(root *rawjson.Node) *rawjson.Node {
	for n := root; n != nil; {
		var next *rawjson.Node
		for i := range n.Kids {
			if len(n.Kids[i].Raw)*4 > len(root.Raw)*3 {
				next = &n.Kids[i]
			}
		}
		if n = next; n != nil && n.Kind() == '"' {
			return n
		}
	}
	return nil
}

// isVerbatim reports whether root is only an envelope around source, a diff or
// one prose answer.
func isVerbatim(root, payload *rawjson.Node) bool {
	text := payload.Text()
	shape := lines.Read(text).Shape
	return parseJSON(text) == nil && (shape == lines.Code || shape == lines.Other && len(root.Kids) == 1 && &root.Kids[0] == payload && strings.Contains(text, " "))
}

// A cutter draws a view of one text in a given room.
type cutter func(fit.Room) fit.View

// cutter returns the way to cut the part, or nil if it must stay whole.
func (p *part) cutter() cutter {
	before, root, after := p.document()
	switch {
	case p.file == sourceFile || root != nil && p.mayBeEdited():
		return nil
	case root == nil:
		return p.textCutter(p.text)
	}
	payload := payloadOf(root)
	if payload != nil && isVerbatim(root, payload) {
		return nil
	}
	draw := func(room fit.Room) fit.View { return digest.Of(root, room) }
	if payload != nil {
		if inner := p.textCutter(payload.Text()); inner != nil {
			draw = envelopeCutter(root, payload, inner)
		}
	}
	return func(room fit.Room) fit.View {
		view := draw(room.Minus(fit.Of(before + after)))
		if view.Text = before + view.Text + after; before != "" {
			view.JQ = "" // jq sees such a text as one string
		}
		return view
	}
}

// envelopeCutter shows an object, and below it the log or other text that fills it.
func envelopeCutter(root, payload *rawjson.Node, inner cutter) cutter {
	payload.Raw = `"(shown below)"`
	envelope := parseJSON(string(root.AppendJSON(nil)))
	return func(room fit.Room) fit.View {
		outer := digest.Of(envelope, room.Share(1, 4))
		outer.Text += "\n" + fit.Clip(payload.Name, 60) + ":\n"
		view := inner(room.Minus(fit.Of(outer.Text + strings.Join(outer.Omitted, "; "))))
		return fit.View{Text: outer.Text + view.Text, Omitted: append(outer.Omitted, view.Omitted...)}
	}
}

func (p *part) textCutter(text string) cutter {
	if root := parseJSON(text); root != nil {
		return func(room fit.Room) fit.View { return digest.Of(root, room) }
	}
	read := lines.Read(text)
	switch read.Shape {
	case lines.Other, lines.Code:
		return nil
	case lines.YAML:
		if p.mayBeEdited() {
			return nil
		}
	case lines.Log, lines.JSONLines, lines.Columns:
	default:
		if p.file == dataFile {
			return nil
		}
	}
	if root := read.Data(); root != nil {
		return func(room fit.Room) fit.View {
			view := digest.Of(root, room)
			if read.Shape != lines.JSONLines {
				view.JQ = ""
			}
			return view
		}
	}
	if read.Shape == lines.Columns {
		return nil
	}
	return read.Fold
}
