package table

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

// grid is an array of objects laid out as a table.
type grid struct {
	rows      int
	constants []*Column
	columns   []*Column
}

// layOut returns the table for an array, or nil where a table would not pay.
func layOut(n *node) *grid {
	for i := range n.Kids {
		if n.Kids[i].Kind() != '{' || len(n.Kids[i].Kids) == 0 {
			return nil
		}
	}
	g := &grid{rows: len(n.Kids)}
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
func (g *grid) dense(fields []*Column) bool {
	cells := 0
	for _, field := range fields {
		if field.Many {
			return false // a repeated name does not fit one cell
		}
		cells += len(field.Cells)
	}
	return cells*2 >= len(fields)*3 && cells*4 >= len(fields)*g.rows
}

func (g *grid) add(fields []*Column) {
	for _, field := range fields {
		if field.constant(g.rows) {
			g.constants = append(g.constants, field)
			continue
		}
		if field.varies() {
			if nested, rest := field.Split(nil); g.dense(nested) {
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

// varies reports whether the column holds objects that are best flattened. Large
// ones that recur, such as a user, are cheaper stated once each.
func (c *Column) varies() bool {
	const sample, large = 256, 160
	objects, size := 0, 0
	var distinct map[string]bool
	for _, cell := range c.Cells {
		if cell.Kind() != '{' {
			continue
		}
		if distinct == nil {
			distinct = map[string]bool{}
		}
		distinct[cell.Raw] = true
		size += len(cell.Raw)
		if objects++; objects == sample {
			break
		}
	}
	return objects > 0 && (size < large*objects || len(distinct)*2 > objects)
}
