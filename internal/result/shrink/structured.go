package shrink

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// repeats reports whether structured says nothing that the text blocks do not.
func repeats(structured *rawjson.Node, blocks []block) bool {
	var listed []rawjson.Node
	for _, b := range blocks {
		if b.json != nil {
			listed = append(listed, *b.json)
		}
		if b.json != nil && equal(b.json, structured) {
			return true
		}
	}
	// SDKs wrap a value that is no object: {"result": …} or {"content": …}.
	if structured.Kind() != '{' || len(structured.Kids) != 1 {
		return false
	}
	inner := &structured.Kids[0]
	switch {
	case inner.Kind() == '"':
		return inner.Text() == strings.Join(texts(blocks), "\n")
	case len(listed) == 1 && equal(inner, &listed[0]):
		return true
	}
	return len(listed) > 0 && equal(inner, &rawjson.Node{Raw: "[", Kids: listed})
}

// equal compares values, whatever their key order and string escapes.
func equal(a, b *rawjson.Node) bool {
	if a.Kind() != b.Kind() || len(a.Kids) != len(b.Kids) {
		return false
	}
	if a.IsScalar() {
		return a.Raw == b.Raw || a.Kind() == '"' && string(a.AppendJSON(nil)) == string(b.AppendJSON(nil))
	}
	var moved map[string]*rawjson.Node // keeps a wide object in another order linear
	for i := range a.Kids {
		other := &b.Kids[i]
		if moved == nil && a.Kind() == '{' && other.Name != a.Kids[i].Name {
			moved = make(map[string]*rawjson.Node, len(b.Kids)-i)
			for j := i; j < len(b.Kids); j++ {
				moved[b.Kids[j].Name] = &b.Kids[j]
			}
		}
		if moved != nil {
			other = moved[a.Kids[i].Name]
			delete(moved, a.Kids[i].Name) // a repeated name matches once
		}
		if other == nil || !equal(&a.Kids[i], other) {
			return false
		}
	}
	return true
}
