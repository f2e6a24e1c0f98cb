package shrink

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
)

// repeats reports whether structured says nothing that the text blocks do not.
func repeats(structured *rawjson.Node, blocks []block) bool {
	var listed []rawjson.Node
	var written []string
	for _, b := range blocks {
		if b.isText {
			if written = append(written, b.text); b.JSON != nil {
				listed = append(listed, *b.JSON)
			}
		}
	}
	if slices.ContainsFunc(listed, func(n rawjson.Node) bool { return equal(&n, structured) }) {
		return true
	}
	// SDKs wrap a value that is no object: {"result": …} or {"content": …}.
	if structured.Kind() != '{' || len(structured.Kids) != 1 {
		return false
	}
	inner := &structured.Kids[0]
	if inner.Kind() == '"' {
		return inner.Text() == strings.Join(written, "\n")
	}
	return len(listed) == 1 && equal(inner, &listed[0]) || len(listed) > 0 && equal(inner, &rawjson.Node{Raw: "[", Kids: listed})
}

// equal compares values, whatever their key order and string escapes.
func equal(a, b *rawjson.Node) bool {
	if a.Kind() != b.Kind() || len(a.Kids) != len(b.Kids) {
		return false
	}
	x, y := rawjson.Value(a.AppendJSON(nil)), rawjson.Value(b.AppendJSON(nil))
	sorted := func(v *rawjson.Value) bool {
		return v.Format(rawjson.Lenient, jsontext.PreserveRawStrings(true), jsontext.ReorderRawObjects(true)) == nil
	}
	return bytes.Equal(x, y) || len(x) == len(y) && sorted(&x) && sorted(&y) && bytes.Equal(x, y)
}
