package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
	"github.com/pith/pith/internal/result/tokens"
)

// spreadsheet returns the document for JSON that is mostly cells, or nil. Its
// cells become grids, and lose nothing.
func (r *records) spreadsheet(t *text) *Document {
	var f gridFinder
	outer := f.replace(r.root, nil, 0)
	if f.size*3 < len(r.root.Raw) || len(f.found) > 50 {
		return nil
	}
	outer = ParseJSON(string(withRuns(outer, 0).AppendJSON(nil)))
	const legend = "the whole JSON, with its cells as grids; below a grid is what else its cells have"
	head := fit.Part{Text: "[pith: " + legend + "]"}
	if outer != nil && outer.CheckPortable() != nil {
		return nil
	} else if outer != nil {
		head = fit.Part{Text: table.Encode(outer, legend), Cut: digest.Cutter(outer), Minor: true}
	}
	parts, rows := []fit.Part{{Text: strings.TrimSpace(r.before)}, head}, &node{Raw: "["}
	whole := onItsLine(parts[0].Text) + head.Text
	var tables []Table
	for i, cells := range f.found {
		g := layOutGrid(cells)
		if g == nil {
			return nil
		}
		name := "grid " + strconv.Itoa(i+1)
		title := name + ":"
		if g.paired {
			title = name + ", each cell as shown (and its exact value, if that differs):"
		}
		whole += "\n" + title + "\n"
		tables = append(tables, g.spans(len(whole)))
		whole += g.text + strings.TrimSuffix("\n"+g.notes, "\n")
		parts = append(parts, fit.Part{Text: title}, fit.Part{Text: g.text, Name: name, Cut: g.cutter(len(rows.Kids))}, fit.Part{Text: g.notes, Cut: firstLines(g.notes, "formulas and formats"), Minor: true})
		rows.Kids = append(rows.Kids, g.rows...)
	}
	whole += r.after
	found := &records{root: r.root, rows: rows, cut: withFilter(fit.Stack(append(parts, fit.Part{Text: strings.TrimSpace(r.after)})), "$rows[0]"), filter: t.ownFilter()}
	found.locate = func([]*node) (string, []Table) { return whole, tables }
	return &Document{
		records:  func() *records { return found },
		readable: whole,
		bulk:     func() bool { return true },
		reencode: func(allowed Notations) string {
			// A short list of plain values may be cheaper as it is.
			plain := ""
			if allowed == OnlyTOON || len(t.whole) < 4096 {
				plain = r.reencode(t.whole, "the whole JSON, compacted", allowed)
			}
			if allowed == OnlyTOON || plain != "" && tokens.EstimateString(plain) < tokens.EstimateString(whole) {
				return plain
			} else if tokens.SurelyFewer(tokens.EstimateString(whole), tokens.EstimateString(t.whole)) {
				return whole
			}
			return ""
		},
	}
}

// gridFinder takes the cells out of a document.
type gridFinder struct {
	found [][]cell
	size  int // of their JSON
}

// replace returns n with the name of a grid wherever it had cells.
func (f *gridFinder) replace(n, parent *node, depth int) *node {
	const smallest, deepest, widest = 100, 8, 60
	if len(n.Raw) < smallest || depth > deepest || n.IsScalar() {
		return n
	}
	add := func(cells []cell, name string) node {
		f.found = append(f.found, cells)
		return rawjson.String(name, "grid "+strconv.Itoa(len(f.found)))
	}
	if cells := readCells(n, parent); cells != nil {
		f.size += len(n.Raw)
		return new(add(cells, n.Name))
	}
	if len(n.Kids) > widest {
		return n
	}
	out := &node{Name: n.Name, Raw: n.Raw[:1]}
	cells, used := rangeCells(n)
	for i := range n.Kids {
		if !slices.Contains(used, i) {
			out.Kids = append(out.Kids, *f.replace(&n.Kids[i], n, depth+1))
		} else if f.size += len(n.Kids[i].Raw); n.Kids[i].Name == "values" {
			out.Kids = append(out.Kids, add(cells, "values"))
		}
	}
	return out
}

// withRuns writes a long list of few values, such as the heights of rows, by its runs.
func withRuns(n *node, depth int) *node {
	if len(n.Kids) == 0 || depth > 12 {
		return n
	}
	runs := &node{Name: n.Name, Raw: "{"}
	for start, i := 0, 1; n.Kind() == '[' && i <= len(n.Kids) && len(runs.Kids)*4 <= len(n.Kids); i++ {
		// The text of a container that was built is only its first byte.
		if i == len(n.Kids) || n.Kids[i].Raw != n.Kids[start].Raw || len(n.Kids[i].Raw) == 1 && !n.Kids[i].IsScalar() {
			runs.Kids, start = append(runs.Kids, node{Name: fmt.Sprintf("items %d-%d", start, i-1), Raw: n.Kids[start].Raw, Kids: n.Kids[start].Kids}), i
		}
	}
	if n.Kind() == '[' && len(runs.Kids)*4 <= len(n.Kids) {
		return runs
	}
	out := &node{Name: n.Name, Raw: n.Raw, Kids: make([]node, len(n.Kids))}
	for i := range n.Kids {
		out.Kids[i] = *withRuns(&n.Kids[i], depth+1)
	}
	return out
}

// grid is a sheet's cells as lines of text.
type grid struct {
	text, notes string
	ends        []int // of the heading and of each row in text
	rows        []node
	paired      bool // some cell shows one thing and holds another
}

// layOutGrid returns nil for cells so scattered that most of the grid would be empty.
func layOutGrid(cells []cell) *grid {
	g, notes := &grid{}, cellNotes{byField: map[[2]string][]*note{}, byValue: map[string]*note{}}
	type entry struct {
		row, column  int
		shown, exact *node
	}
	entries, positions, height := make([]entry, 0, len(cells)), map[int]int{}, 0
	for _, c := range cells {
		shown, exact := c.values(&notes)
		if shown == nil {
			continue
		}
		if len(entries) == 0 || entries[len(entries)-1].row != c.row {
			height++
		}
		entries, positions[c.column], g.paired = append(entries, entry{c.row, c.column, shown, exact}), 0, g.paired || exact != nil
	}
	if len(positions)*height > 20*len(entries)+1000 {
		return nil
	}
	out, names := []byte("row"), []string(nil)
	for i, column := range slices.Sorted(maps.Keys(positions)) {
		positions[column], names = i, append(names, columnName(column))
		out = append(out, ","+names[i]...)
	}
	values, at, first := make([]node, 0, len(entries)+height), 0, 0
	for i, e := range entries {
		if i == 0 || e.row != entries[i-1].row {
			g.ends, at, first = append(g.ends, len(out)), -1, len(values)
			values, g.rows = append(values, node{Name: "row", Raw: strconv.Itoa(e.row)}), append(g.rows, node{Raw: "{"})
			out = append(append(out, '\n'), values[first].Raw...)
		}
		for position := positions[e.column]; at < position; at++ {
			out = append(out, ',')
		}
		value := cmp.Or(e.exact, e.shown)
		if e.exact != nil && strings.ContainsAny(e.shown.Raw, "-/:") && e.exact.Kind() == '0' && e.shown.Raw[1] != '-' {
			value = e.shown // a date's serial number tells nobody anything
		}
		values = append(values, node{Name: names[at], Raw: value.Raw})
		g.rows[len(g.rows)-1].Kids = values[first:len(values):len(values)]
		if g.paired && strings.HasSuffix(e.shown.Raw, `)"`) {
			out = e.shown.AppendJSON(out)
		} else {
			out = table.AppendScalar(out, e.shown)
		}
		if e.exact != nil {
			out = append(table.AppendScalar(append(out, " ("...), e.exact), ')')
		}
	}
	g.text, g.ends, g.notes = string(out), append(g.ends, len(out)), notes.String()
	return g
}

func (g *grid) spans(start int) Table {
	t := Table{Heading: Span{start, start + g.ends[0]}, Rows: make([]Span, len(g.rows))}
	for i := range t.Rows {
		t.Rows[i] = Span{start + g.ends[i] + 1, start + g.ends[i+1]}
	}
	return t
}

// cutter keeps the first row whole, since it usually names the columns.
func (g *grid) cutter(first int) fit.Cutter {
	if len(g.rows) < 3 {
		return fit.Ends(g.text)
	}
	names := &records{before: fit.Clip(g.text[:g.ends[1]], 1000), cut: digest.CutterFrom(&node{Raw: "[", Kids: g.rows[1:]}, first+1)}
	return names.cutter()
}

// values returns what a cell shows, and what it holds if that differs. All else goes to the notes.
func (c cell) values(notes *cellNotes) (shown, exact *node) {
	var byPart [displayPart + 1]*node
	// Google wraps a value in an object that names its type.
	unwrapped := func(field *node) *node {
		if field.Kind() == '{' && len(field.Kids) == 1 && slices.Contains([]string{"stringValue", "numberValue", "boolValue"}, field.Kids[0].Name) {
			return &field.Kids[0]
		}
		return field
	}
	for i := 0; c.row > 0 && c.column > 0 && i < len(c.fields); i++ {
		if part, value := partOf(c.fields[i].Name), unwrapped(&c.fields[i]); value.IsScalar() && value.Raw != "null" && value.Raw != `""` && byPart[part] == nil {
			byPart[part] = value
		}
	}
	exact = cmp.Or(byPart[valuePart], byPart[enteredPart])
	if shown = byPart[displayPart]; shown == nil || exact != nil && strings.EqualFold(shown.Text(), exact.Text()) && (exact.Kind() != '"' || shown.Raw == exact.Raw) {
		shown, exact = exact, nil
	}
	for i := range c.fields {
		value := unwrapped(&c.fields[i])
		said := value.Raw == "null" || value.Raw == `""` || value == byPart[displayPart] || shown != nil && value.Raw == shown.Raw || exact != nil && value.Raw == exact.Raw
		if !said || partOf(c.fields[i].Name) < valuePart || c.row == 0 || c.column == 0 {
			notes.add(&c.fields[i], c)
		}
	}
	return shown, exact
}
