package table

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// constant reports whether all of count rows hold the same value.
func (c *Column) constant(count int) bool {
	for _, cell := range c.Cells {
		// The text of a container that was built, not parsed, is only its first byte.
		if cell.Raw != c.Cells[0].Raw || len(cell.Raw) == 1 && !cell.IsScalar() {
			return false
		}
	}
	return len(c.Cells) == count
}

// layout is an array of objects laid out as a table.
type layout struct {
	rows      int
	constants []*Column
	columns   []*Column
}

// layOut returns the table for an array, or nil where a table would not pay.
func layOut(n *node) *layout {
	for i := range n.Kids {
		if n.Kids[i].Kind() != '{' || len(n.Kids[i].Kids) == 0 {
			return nil
		}
	}
	g := &layout{rows: len(n.Kids)}
	fields, _ := Whole(n.Kids).Split(nil)
	if !g.dense(fields) {
		return nil
	}
	g.add(fields)
	if len(g.columns) == 0 || len(g.columns)+len(g.constants) == 1 && g.rows < 4 {
		return nil
	}
	return g
}

// dense reports whether fields are filled enough to be worth their empty cells.
func (g *layout) dense(fields []*Column) bool {
	cells := 0
	for _, field := range fields {
		if field.Many {
			return false // a repeated name does not fit one cell
		}
		cells += len(field.Cells)
	}
	return cells*2 >= len(fields)*3 && cells*4 >= len(fields)*g.rows
}

func (g *layout) add(fields []*Column) {
	for _, field := range fields {
		if field.constant(g.rows) {
			g.constants = append(g.constants, field)
			continue
		}
		if field.varies() {
			if nested, rest := field.Split(nil); g.dense(nested) && g.pays(field.Path, nested) {
				if len(rest.Cells) > 0 {
					g.columns = append(g.columns, rest)
				}
				g.add(nested)
				continue
			}
		}
		g.columns = append(g.columns, field)
	}
}

// pays reports whether a path before each of many names costs less than the names would in each row.
func (g *layout) pays(path []string, fields []*Column) bool {
	const many = 12
	names := 0
	for _, field := range fields {
		names += len(field.Path[len(path)])
	}
	return len(fields) < many || len(strings.Join(path, "."))*len(fields) < names*(g.rows-1)*2/3
}

// varies reports whether the column holds objects that are best flattened. Large
// ones that recur, such as a user, are cheaper stated once each.
func (c *Column) varies() bool {
	const sample, large = 256, 160
	objects, size := 0, 0
	distinct := map[string]bool{}
	for _, cell := range c.Cells {
		if cell.Kind() != '{' {
			continue
		}
		distinct[cell.Raw] = true
		size += len(cell.Raw)
		if objects++; objects == sample {
			break
		}
	}
	return objects > 0 && (size < large*objects || len(distinct)*2 > objects)
}

type node = rawjson.Node

// Column is one field across the rows that have it.
type Column struct {
	Path  []string
	Rows  []int32 // ascending
	Cells []*node // one for each of Rows
	Many  bool    // some row has several cells
}

// Whole returns the column that holds each row entire.
func Whole(rows []node) *Column {
	c := &Column{Rows: make([]int32, len(rows)), Cells: make([]*node, len(rows))}
	for i := range rows {
		c.Rows[i], c.Cells[i] = int32(i), &rows[i]
	}
	return c
}

// Child returns an empty column one step below c.
func (c *Column) Child(step string) *Column {
	return &Column{Path: append(c.Path[:len(c.Path):len(c.Path)], step)}
}

// Add appends a cell.
func (c *Column) Add(row int32, cell *node) {
	c.Many = c.Many || len(c.Rows) > 0 && c.Rows[len(c.Rows)-1] == row
	c.Rows, c.Cells = append(c.Rows, row), append(c.Cells, cell)
}

// Split spreads the cells that are objects over a column per member. The other
// cells, and empty objects, are returned in rest. If admit is given, a member
// gets a column only if admit agrees, knowing how many there are already.
func (c *Column) Split(admit func(name string, columns int) bool) (fields []*Column, rest *Column) {
	rest = &Column{Path: c.Path}
	index := map[string]*Column{}
	for i, cell := range c.Cells {
		if cell.Kind() != '{' || len(cell.Kids) == 0 {
			rest.Add(c.Rows[i], cell)
			continue
		}
		for k := range cell.Kids {
			member := &cell.Kids[k]
			var field *Column
			if k < len(fields) && fields[k].Path[len(c.Path)] == member.Name {
				field = fields[k]
			} else if field = index[member.Name]; field == nil {
				if admit != nil && !admit(member.Name, len(fields)) {
					continue
				}
				field = c.Child(member.Name)
				// A field of the first row and of the middle one is likely in all.
				if i == 0 && k < 200 && c.Cells[len(c.Cells)/2].Member(member.Name, k) != nil {
					field.Rows, field.Cells = make([]int32, 0, len(c.Cells)), make([]*node, 0, len(c.Cells))
				}
				index[member.Name], fields = field, append(fields, field)
			}
			field.Add(c.Rows[i], member)
		}
	}
	return fields, rest
}
