package shrink

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/shrink/lines"
)

// payloadOf returns the trail from root to the string that makes up most of it, if one does.
func payloadOf(root *rawjson.Node) []*rawjson.Node {
	for trail := []*rawjson.Node{root}; ; {
		n := trail[len(trail)-1]
		if n.Kind() == '"' {
			return trail
		}
		i := slices.IndexFunc(n.Kids, func(kid rawjson.Node) bool { return len(kid.Raw)*4 > len(root.Raw)*3 })
		if i < 0 {
			return nil
		}
		trail = append(trail, &n.Kids[i])
	}
}

// isVerbatim reports whether root is a mere envelope for source, diffs or one prose answer.
func isVerbatim(root *rawjson.Node) bool {
	var held contents
	held.collect(root, 0)
	size := len(root.Raw)
	if held.size*2 <= size {
		return false
	}
	source, prose := held.sourceSize(), 0
	if held.longest != nil && isProse(held.longest.Text()) {
		if prose = len(held.longest.Raw); named(held.longest, "answer", "response", "reply", "completion") {
			return (source+prose)*2 > size
		}
	}
	// Any object may have a long description, so other prose must make up more of it.
	return source*2 > size || (source+prose)*4 > size*3
}

// contents are the long texts of a document that may be what was asked for.
type contents struct {
	texts   []*rawjson.Node
	size    int
	longest *rawjson.Node // outside any list of records
}

func (c *contents) collect(n *rawjson.Node, depth int) {
	const fewRecords, deepest = 3, 32
	switch {
	case len(n.Raw) < longText || depth > deepest:
	case n.Kind() == '"':
		if c.add(n); c.longest == nil || len(n.Raw) > len(c.longest.Raw) {
			c.longest = n
		}
	case n.Kind() == '[' && len(n.Kids) > fewRecords:
		for i := range n.Kids {
			c.collectFile(&n.Kids[i])
		}
	default:
		for i := range n.Kids {
			c.collect(&n.Kids[i], depth+1)
		}
	}
}

// collectFile takes the text of a list's item if that is a file or a change to one.
// An issue or a search result is one among many, whatever it quotes.
func (c *contents) collectFile(item *rawjson.Node) {
	if item.Kind() == '"' && len(item.Raw) >= longText {
		c.add(item)
	}
	for i := range item.Kids {
		if text := &item.Kids[i]; len(text.Raw) >= longText && text.Kind() == '"' && named(text, "content", "contents", "source", "code", "patch", "diff", "text") && isFile(item) {
			c.add(text)
		}
	}
}

const longText = 200 // bytes

func (c *contents) add(text *rawjson.Node) {
	c.texts, c.size = append(c.texts, text), c.size+len(text.Raw)
}

func isFile(record *rawjson.Node) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(record.Kids[:min(len(record.Kids), 40)], func(member rawjson.Node) bool { return named(&member, names...) })
	}
	return has("path", "file", "filename", "name", "uri", "patch", "diff") && !has("title", "subject", "score", "rank", "relevance", "similarity", "distance")
}

// named reports whether a member's name is one of words, or ends in one: new_path, filePath.
func named(member *rawjson.Node, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		start := len(member.Name) - len(word)
		return start >= 0 && strings.EqualFold(member.Name[start:], word) && (start == 0 || member.Name[start-1] < 'a' || member.Name[start] < 'a')
	})
}

// sourceSize estimates how many of the bytes are source or diffs. Recognising a
// text is slow, so it reads those at evenly spaced offsets.
func (c *contents) sourceSize() (size int) {
	const probes = 32
	step, end := c.size/probes+1, 0
	for _, text := range c.texts {
		start := end
		end += len(text.Raw)
		if hits := (end+step/2)/step - (start+step/2)/step; hits > 0 && isSource(text.Text()) {
			size += hits * step
		}
	}
	return size
}

func isSource(text string) bool {
	if isJSON(text) {
		return false
	}
	shape := lines.Read(text).Shape
	return shape == lines.Code || shape == lines.Mixed
}

// isProse reports whether text is words in no shape that is cut. A blob has no
// spaces, and unlike Chinese it is ASCII.
func isProse(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool { return c == ' ' || c > '~' }) && !isJSON(text) && lines.Read(text).Shape == lines.Other
}

func isJSON(text string) bool {
	root, vast := readJSON(text)
	return root != nil || vast
}
