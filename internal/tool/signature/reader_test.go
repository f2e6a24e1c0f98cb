package signature

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/tool/schema"
)

// reader turns a signature back into a schema, to prove that nothing was lost.
// It panics on text that is not in the notation.
type reader struct {
	rest    string
	comment *string           // takes the next comment: the declaration whose first line this is
	owner   string            // that declaration's name
	latest  map[string]string // comments by name
}

func readSignature(name, text string) (inputSchema rawjson.Value, description string) {
	r := reader{rest: strings.TrimPrefix(text, name), latest: map[string]string{}}
	root := r.declaration("", func() rawjson.Object {
		r.expect("(")
		return r.attributes(r.intersection(r.members(")")))
	})
	var definitions rawjson.Object
	for r.accept("type ") {
		label := r.name()
		r.expect(" = ")
		definitions = definitions.With(label[strings.LastIndex(label, "/")+1:], r.declaration(label, r.expression).JSON())
	}
	if definitions != nil {
		root = root.With("$defs", definitions.JSON())
	}
	return root.JSON(), r.rest
}

func (r *reader) accept(token string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, token)
	return found
}

func (r *reader) expect(token string) {
	if !r.accept(token) {
		panic(fmt.Sprintf("want %q at %.60q", token, r.rest))
	}
}

func (r *reader) until(end string) (text string) {
	text, r.rest, _ = strings.Cut(r.rest, end)
	return text
}

func (r *reader) value() rawjson.Value {
	value, err := jsontext.NewDecoder(strings.NewReader(r.rest), rawjson.Lenient).ReadValue()
	if err != nil {
		panic(fmt.Sprintf("want JSON at %.60q", r.rest))
	}
	r.rest = r.rest[len(value):]
	return value
}

func (r *reader) name() string {
	if strings.HasPrefix(r.rest, `"`) {
		return rawjson.Unquote(r.value())
	}
	start := r.rest
	r.rest = strings.TrimLeftFunc(r.rest, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("_$-.", c) })
	if len(start) == len(r.rest) {
		panic(fmt.Sprintf("want a name at %.60q", r.rest))
	}
	return start[:len(start)-len(r.rest)]
}

// lineEnd reads a line break, with the comment before it and the margin after it.
func (r *reader) lineEnd() {
	if r.accept(" // ") {
		*r.comment = r.until("\n")
		for strings.HasPrefix(strings.TrimLeft(r.rest, " "), "// ") {
			r.until("// ")
			*r.comment += "\n" + r.until("\n")
		}
		if *r.comment == repeatedComment {
			*r.comment = r.latest[r.owner]
		}
		r.latest[r.owner] = *r.comment
	} else if !r.accept("\n") {
		return
	}
	r.rest = strings.TrimLeft(r.rest, " ")
}

func (r *reader) declaration(name string, read func() rawjson.Object) rawjson.Object {
	var comment string
	outer, outerName := r.comment, r.owner
	r.comment, r.owner = &comment, name
	node := read()
	r.lineEnd()
	if r.comment, r.owner = outer, outerName; comment != "" {
		node = node.With("description", rawjson.Quote(comment))
	}
	return node
}

func keyword(name string, value rawjson.Value) rawjson.Object {
	return rawjson.Object{{Name: name, Value: value}}
}

func (r *reader) expression() rawjson.Object {
	return r.attributes(r.intersection(r.series("anyOf", "|", r.operand())))
}

func (r *reader) intersection(first rawjson.Object) rawjson.Object {
	return r.series("allOf", " & ", first)
}

func (r *reader) series(name, operator string, first rawjson.Object) rawjson.Object {
	parts := []rawjson.Value{first.JSON()}
	for r.accept(operator) {
		parts = append(parts, r.operand().JSON())
	}
	if len(parts) == 1 {
		return first
	}
	return keyword(name, rawjson.Array(parts...))
}

func (r *reader) operand() rawjson.Object {
	node := r.primary()
	for r.accept("[]") {
		node = keyword("type", rawjson.Quote("array")).With("items", node.JSON())
	}
	return node
}

func (r *reader) primary() rawjson.Object {
	switch {
	case r.accept("("):
		defer r.expect(")")
		return r.expression()
	case r.accept("{"):
		return r.members("}")
	case r.accept("enum("):
		return keyword("enum", rawjson.Marshal(strings.Fields(r.until(")"))))
	case r.accept("oneOf("):
		var branches []rawjson.Value
		for more := true; more; more = r.accept(", ") {
			branches = append(branches, r.expression().JSON())
		}
		r.expect(")")
		return keyword("oneOf", rawjson.Array(branches...))
	case strings.ContainsAny(r.rest[:1], `"-0123456789`):
		return keyword("const", r.value())
	}
	switch name := r.name(); {
	case name == "any":
		return nil
	case name == "never":
		return keyword("not", rawjson.Value("{}"))
	case name == "true" || name == "false":
		return keyword("const", rawjson.Value(name))
	case schema.Named(name) != 0:
		return keyword("type", rawjson.Quote(name))
	default:
		return keyword("$ref", rawjson.Quote("#/$defs/"+name))
	}
}

func (r *reader) members(closing string) rawjson.Object {
	node := keyword("type", rawjson.Quote("object"))
	var properties rawjson.Object
	var required []rawjson.Value
	for r.lineEnd(); !r.accept(closing); r.accept(", ") {
		var others rawjson.Value
		switch {
		case r.accept("nothing else"):
			others = rawjson.Value("false")
		case r.accept("..."):
			others = rawjson.Value("true")
		case r.accept("[key matching "):
			pattern := r.name()
			r.expect("]:")
			node = node.With("patternProperties", node.Object("patternProperties").With(pattern, r.expression().JSON()).JSON())
			r.lineEnd()
			continue
		case r.accept("[key]:"):
			others = r.expression().JSON()
		default:
			name := r.name()
			if !r.accept("?") {
				required = append(required, rawjson.Quote(name))
			}
			r.expect(":")
			properties = properties.With(name, r.declaration(name, r.expression).JSON())
			continue
		}
		node = node.With("additionalProperties", others)
		r.lineEnd()
	}
	return node.With("properties", properties.JSON()).With("required", rawjson.Array(required...))
}

func (r *reader) attributes(node rawjson.Object) rawjson.Object {
	for strings.HasPrefix(r.rest, " ") && !strings.HasPrefix(r.rest, " // ") {
		var name string
		for _, sign := range [][2]string{{" >=", "minimum"}, {" <=", "maximum"}, {" >", "exclusiveMinimum"}, {" <", "exclusiveMaximum"}, {" = ", "default"}} {
			if name == "" && r.accept(sign[0]) {
				name = sign[1]
			}
		}
		var value rawjson.Value
		switch {
		case name != "":
			value = r.value()
		case r.accept(" /* "):
			name, value = "description", rawjson.Quote(r.until(" */"))
		default:
			r.expect(" ")
			name = r.name()
			r.expect("=")
			value = r.value()
		}
		if name == "required" && value.Kind() == '[' {
			more, _ := rawjson.ParseArray(value)
			value = rawjson.Array(append(node.Array(name), more...)...)
		} else if node.Get(name) != nil && name != "properties" {
			node = keyword("allOf", rawjson.Array(node.JSON()))
		}
		node = node.With(name, value)
	}
	return node
}
