package tomledit

import (
	"bytes"
	"errors"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

var errExists = errors.New("the table already exists")

// Addition is what Retract needs to reverse an Add.
type Addition struct {
	LineEnd string   `json:"lineEnd,omitempty"` // given to a last line that had none
	Inline  *rewrite `json:"inline,omitempty"`
}

// Add puts a table, given as a JSON object, at the end of the file.
func Add(data []byte, path []string, table rawjson.Value) ([]byte, Addition, error) {
	var added Addition
	d, err := parse(data)
	if err != nil {
		return nil, added, err
	}
	if old, _ := split(d.values, path); old != nil {
		return nil, added, errExists
	}
	if parent := d.inlineParent(path); parent != nil {
		name := path[len(path)-1]
		data, added.Inline = d.rewriteInline(parent, name, renderPairs(rawjson.Object{{Name: name, Value: table}})...)
	} else {
		eol := d.lineEnd()
		text := "[" + renderKey(path) + "]" + eol
		for _, pair := range renderPairs(rawjson.AsObject(table)) {
			text += pair + eol
		}
		if !d.endsLine(len(data)) {
			added.LineEnd = eol
		}
		if len(data) > d.gapStart(0) {
			text = added.LineEnd + eol + text
		}
		data = splice(data, len(data), len(data), text)
	}
	if !d.becomes(data, path, table) {
		return nil, added, errLayout
	}
	return data, added, nil
}

// Retract removes the table at path. Straight after Add it gives the old bytes.
func Retract(data []byte, path []string, added Addition) ([]byte, error) {
	d, err := parse(data)
	if err != nil {
		return nil, err
	}
	if old, ok := d.revert(path, added.Inline); ok && d.becomes(old, path, nil) {
		return old, nil
	}
	rest, _, err := Cut(data, path)
	if bytes.HasPrefix(data, rest) { // it was still last
		rest = bytes.TrimSuffix(rest, []byte(added.LineEnd))
	}
	return rest, err
}

func renderKey(key []string) string {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part
		if part == "" || strings.Trim(part, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			parts[i] = renderString(part)
		}
	}
	return strings.Join(parts, ".")
}

// renderString writes a basic string, which is JSON's but for the delete character.
func renderString(text string) string {
	return strings.ReplaceAll(string(rawjson.Quote(text)), "\x7f", `\u007f`)
}

func renderPairs(table rawjson.Object) (pairs []string) {
	for _, m := range table {
		pairs = append(pairs, renderKey([]string{m.Name})+" = "+renderValue(m.Value))
	}
	return pairs
}

func renderValue(value rawjson.Value) string {
	switch value.Kind() {
	case '"':
		return renderString(rawjson.Unquote(value))
	case '{':
		return braces(renderPairs(rawjson.AsObject(value)))
	case '[':
		items, _ := rawjson.ParseArray(value)
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = renderValue(item)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	}
	return string(value)
}
