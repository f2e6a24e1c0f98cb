package excerpt

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/rawjson"
)

const (
	longLine   = 4 << 10  // a longer line gives the text around each match
	around     = 200      // bytes on each side
	largeRow   = 16 << 10 // a larger row inside an object gives its matching fields
	deepestRow = 32       // below this, a part of an object is given whole
)

type pattern struct {
	*regexp.Regexp
	literal string // set where the pattern is plain text, which is far faster to find
	folded  bool
}

// compilePattern is forgiving, since the reader often pastes what it saw: the
// pattern matches as plain text and as a regular expression, and in any letter
// case unless it has a capital.
func compilePattern(expression, text string) pattern {
	expression = strings.ToValidUTF8(expression, "\uFFFD")
	p := pattern{folded: expression == strings.ToLower(expression)}
	flags, quoted := "(?m)", regexp.QuoteMeta(expression)
	if p.folded {
		flags = "(?mi)"
	}
	// As a character class, "[ERROR]" would match nearly every line.
	bracketed := strings.Contains(expression, "[") && strings.Contains(text, expression)
	if _, err := regexp.Compile(expression); err == nil && quoted != expression && !bracketed {
		if p.Regexp, err = regexp.Compile(flags + quoted + "|" + expression); err == nil {
			return p
		}
	}
	p.Regexp, p.literal = regexp.MustCompile(flags+quoted), expression
	return p
}

func (p pattern) matches(text string) bool {
	text = strings.TrimRight(text, "\r\n")
	switch {
	case p.literal == "":
		return p.MatchString(text)
	case p.folded:
		text = strings.ToLower(text)
	}
	return strings.Contains(text, p.literal)
}

// matchesJSON tries a value as it was written, and as a view shows it.
func (p pattern) matchesJSON(value rawjson.Value) bool {
	return p.matches(string(value)) || p.matches(string(compact(value))) || value.Kind() == '"' && p.matches(rawjson.Unquote(value))
}

// matching narrows a selection to what holds the pattern.
func (sel selection) matching(ctx context.Context, p pattern) selection {
	all, rows := sel.each, sel.noun == "rows"
	if sel.object != nil {
		sel.noun, sel.each = "matches", func(visit visit) {
			p.walk(ctx, "", "", sel.object, 0, func(line string) { visit(-1, line) })
		}
		return sel
	}
	sel.noun, sel.each = "matching "+sel.noun, func(visit visit) {
		all(func(offset int, unit string) {
			switch {
			case ctx.Err() != nil:
			case !rows:
				p.inLine(unit, func(found string) { visit(offset, found) })
			case p.matchesJSON(rawjson.Value(unit)):
				visit(offset, unit)
			}
		})
	}
	return sel
}

// inLine gives a matching line whole, or the text around each match in a long one.
func (p pattern) inLine(line string, found func(string)) {
	if !p.matches(line) {
		return
	}
	if len(line) <= longLine {
		found(line)
		return
	}
	line = strings.TrimRight(line, "\r\n")
	for at := 0; at < len(line); {
		match := p.FindStringIndex(line[at:])
		if match == nil {
			return
		}
		start, end := runeStart(line, max(0, at+match[0]-around)), runeStart(line, at+match[1]+around)
		piece := line[start:end]
		if start > 0 {
			piece = "…" + piece
		}
		if end < len(line) {
			piece += "…"
		}
		found(piece + "\n")
		// A match that the piece cut through is found again.
		if at = runeStart(line, at+match[1]+around/2); end == len(line) {
			return
		}
	}
}

// walk searches a JSON object, whose lines mean nothing. It gives "path: value"
// for each matching row of an array and each matching field outside one.
func (p pattern) walk(ctx context.Context, path, name string, value rawjson.Value, depth int, found func(string)) {
	kind, isRow := value.Kind(), strings.HasSuffix(path, "]") && name == ""
	give := func() { found(path + ": " + string(compact(value)) + "\n") }
	switch {
	case ctx.Err() != nil:
	case kind == '"' && len(value) > longLine:
		for line := range strings.Lines(rawjson.Unquote(value)) {
			p.inLine(line, func(text string) { found(path + ": " + strings.TrimRight(text, "\r\n") + "\n") })
		}
	case name != "" && p.matches(name) && len(value) <= largeRow:
		give()
	case kind != '{' && kind != '[' || depth == deepestRow || isRow && len(value) <= largeRow:
		key := string(rawjson.Quote(name))
		if p.matchesJSON(value) || name != "" && (p.matches(key+":"+string(value)) || p.matches(key+": "+string(value))) {
			give()
		}
	default:
		if name != "" && p.matches(name) {
			found(fmt.Sprintf("%s: (%s of %d bytes)\n", path, rawjson.KindName(kind), len(value)))
		}
		for _, member := range rawjson.AsObject(value) {
			p.walk(ctx, memberPath(path, member.Name), member.Name, member.Value, depth+1, found)
		}
		if kind == '[' {
			items, _ := rawjson.ParseArray(value)
			for i, item := range items {
				p.walk(ctx, fmt.Sprintf("%s[%d]", path, i), "", item, depth+1, found)
			}
		}
	}
}

// memberPath extends a path in jq's notation.
func memberPath(path, name string) string {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	if name == "" || name[0] <= '9' || strings.Trim(name, word) != "" {
		name = string(rawjson.Quote(name))
	}
	return path + "." + name
}

// runeStart moves a position back to the start of its character.
func runeStart(text string, at int) int {
	if at >= len(text) {
		return len(text)
	}
	for back := at; back >= max(0, at-utf8.UTFMax+1); back-- {
		if utf8.RuneStart(text[back]) {
			return back
		}
	}
	return at
}
