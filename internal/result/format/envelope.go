package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
)

// cutJSON shows an object that one text fills, such as a log, above that text.
func cutJSON(root *node, file FileKind) fit.Cutter {
	if isVerbatim(root) {
		return nil
	}
	trail := payloadOf(root)
	if trail == nil {
		return digest.Cutter(root)
	}
	payload, way := trail[len(trail)-1], digest.Filter(trail)
	inner := Detect(payload.Text(), Origin{File: file})
	cut := inner.Cutter()
	if cut == nil {
		return digest.Cutter(root)
	}
	payload.Raw = `"(shown below)"`
	envelope := digest.Cutter(ParseJSON(string(root.AppendJSON(nil))))
	return func(room fit.Room) fit.View {
		outer := envelope(room.Share(1, 4))
		outer.Text += "\n" + fit.Clip(payload.Name, 60) + ":\n"
		view := cut(room.Minus(outer.Size()))
		view.Text, view.Omitted = outer.Text+view.Text, append(outer.Omitted, view.Omitted...)
		if inner.JSON == nil || way == "" || view.JQ == "" {
			view.JQ = way
		} else {
			view.JQ = way + "|fromjson|" + view.JQ
		}
		return view
	}
}

// payloadOf returns the trail from root to the string that makes up most of it, if one does.
func payloadOf(root *node) []*node {
	for trail := []*node{root}; ; {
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
func isVerbatim(root *node) bool {
	var held contents
	held.collect(root, 0)
	size := len(root.Raw)
	if held.size*2 <= size {
		return false
	}
	source, prose := held.sourceSize(), 0
	// A blob has no spaces, and unlike Chinese it is ASCII.
	if held.longest != nil && strings.ContainsFunc(held.longest.Text(), func(c rune) bool { return c == ' ' || c > '~' }) && is(held.longest.Text(), Prose) {
		if prose = len(held.longest.Raw); named(held.longest, "answer", "response", "reply", "completion") {
			return (source+prose)*2 > size
		}
	}
	// Any object may have a long description, so other prose must make up more of it.
	return source*2 > size || (source+prose)*4 > size*3
}

// contents are the long texts of a document that may be what was asked for.
type contents struct {
	texts   []*node
	size    int
	longest *node // outside any list of records
}

func (c *contents) collect(n *node, depth int) {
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
func (c *contents) collectFile(item *node) {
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

func (c *contents) add(text *node) {
	c.texts, c.size = append(c.texts, text), c.size+len(text.Raw)
}

func isFile(record *node) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(record.Kids[:min(len(record.Kids), 40)], func(member rawjson.Node) bool { return named(&member, names...) })
	}
	return has("path", "file", "filename", "name", "uri", "patch", "diff") && !has("title", "subject", "score", "rank", "relevance", "similarity", "distance")
}

// named reports whether a member's name is one of words, or ends in one: new_path, filePath.
func named(member *node, words ...string) bool {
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
		if hits := (end+step/2)/step - (start+step/2)/step; hits > 0 && is(text.Text(), Source) {
			size += hits * step
		}
	}
	return size
}

func is(text string, trait Traits) bool { return Detect(text, Origin{}).Traits&trait != 0 }
