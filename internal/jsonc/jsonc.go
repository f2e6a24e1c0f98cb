// Package jsonc reads and edits JSON files that people write: comments,
// trailing commas and a byte order mark are allowed, and an edit splices only
// the bytes it needs.
//
// A path is a list of member names from the root object. Where a name is
// repeated the last one counts, as in JavaScript. No function changes its input.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/pith/pith/internal/rawjson"
)

const (
	bom        = "\uFEFF"
	blanks     = " \t"
	whitespace = " \t\r\n"
)

// Standardize returns the file as plain JSON in which every value keeps its
// offset. A file with no value in it is an empty object. An error starts with
// the line, and never quotes a value.
func Standardize(data []byte) (rawjson.Value, error) {
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	if root.Value == nil {
		return rawjson.Value("{}"), nil
	}
	root.Standardize()
	plain := root.Pack()[:len(data)]
	if !rawjson.Valid(plain) {
		return nil, errors.New("line 1: values are nested too deeply")
	}
	return plain, nil
}

// parse returns a tree with offsets into data. Its Value is nil if the file
// holds only comments and white space.
func parse(data []byte) (hujson.Value, error) {
	// hujson takes no byte order mark, and wants a line end after a last comment.
	text := slices.Concat(data, []byte("\n"))
	if bytes.HasPrefix(text, []byte(bom)) {
		copy(text, "   ")
	}
	root, err := hujson.Parse(text)
	if err == nil || root.Value == nil && root.StartOffset == len(text) {
		return root, nil
	}
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	if where, _, ok := strings.Cut(message, "invalid literal"); ok { // the literal may be a secret
		message = where + "invalid value (check its quotes and backslashes)"
	}
	if line, ok := strings.CutPrefix(message, fmt.Sprintf("line %d, column 1:", bytes.Count(text, []byte("\n"))+1)); ok {
		message = fmt.Sprintf("line %d:%s", lineAt(data, len(bytes.TrimRight(data, whitespace))), line)
	}
	return root, errors.New(message)
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// object locates the parts of one object in a file.
type object struct {
	open, close int // the offsets of its braces
	members     []member
}

type member struct {
	name              string
	start, value, end int // of the name, of the value, and just after the value
	comma             int // of the comma that follows, or -1
}

// locate follows path as far as it leads, and returns the last object reached
// and the number of names followed. It returns nil for a file with no value.
func locate(data []byte, path []string) (*object, int, error) {
	node, err := parse(data)
	if err != nil || node.Value == nil {
		return nil, 0, err
	}
	for depth := 0; ; depth++ {
		tree, ok := node.Value.(*hujson.Object)
		if !ok {
			what := "the file"
			if depth > 0 {
				what = fmt.Sprintf("%q", path[depth-1])
			}
			return nil, 0, fmt.Errorf("line %d: %s must hold an object", lineAt(data, node.StartOffset), what)
		}
		o := &object{open: node.StartOffset, close: node.EndOffset - 1}
		for i, m := range tree.Members {
			comma := m.Value.EndOffset + len(m.Value.AfterExtra)
			if i == len(tree.Members)-1 && m.Value.AfterExtra == nil {
				comma = -1
			}
			name := rawjson.Unquote(data[m.Name.StartOffset:m.Name.EndOffset])
			o.members = append(o.members, member{name, m.Name.StartOffset, m.Value.StartOffset, m.Value.EndOffset, comma})
		}
		if depth == len(path) || o.index(path[depth]) < 0 {
			return o, depth, nil
		}
		node = tree.Members[o.index(path[depth])].Value
	}
}

// find returns the object that holds the member at path and its index there,
// which is -1 if there is no such member.
func find(data []byte, path []string) (*object, int, error) {
	last := len(path) - 1
	o, depth, err := locate(data, path[:last])
	if o == nil || depth < last {
		return nil, -1, err
	}
	return o, o.index(path[last]), nil
}

func (o *object) index(name string) int {
	for i, m := range slices.Backward(o.members) {
		if m.name == name {
			return i
		}
	}
	return -1
}

// trailingComma reports whether the last member has a comma after it.
func (o *object) trailingComma() bool {
	return len(o.members) > 0 && o.members[len(o.members)-1].comma >= 0
}

// gapStart returns where the comments and white space before member i begin.
func (o *object) gapStart(i int) int {
	if i == 0 {
		return o.open + 1
	}
	return o.members[i-1].end
}

// tailStart returns where the white space before the closing brace begins.
func (o *object) tailStart(data []byte) int { return len(bytes.TrimRight(data[:o.close], whitespace)) }

func splice(data []byte, start, end int, text string) []byte {
	return slices.Concat(data[:start], []byte(text), data[end:])
}

// checked parses the result of an edit, so that a fault here harms no file.
func checked(data []byte) ([]byte, error) {
	if _, err := parse(data); err != nil {
		return nil, fmt.Errorf("the edit would break the file: %w", err)
	}
	return data, nil
}
