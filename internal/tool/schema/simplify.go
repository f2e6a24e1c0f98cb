package schema

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/rawjson"
)

const (
	simpleDepth       = 4   // levels of objects spelled out
	descriptionLength = 120 // characters
	choicesLength     = 400 // bytes of an enum worth keeping
	defaultLength     = 40  // bytes of a default worth keeping
	sizeAllowance     = 512 // bytes by which stating every type may grow a small schema
)

// Simplify returns a small schema that accepts every argument the original
// does, in the subset that all hosts take: an object at the root, no references,
// properties on every object, items on every array, and a type wherever the
// original limits it. Valid x-mcp-header annotations stay.
func Simplify(inputSchema rawjson.Value) rawjson.Value {
	root := build(inputSchema, true)
	root.allowed, root.variants, root.choices, root.fallback = Object, nil, nil, nil
	headers, _ := root.Headers()
	// Writing references out can multiply the size; if so, stop at a lesser depth.
	for depth := simpleDepth; ; depth-- {
		w := simplifier{depth: depth, room: len(inputSchema) + sizeAllowance}
		if simple := w.write(root, 0, headers); w.room > 0 || depth == 1 {
			return simple
		}
	}
}

type simplifier struct {
	depth int
	room  int       // bytes left before the result is too large
	open  []*Schema // being written, to notice recursion
}

// write returns the simple form of s. The headers' paths are relative to it.
func (w *simplifier) write(s *Schema, level int, headers []Header) rawjson.Value {
	recursive := slices.ContainsFunc(w.open, s.sameAs) || len(w.open) > 3*simpleDepth
	inside := level == 0 || headers != nil || level < w.depth && w.room > 0 && !recursive
	w.open = append(w.open, s)
	room := w.room

	var out rawjson.Object
	if s.allowed != Any && s.allowed != 0 {
		out = out.With("type", typeKeyword(s.allowed))
	}
	if s.variants != nil && inside && headers == nil {
		var branches []rawjson.Value
		for _, variant := range s.variants {
			branches = append(branches, w.write(variant, level, nil))
		}
		out = w.contents(out, &Schema{allowed: s.allowed, stated: s.stated}, level, false, nil).With("anyOf", rawjson.Array(branches...))
	} else {
		out = w.contents(out, s, level, inside, headers)
	}
	if choices := rawjson.Minify(rawjson.Array(s.choices...)); s.choices != nil && len(choices) <= choicesLength {
		out = out.With("enum", choices)
	}
	if hasValue(s.fallback) && len(s.fallback) <= defaultLength && s.allowed.Has(TypeOf(s.fallback)) {
		out = out.With("default", rawjson.Minify(s.fallback))
	}
	// Only the parameters themselves keep a description.
	if text := shorten(FirstSentence(s.description)); text != "" && len(w.open) == 2 {
		out = out.With("description", rawjson.Quote(text))
	}
	for _, header := range headers {
		if len(header.Path) == 0 {
			out = out.With(headerKeyword, rawjson.Quote(header.Name))
		}
	}
	w.open, w.room = w.open[:len(w.open)-1], room-out.Size()
	return out.JSON()
}

// contents adds what an object or array holds; in full only if inside is set.
func (w *simplifier) contents(out rawjson.Object, s *Schema, level int, inside bool, headers []Header) rawjson.Object {
	types := s.allowed
	if types == Any {
		types = s.stated
	}
	if types.Has(Array) {
		items := rawjson.Value("{}")
		if inside || len(w.open) <= 3*simpleDepth && !s.Item(0).allowed.Has(Array) {
			items = w.write(s.Item(0), level, nil)
		}
		out = out.With("items", items)
	}
	if !types.Has(Object) {
		return out
	}
	var properties rawjson.Object
	var required []rawjson.Value
	if inside {
		for _, name := range s.names {
			properties = append(properties, rawjson.Member{Name: name, Value: w.write(s.properties[name], level+1, below(headers, name))})
		}
		for _, name := range s.required {
			if s.properties[name] != nil {
				required = append(required, rawjson.Quote(name))
			}
		}
	}
	out = out.With("properties", properties.JSON())
	if required != nil {
		out = out.With("required", rawjson.Array(required...))
	}
	// Some hosts close every object that does not say that it is open.
	if !inside || s.Open() {
		out = out.With("additionalProperties", rawjson.Value("true"))
	}
	return out
}

// sameAs reports whether two views have the same members, as a reference and its target do.
func (s *Schema) sameAs(other *Schema) bool {
	return s == other || s.variants == nil && other.variants == nil && s.names != nil &&
		slices.Equal(s.names, other.names) && s.properties[s.names[0]] == other.properties[s.names[0]]
}

func below(headers []Header, name string) []Header {
	var inner []Header
	for _, header := range headers {
		if len(header.Path) > 0 && header.Path[0] == name {
			inner = append(inner, Header{Name: header.Name, Path: header.Path[1:]})
		}
	}
	return inner
}

func typeKeyword(types Types) rawjson.Value {
	names := types.Names()
	if len(names) == 1 {
		return rawjson.Quote(names[0])
	}
	return rawjson.Marshal(names)
}

func shorten(text string) string {
	runes := []rune(text)
	if len(runes) <= descriptionLength {
		return text
	}
	text = string(runes[:descriptionLength-1])
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space]
	}
	return text + "…"
}

// FirstSentence returns a description's first line up to its first real
// sentence end, without the final full stop.
func FirstSentence(description string) string {
	line := strings.TrimSpace(description)
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = strings.TrimSpace(line[:end])
	}
	enclosedUntil := 0
	for i, r := range line {
		if i < enclosedUntil {
			continue
		}
		switch after := i + utf8.RuneLen(r); r {
		case '(':
			enclosedUntil = closing(line, after, ')')
		case '`':
			enclosedUntil = closing(line, after, '`')
		case '。':
			return line[:i]
		case '！', '？':
			return line[:after]
		case '!', '?':
			if i > 0 && line[i-1] != ' ' && opensSentence(line[after:]) {
				return line[:after]
			}
		case '.':
			if isFullStop(line[:i], line[after:]) {
				return strings.TrimSpace(line[:i])
			}
		}
	}
	return line
}

// closing returns the position after the next mark, if that is near. A mark far
// away is more likely to belong to something else.
func closing(line string, from int, mark byte) int {
	const reach = 200
	return from + 1 + strings.IndexByte(line[from:min(len(line), from+reach)], mark)
}

func isFullStop(before, after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	if after != "" && !unicode.IsSpace(next) || before == "" || strings.HasSuffix(before, ".") {
		return false // inside v1.2 or a file name, or an ellipsis
	}
	if after == "" {
		return true
	}
	word := before[strings.LastIndexAny(before, " \t([\"'")+1:]
	switch strings.ToLower(word) {
	case "e.g", "i.e", "eg", "ie", "vs", "cf", "viz", "approx", "incl", "excl", "esp", "resp", "mr", "mrs", "dr", "a.k.a", "u.s", "u.k":
		return false
	case "etc", "inc", "ltd", "co", "al", "no", "max", "min", "ex", "fig", "a.m", "p.m":
		return opensSentence(after)
	}
	return word != before || strings.Trim(word, "0123456789") != "" // not the "1." of a list
}

func opensSentence(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " "))
	return strings.HasPrefix(text, " ") && unicode.IsLetter(first) && !unicode.IsLower(first)
}
