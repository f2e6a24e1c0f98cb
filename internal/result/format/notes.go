package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/result/format/table"
)

// cellNotes gathers the formulas, formats and other properties of cells, each with the cells that have it.
type cellNotes struct {
	notes   []*note
	byField map[[2]string][]*note
	byValue map[string]*note
}

type note struct {
	path  []string
	value *node
	areas []area
	run   area // in the row being read
}

type area struct{ top, left, bottom, right int }

func (b *cellNotes) add(field *node, c cell) {
	key := [2]string{field.Name, field.Raw}
	notes, known := b.byField[key]
	if !known {
		notes = b.leaves(field, nil, nil)
		b.byField[key] = notes
	}
	for _, n := range notes {
		if n.run.top == c.row && n.run.right == c.column-1 && n.run.left > 0 {
			n.run.right++
		} else {
			n.endRun()
			n.run = area{c.row, c.column, c.row, c.column}
		}
	}
}

func (b *cellNotes) leaves(n *node, path []string, notes []*note) []*note {
	if path = append(slices.Clip(path), n.Name); n.Kind() == '{' && len(n.Kids) > 0 && len(path) < 6 {
		for i := range n.Kids {
			notes = b.leaves(&n.Kids[i], path, notes)
		}
		return notes
	}
	key := strings.Join(path, "\x00") + "\x00" + n.Raw
	if b.byValue[key] == nil {
		b.byValue[key] = &note{path: path, value: n, run: area{top: -1}}
		b.notes = append(b.notes, b.byValue[key])
	}
	return append(notes, b.byValue[key])
}

// endRun joins the run to an area of the same columns just above it, or starts an area.
func (n *note) endRun() {
	if n.run.top < 0 {
		return
	}
	for i := len(n.areas) - 1; i >= max(0, len(n.areas)-64); i-- {
		if a := &n.areas[i]; a.bottom == n.run.top-1 && a.top > 0 && a.left == n.run.left && a.right == n.run.right {
			a.bottom++
			return
		}
	}
	n.areas = append(n.areas, n.run)
}

func (a area) String() string {
	switch {
	case a.top == 0:
		return "sheet"
	case a.left == 0 && a.top == a.bottom:
		return "row " + strconv.Itoa(a.top)
	case a.left == 0:
		return fmt.Sprintf("rows %d-%d", a.top, a.bottom)
	case a.top == a.bottom && a.left == a.right:
		return columnName(a.left) + strconv.Itoa(a.top)
	}
	return columnName(a.left) + strconv.Itoa(a.top) + ":" + columnName(a.right) + strconv.Itoa(a.bottom)
}

// String gives a line for each set of cells, with what only they have.
func (b *cellNotes) String() string {
	var order []string
	sets := map[string]*node{}
	for _, n := range b.notes {
		n.endRun()
		names := make([]string, len(n.areas))
		for i, a := range n.areas {
			names[i] = a.String()
		}
		where := strings.Join(slices.Compact(names), " ")
		if sets[where] == nil {
			sets[where], order = &node{Raw: "{"}, append(order, where)
		}
		holder := sets[where]
		for _, step := range n.path[:len(n.path)-1] {
			if last := len(holder.Kids) - 1; last < 0 || holder.Kids[last].Name != step || len(holder.Kids[last].Raw) > 1 {
				holder.Kids = append(holder.Kids, node{Name: step, Raw: "{"})
			}
			holder = &holder.Kids[len(holder.Kids)-1]
		}
		holder.Kids = append(holder.Kids, *n.value)
	}
	for i, where := range order {
		order[i] = where + " " + table.Inline(sets[where])
	}
	return strings.Join(order, "\n")
}
