package table

import "github.com/pith/pith/internal/base/rawjson"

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
