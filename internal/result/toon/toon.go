// Package toon encodes JSON as TOON (Token-Oriented Object Notation, version 4),
// keeping key order and every digit of every number.
package toon

import (
	"cmp"
	"strconv"

	"github.com/pith/pith/internal/base/rawjson"
)

type node = rawjson.Node

// Options are the choices that the specification leaves to an encoder.
type Options struct {
	Delimiter byte // ',' (the default), '\t' or '|'
	Indent    int  // spaces per level; 2 by default
}

// Encode returns a JSON text as TOON, with the default options.
func Encode(json []byte) (string, error) {
	root, err := rawjson.ParseTree(string(json))
	if err != nil {
		return "", err
	}
	return Options{}.Encode(&root)
}

// Encode returns a value as TOON. It fails on a lone surrogate, which TOON
// cannot hold, on a repeated name and on very deep nesting.
func (o Options) Encode(root *rawjson.Node) (string, error) {
	if err := root.CheckPortable(); err != nil {
		return "", err
	}
	e := encoder{delimiter: cmp.Or(o.Delimiter, ','), indent: cmp.Or(o.Indent, 2), out: make([]byte, 0, len(root.Raw))}
	switch {
	case root.IsScalar():
		e.scalar(root)
	case root.Kind() == '[' && len(root.Kids) == 0:
		return "[]", nil
	case root.Kind() == '[':
		e.array(root, 0, true)
	case !e.keyedTable(root, 0):
		e.members(root.Kids, 0)
	}
	return string(e.out), e.err
}

type encoder struct {
	delimiter byte
	indent    int
	out       []byte
	err       error
}

func (e *encoder) write(text string) { e.out = append(e.out, text...) }

func (e *encoder) line(depth int) {
	if len(e.out) > 0 {
		e.write("\n")
	}
	for range depth * e.indent {
		e.write(" ")
	}
}

func (e *encoder) members(members []node, depth int) {
	for i := range members {
		e.line(depth)
		e.member(&members[i], depth)
	}
}

func (e *encoder) member(n *node, depth int) {
	e.key(n.Name)
	switch {
	case n.IsScalar():
		e.write(": ")
		e.scalar(n)
	case n.Kind() == '[' && len(n.Kids) == 0:
		e.write(": []")
	case n.Kind() == '[':
		e.array(n, depth, true)
	case !e.keyedTable(n, depth):
		e.write(":")
		e.members(n.Kids, depth+1)
	}
}

func (e *encoder) length(count int, marker string) {
	e.write("[" + strconv.Itoa(count) + marker)
	if e.delimiter != ',' {
		e.out = append(e.out, e.delimiter)
	}
	e.write("]")
}

func (e *encoder) array(n *node, depth int, mayTabulate bool) {
	e.length(len(n.Kids), "")
	if mayTabulate && uniform(n.Kids) {
		e.table(n, depth)
		return
	}
	e.write(":")
	inline := true
	for i := range n.Kids {
		inline = inline && n.Kids[i].IsScalar()
	}
	for i := range n.Kids {
		switch {
		case !inline:
			e.item(&n.Kids[i], depth+1)
			continue
		case i == 0:
			e.write(" ")
		default:
			e.out = append(e.out, e.delimiter)
		}
		e.scalar(&n.Kids[i])
	}
}

func (e *encoder) item(n *node, depth int) {
	e.line(depth)
	if n.Kind() == '{' && len(n.Kids) == 0 {
		e.write("-")
		return
	}
	e.write("- ")
	switch n.Kind() {
	case '[':
		e.array(n, depth, false)
	case '{':
		e.member(&n.Kids[0], depth+1)
		e.members(n.Kids[1:], depth+1)
	default:
		e.scalar(n)
	}
}

// keyedTable writes an object of uniform objects, if n is one.
func (e *encoder) keyedTable(n *node, depth int) bool {
	if len(n.Kids) < 2 || !uniform(n.Kids) {
		return false
	}
	e.length(len(n.Kids), ":")
	e.table(n, depth)
	return true
}

func (e *encoder) table(n *node, depth int) {
	e.fields(&n.Kids[0])
	e.write(":")
	for i := range n.Kids {
		e.line(depth + 1)
		if n.Kind() == '{' {
			e.key(n.Kids[i].Name)
			e.write(": ")
		}
		e.cells(&n.Kids[0], &n.Kids[i])
	}
}

func (e *encoder) fields(model *node) {
	e.write("{")
	for i := range model.Kids {
		if i > 0 {
			e.out = append(e.out, e.delimiter)
		}
		e.key(model.Kids[i].Name)
		if !model.Kids[i].IsScalar() {
			e.fields(&model.Kids[i])
		}
	}
	e.write("}")
}

func (e *encoder) cells(model, row *node) {
	if model.IsScalar() {
		e.scalar(row)
	}
	for i := range model.Kids {
		if i > 0 {
			e.out = append(e.out, e.delimiter)
		}
		e.cells(&model.Kids[i], row.Member(model.Kids[i].Name, i))
	}
}

// uniform reports whether rows are objects of one shape with scalar leaves.
func uniform(rows []node) bool {
	for i := range rows {
		if rows[i].Kind() != '{' || !sameShape(&rows[0], &rows[i]) {
			return false
		}
	}
	return len(rows) > 0
}

func sameShape(model, row *node) bool {
	if model.IsScalar() {
		return row.IsScalar()
	}
	if model.Kind() != '{' || row.Kind() != '{' || len(model.Kids) == 0 || len(model.Kids) != len(row.Kids) {
		return false
	}
	for i := range model.Kids {
		if cell := row.Member(model.Kids[i].Name, i); cell == nil || !sameShape(&model.Kids[i], cell) {
			return false
		}
	}
	return true
}
