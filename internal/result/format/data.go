package format

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
)

// Span is a range of bytes in Data.Text.
type Span struct{ Start, End int }

// Table is a run of rows under one heading.
type Table struct {
	Heading Span   // the lines that name the columns; empty if each row names its own
	Rows    []Span // without their line endings
}

// Data is a text's records as a view shows them. The row that a view numbers N is
// row N of the Tables, counting through them in order, and item N of Rows.
type Data struct {
	// Text is what the spans point into: the original, unless Readable differs from it.
	Text   string
	Tables []Table // none if the text is a document without a list
	// JSON is the whole document, to which the filters that views suggest apply.
	// Rows is the array of the rows' values, or nil. Both share their parts.
	JSON, Rows *rawjson.Node
}

// ReadData returns the data that a text holds, or nil if it holds none.
func ReadData(original string) *Data {
	d := Detect(original, Origin{})
	r := d.readRecords()
	if r == nil {
		return nil
	}
	data := &Data{Text: original, JSON: r.root}
	if trail := digest.MainList(r.root); trail != nil {
		data.Rows, data.Tables = &node{Raw: "[", Kids: trail[len(trail)-1].Kids}, r.locate(trail)
	}
	return data
}

// Readable returns the text to search and to page by lines. Line numbers and
// offsets in a view count its lines.
func Readable(original string) string { return original }

type node = rawjson.Node

// records are the data in a text, with any words around them.
type records struct {
	root          *node
	before, after string
	// locate finds the rows of the list at the end of a trail from root.
	locate func(trail []*node) []Table
	// cut replaces the usual digest. It returns nil if the data must stay whole.
	cut func() fit.Cutter
	// filter turns a jq filter on root into one on the result; nil if there is none.
	filter func(string) string
}

func (d *Document) readRecords() *records {
	if d.records == nil || d.text.oversized {
		return nil
	}
	return d.records()
}

// cutter keeps the words around the data that it cuts.
func (r *records) cutter() fit.Cutter {
	cut := digest.Cutter(r.root)
	if r.cut != nil {
		if cut = r.cut(); cut == nil {
			return nil
		}
	}
	return func(room fit.Room) fit.View {
		view := cut(room.Minus(fit.Of(r.before + r.after)))
		if view.Text = onItsLine(r.before) + view.Text + r.after; r.filter == nil {
			view.JQ = ""
		} else if view.JQ != "" {
			view.JQ = r.filter(view.JQ)
		}
		return view
	}
}

func onItsLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// lineRange is the lines from first up to end.
type lineRange struct{ first, end int }

// table turns the lines of a heading and of rows into spans.
func (t *text) table(heading lineRange, rows []lineRange) []Table {
	starts := []int{len(t.whole) - len(strings.TrimPrefix(t.whole, "\uFEFF"))}
	for line := range strings.Lines(t.whole[starts[0]:]) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	span := func(r lineRange) Span {
		return Span{starts[r.first], starts[r.first] + len(strings.TrimRight(t.whole[starts[r.first]:starts[r.end]], "\r\n"))}
	}
	table := Table{Heading: span(heading), Rows: make([]Span, len(rows))}
	for i, row := range rows {
		table.Rows[i] = span(row)
	}
	return []Table{table}
}

// scalar returns text as the number, boolean or null that it spells, or else as a string.
func scalar(name, text string) node {
	if text == "true" || text == "false" || text == "null" || isDecimal(text) {
		return node{Name: name, Raw: text}
	}
	return rawjson.String(name, text)
}

// isDecimal reports whether text is a JSON number with no exponent.
func isDecimal(text string) bool {
	digits := func(run string) bool { return run != "" && strings.TrimLeft(run, "0123456789") == "" }
	whole, fraction, dotted := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return digits(whole) && (whole[0] != '0' || whole == "0") && (!dotted || digits(fraction))
}
