package shrink

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/shrink/digest"
	"github.com/pith/pith/internal/result/shrink/fit"
	"github.com/pith/pith/internal/result/shrink/lines"
)

// cutter returns the way to cut the part, or nil if it must stay whole.
func (p *part) cutter() fit.Cutter {
	before, root, after := p.document()
	switch {
	case p.file == sourceFile || root != nil && p.mayBeEdited():
		return nil
	case p.vast:
		return fit.Ends(p.text)
	case root == nil:
		return p.textCutter(p.text, p.firstLine)
	}
	draw := p.jsonCutter(root)
	if draw == nil || before == "" {
		return draw
	}
	// To jq, JSON among words is one string.
	way := ""
	if p.alone {
		start := utf8.RuneCountInString(before)
		way = fmt.Sprintf("$text[%d:%d]|fromjson|", start, start+utf8.RuneCountInString(root.Raw))
	}
	return framed(before, draw, after, func(filter string) string { return prefixed(way, filter) })
}

// prefixed joins two stretches of a filter, if there are both.
func prefixed(way, filter string) string {
	if way == "" || filter == "" {
		return ""
	}
	return way + filter
}

// framed keeps the words around what draw cuts, and adapts its jq filter.
func framed(before string, draw fit.Cutter, after string, adapt func(filter string) string) fit.Cutter {
	return func(room fit.Room) fit.View {
		view := draw(room.Minus(fit.Of(before + after)))
		view.Text, view.JQ = onItsLine(before)+view.Text+after, adapt(view.JQ)
		return view
	}
}

func (p *part) jsonCutter(root *rawjson.Node) fit.Cutter {
	if isVerbatim(root) {
		return nil
	}
	trail := payloadOf(root)
	if trail == nil {
		return digest.Cutter(root)
	}
	text := trail[len(trail)-1].Text()
	if inner := parseJSON(text); inner != nil {
		return envelopeCutter(trail, digest.Cutter(inner), "|fromjson|")
	} else if inner := p.textCutter(text, 0); inner != nil {
		return envelopeCutter(trail, inner, "")
	}
	return digest.Cutter(root)
}

// envelopeCutter shows an object, and below it the log or other text that fills
// it. decode leads jq from that text to what inner's filter takes, if anything does.
func envelopeCutter(trail []*rawjson.Node, inner fit.Cutter, decode string) fit.Cutter {
	payload, way := trail[len(trail)-1], digest.Filter(trail)
	payload.Raw = `"(shown below)"`
	envelope := digest.Cutter(parseJSON(string(trail[0].AppendJSON(nil))))
	return func(room fit.Room) fit.View {
		outer := envelope(room.Share(1, 4))
		outer.Text += "\n" + fit.Clip(payload.Name, 60) + ":\n"
		view := inner(room.Minus(outer.Size()))
		view.Text, view.Omitted = outer.Text+view.Text, append(outer.Omitted, view.Omitted...)
		view.JQ = cmp.Or(prefixed(way, prefixed(decode, view.JQ)), way)
		return view
	}
}

func (p *part) textCutter(text string, firstLine int) fit.Cutter {
	read := lines.Read(text)
	switch read.Shape {
	case lines.Other, lines.Code, lines.Mixed:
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
	if read.Vast {
		return fit.Ends(text)
	}
	if data := read.Data(); data.Root != nil {
		return framed(data.Before, digest.Cutter(data.Root), data.After, func(filter string) string {
			if read.Shape != lines.JSONLines {
				return ""
			}
			return filter
		})
	}
	return read.Cutter(firstLine)
}
