package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
)

// cell is one cell of a spreadsheet. Rows and columns count from 1.
type cell struct {
	row, column int
	fields      []node // all that the result says of it, but for its place
}

var cellAddress = pattern(`^(?:.{1,100}!)?\$?([A-Z]{1,3})\$?([1-9]\d{0,6})(:\$?[A-Z]{1,3}\$?\d+)?$`)

// readAddress reads B7. With ranges it also reads Sheet1!B7:D9, as its first cell.
func readAddress(text string, ranges bool) (row, column int, ok bool) {
	if ranges {
		match := cellAddress().FindStringSubmatch(text)
		if match == nil {
			return 0, 0, false
		}
		text = match[1] + match[2]
	}
	letters := 0
	for text = strings.ReplaceAll(text, "$", ""); letters < min(3, len(text)) && text[letters]-'A' < 26; letters++ {
		column = column*26 + int(text[letters]-'A') + 1
	}
	if letters == 0 || letters == len(text) || text[letters]-'1' >= 9 {
		return 0, 0, false
	}
	row, err := strconv.Atoi(text[letters:])
	return row, column, err == nil
}

func columnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}

// What a member of a cell is, by its name.
const (
	otherPart = iota
	addressPart
	rowPart
	columnPart
	valuePart
	enteredPart // what was typed, which is the value unless it is a formula
	displayPart
)

func partOf(name string) int {
	switch name {
	case "address", "cell", "ref", "coordinate", "a1", "a1Notation", "cellAddress", "cell_address", "cellRef", "cell_ref", "reference", "Address", "Cell":
		return addressPart
	case "row", "r", "Row", "rowIndex", "row_index", "rowNumber", "row_number", "row_idx":
		return rowPart
	case "column", "col", "c", "Column", "columnIndex", "column_index", "colIndex", "col_index", "columnNumber", "column_number", "col_idx", "column_letter":
		return columnPart
	case "value", "values", "v", "Value", "val", "effectiveValue", "rawValue", "raw_value", "cellValue", "cell_value":
		return valuePart
	case "userEnteredValue", "inputValue", "formula", "formulas", "formulasLocal", "formulasR1C1":
		return enteredPart
	case "formattedValue", "formatted_value", "displayValue", "display_value", "formatted", "display", "text", "Text", "w":
		return displayPart
	}
	return otherPart
}

func hasPart(n *node, parts ...int) bool {
	return n.Kind() == '{' && slices.ContainsFunc(n.Kids[:min(len(n.Kids), 30)], func(member node) bool { return slices.Contains(parts, partOf(member.Name)) })
}

// readCells returns the cells that a value holds, in any of the ways in which
// servers list them, or nil. parent is the object that the value is a member of.
func readCells(n, parent *node) []cell {
	const fewest = 4
	var cells []cell
	switch {
	case len(n.Kids) == 0:
	case n.Kind() == '{':
		cells = cellsByAddress(n)
	default:
		if cells = listedCells(n); cells == nil {
			cells = nestedCells(n, parent)
		}
	}
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Or(a.row-b.row, a.column-b.column) })
	if len(cells) < fewest || len(slices.CompactFunc(cells, func(a, b cell) bool { return a.row == b.row && a.column == b.column })) < len(cells) {
		return nil
	}
	return cells
}

// cellsByAddress reads {"A1": …, "B1": …}.
func cellsByAddress(n *node) (cells []cell) {
	for _, member := range n.Kids {
		row, column, ok := readAddress(member.Name, false)
		switch {
		case strings.HasPrefix(member.Name, "!"): // SheetJS keeps a sheet's own properties so
			cells = append(cells, cell{0, len(cells), []node{member}})
		case !ok || column > 200 || member.Kind() == '[' || member.Kind() == '{' && !hasPart(&member, valuePart, displayPart, enteredPart):
			return nil
		case member.IsScalar():
			cells = append(cells, cell{row, column, []node{{Name: "value", Raw: member.Raw}}})
		default:
			cells = append(cells, cell{row, column, member.Kids})
		}
	}
	// Q1 to Q4 are quarters, and P1 to P5 priorities.
	if !slices.ContainsFunc(cells, func(c cell) bool { return c.row > 0 && c.column != cells[len(cells)/2].column }) {
		return nil
	}
	return cells
}

// listedCells reads cells that each give their address, or their row and column, perhaps in a list for each row.
func listedCells(n *node) (cells []cell) {
	items := n.Kids
	if items[0].Kind() == '[' && len(items[0].Kids) > 0 && hasPart(&items[0].Kids[0], addressPart, rowPart) {
		items = nil
		for _, row := range n.Kids {
			if items = append(items, row.Kids...); row.Kind() != '[' {
				return nil
			}
		}
	}
	if !hasPart(&items[0], addressPart, rowPart) { // as with most lists, whose members need no copy
		return nil
	}
	fromZero, valued := false, 0
	var fields []node
	for i := range items {
		if cap(fields)-len(fields) < len(items[i].Kids) {
			fields = make([]node, 0, len(items[i].Kids)*min(len(items)-i, 1024))
		}
		c, counted, ok := placeOf(&items[i], fields[len(fields):])
		if !ok {
			return nil
		}
		if hasPart(&items[i], valuePart) || !counted && hasPart(&items[i], displayPart) {
			valued++
		}
		cells, fields, fromZero = append(cells, c), fields[:len(fields)+len(c.fields)], fromZero || c.row == 0 || c.column == 0
	}
	if valued*4 < len(cells) || valued == 0 {
		return nil
	}
	for i := 0; fromZero && i < len(cells); i++ {
		cells[i].row, cells[i].column = cells[i].row+1, cells[i].column+1
	}
	if fromZero {
		cells = append(cells, cell{fields: []node{rawjson.String("note", "the original counts rows and columns from 0")}})
	}
	return cells
}

// placeOf reads a cell's place, and reports whether it had only numbers for it. The
// members that say no more than the place are left out of its fields, which it appends to the given ones.
func placeOf(n *node, fields []node) (c cell, counted, ok bool) {
	if n.Kind() != '{' {
		return c, false, false
	}
	c = cell{row: -1, column: -1, fields: fields}
	for _, member := range n.Kids {
		if partOf(member.Name) == addressPart && !ok {
			if c.row, c.column, ok = readAddress(member.Text()[strings.LastIndexByte(member.Text(), '!')+1:], false); !ok {
				c.row, c.column = -1, -1
			}
		}
	}
	for _, member := range n.Kids {
		place := &c.row
		switch part := partOf(member.Name); {
		case part == addressPart && ok && strings.Contains(member.Raw, "!"):
			sheet := member.Text()
			c.fields = append(c.fields, rawjson.String("sheet", sheet[:strings.LastIndexByte(sheet, '!')]))
			continue
		case part == addressPart && ok && len(member.Raw) <= len(`"$AAA$1000000"`):
			if row, column, _ := readAddress(member.Text(), false); row == c.row && column == c.column {
				continue
			}
		case part == columnPart:
			place = &c.column
			fallthrough
		case part == rowPart:
			number, err := strconv.Atoi(member.Raw)
			if _, column, lettered := readAddress(member.Text()+"1", false); err != nil && lettered && part == columnPart {
				number, err = column, nil
			}
			if err == nil && *place < 0 && number >= 0 && number < 1<<24 {
				*place = number
			}
			if err == nil && (*place == number || ok && *place == number+1) {
				continue
			}
		}
		c.fields = append(c.fields, member)
	}
	return c, !ok, c.row >= 0 && c.column >= 0 && c.column <= 16384
}

// nestedCells reads rows that each hold a list of cells, as in Google's grid data.
func nestedCells(n, parent *node) (cells []cell) {
	// A row without cells holds at most the three spellings of its number. This spares a wide record the copy below.
	if first := &n.Kids[0]; len(first.Kids) > 3 && first.Member("values", 0) == nil && first.Member("cells", 0) == nil {
		return nil
	}
	firstRow, firstColumn, valued := 1, 1, 0
	for i := 0; parent != nil && i < len(parent.Kids) && i < 30; i++ {
		switch number, _ := strconv.Atoi(parent.Kids[i].Raw); parent.Kids[i].Name {
		case "startRow":
			firstRow += max(number, 0)
		case "startColumn":
			firstColumn += max(number, 0)
		}
	}
	for i := range n.Kids {
		row, number := &n.Kids[i], firstRow+i
		var own []node
		var listed []node
		for _, member := range row.Kids {
			if given, err := strconv.Atoi(member.Raw); row.Kind() != '{' {
				return nil
			} else if member.Kind() == '[' && (member.Name == "values" || member.Name == "cells") && listed == nil {
				listed = member.Kids
			} else if err == nil && given > 0 && (member.Name == "row" || member.Name == "rowNumber" || member.Name == "row_number") {
				number = given
			} else {
				own = append(own, member)
			}
		}
		if row.Kind() != '{' || listed == nil && (len(own) > 0 && i == 0) {
			return nil
		}
		if own != nil {
			cells = append(cells, cell{number, 0, own})
		}
		for k := range listed {
			c, counted, placed := placeOf(&listed[k], nil)
			if listed[k].Kind() != '{' {
				return nil
			} else if !placed || counted {
				c = cell{number, firstColumn + k, listed[k].Kids}
			}
			// Facets and options also come as "values", but are not shown, entered or computed.
			if cells = append(cells, c); hasPart(&listed[k], displayPart, enteredPart) && hasPart(&listed[k], valuePart) || listed[k].Member("formattedValue", 0) != nil ||
				listed[k].Member("userEnteredValue", 0) != nil || row.Member("cells", 0) != nil && hasPart(&listed[k], valuePart) {
				valued++
			}
		}
	}
	if valued < 2 {
		return nil
	}
	return cells
}

// rangeCells reads an object that gives a range's address and its values as rows,
// with formulas and formats in further lists of that shape. It returns the members that it used.
func rangeCells(n *node) (cells []cell, used []int) {
	values := n.Member("values", 0)
	if values == nil || values.Kind() != '[' || len(values.Kids) < 2 || slices.ContainsFunc(n.Kids, func(member node) bool { return member.Raw == `"COLUMNS"` }) {
		return nil, nil
	}
	address := cmp.Or(n.Member("address", 0), n.Member("range", 0), values)
	top, left, ok := readAddress(fit.Clip(address.Text(), 200), true)
	matrix := func(member *node) bool {
		return member.Kind() == '[' && slices.EqualFunc(member.Kids, values.Kids, func(a, b node) bool { return a.Kind() == '[' && len(a.Kids) == len(b.Kids) })
	}
	if !ok || !matrix(values) {
		return nil, nil
	}
	for i := range n.Kids {
		if matrix(&n.Kids[i]) {
			used = append(used, i)
		}
	}
	for r, row := range values.Kids {
		fields := make([]node, 0, len(row.Kids)*len(used))
		for c := range row.Kids {
			for _, i := range used {
				fields = append(fields, n.Kids[i].Kids[r].Kids[c])
				fields[len(fields)-1].Name = n.Kids[i].Name
			}
			cells = append(cells, cell{top + r, left + c, fields[len(fields)-len(used):]})
		}
	}
	return cells, used
}
