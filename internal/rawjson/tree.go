package rawjson

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Node is a JSON value parsed all the way down, in its own order and spelling.
type Node struct {
	Name string // the member's name, inside an object
	Raw  string // the value as written; of a container, at least its first byte
	Kids []Node // members or items
}

// ParseTree parses one JSON value. It refuses an object that repeats a name or
// has one that is not Unicode, since no other notation could carry those.
func ParseTree(text string) (Node, error) {
	if !Valid([]byte(text)) {
		return Node{}, errors.New("not valid JSON")
	}
	b := treeBuilder{text: text}
	root := b.value()
	return root, b.err
}

// treeBuilder walks text that is known to be valid.
type treeBuilder struct {
	text string
	at   int
	open []Node // the children of the containers being read
	slab []Node // room for finished children, to spare the allocator
	err  error
}

func (b *treeBuilder) skipFiller() byte {
	for {
		if c := b.text[b.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
		b.at++
	}
}

func (b *treeBuilder) value() Node {
	first := b.skipFiller()
	start := b.at
	b.at++
	var kids []Node
	switch first {
	case '{', '[':
		kids = b.children(first == '{')
	case '"':
		for ; b.text[b.at] != '"'; b.at++ {
			if b.text[b.at] == '\\' {
				b.at++
			}
		}
		b.at++
	default:
		for b.at < len(b.text) && b.text[b.at] > ' ' && b.text[b.at] != ',' && b.text[b.at] != ']' && b.text[b.at] != '}' {
			b.at++
		}
	}
	return Node{Raw: b.text[start:b.at], Kids: kids}
}

func (b *treeBuilder) children(named bool) []Node {
	base := len(b.open)
	for c := b.skipFiller(); c != '}' && c != ']'; c = b.skipFiller() {
		kid := b.value()
		if named {
			name, exact := kid.ExactText()
			if !exact {
				b.err = errors.New("a name is not valid Unicode")
			}
			kid = b.value()
			kid.Name = name
		}
		b.open = append(b.open, kid)
	}
	b.at++
	count := len(b.open) - base
	if count > len(b.slab) {
		b.slab = make([]Node, max(count, min(len(b.text)/32, 2048)))
	}
	kids := b.slab[:count:count]
	b.slab = b.slab[count:]
	copy(kids, b.open[base:])
	b.open = b.open[:base]
	if named && repeatsName(kids) {
		b.err = errors.New("an object repeats a name")
	}
	return kids
}

func repeatsName(members []Node) bool {
	if len(members) > 32 {
		seen := make(map[string]struct{}, len(members))
		for i := range members {
			seen[members[i].Name] = struct{}{}
		}
		return len(seen) < len(members)
	}
	for i := range members {
		for j := range i {
			if members[i].Name == members[j].Name {
				return true
			}
		}
	}
	return false
}

// String returns a node that holds text.
func String(name, text string) Node { return Node{Name: name, Raw: string(Quote(text))} }

// Kind returns the kind of the value, as Value.Kind does.
func (n *Node) Kind() jsontext.Kind {
	if c := n.Raw[0]; c != '-' && (c < '0' || c > '9') {
		return jsontext.Kind(c)
	}
	return '0'
}

// IsScalar reports whether the value is neither an object nor an array.
func (n *Node) IsScalar() bool { return n.Raw[0] != '{' && n.Raw[0] != '[' }

// Text returns the text of a string, and any other value as written.
func (n *Node) Text() string {
	text, _ := n.ExactText()
	return text
}

// ExactText is Text, and reports whether it is free of replaced lone surrogates.
func (n *Node) ExactText() (string, bool) {
	if n.Raw[0] != '"' {
		return n.Raw, true
	}
	if strings.IndexByte(n.Raw, '\\') < 0 {
		return n.Raw[1 : len(n.Raw)-1], true
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(n.Raw)), n.Raw)
	return string(text), err == nil
}

// Member returns the named member, or nil. It looks first at position guess,
// which makes walking objects of one shape linear.
func (n *Node) Member(name string, guess int) *Node {
	if n.Raw[0] != '{' {
		return nil
	}
	if guess < len(n.Kids) && n.Kids[guess].Name == name {
		return &n.Kids[guess]
	}
	for i := range n.Kids {
		if n.Kids[i].Name == name {
			return &n.Kids[i]
		}
	}
	return nil
}

// AppendJSON appends the value without white space or needless escapes.
func (n *Node) AppendJSON(dst []byte) []byte {
	if n.IsScalar() {
		if strings.Contains(n.Raw, `\u`) || strings.Contains(n.Raw, `\/`) {
			if text, exact := n.ExactText(); exact {
				dst, _ = jsontext.AppendQuote(dst, text)
				return dst
			}
		}
		return append(dst, n.Raw...)
	}
	dst = append(dst, n.Raw[0])
	for i := range n.Kids {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.Raw[0] == '{' {
			dst, _ = jsontext.AppendQuote(dst, n.Kids[i].Name)
			dst = append(dst, ':')
		}
		dst = n.Kids[i].AppendJSON(dst)
	}
	if n.Raw[0] == '{' {
		return append(dst, '}')
	}
	return append(dst, ']')
}
