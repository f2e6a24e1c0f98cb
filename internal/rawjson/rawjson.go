// Package rawjson reads and edits JSON without re-encoding it, so that number
// spelling, key order, escapes and unknown fields survive.
//
// Everything parsed here points into the bytes it was parsed from.
package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is the exact text of one JSON value. It is nil where there is none.
type Value = jsontext.Value

// Lenient accepts what real peers send: repeated names and lone surrogates.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Scanner walks one JSON text, checking it as it goes.
type Scanner struct {
	data    []byte
	source  bytes.Buffer
	decoder jsontext.Decoder
}

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// Scan calls read, which must consume the one value that data holds.
func Scan(data []byte, read func(*Scanner) error) error {
	s := scanners.Get().(*Scanner)
	// The decoder reads a bytes.Buffer in place, without a copy.
	s.data, s.source = data, *bytes.NewBuffer(data)
	s.decoder.Reset(&s.source, Lenient)
	err := read(s)
	if err == nil && len(bytes.TrimLeft(data[s.Offset():], " \t\r\n")) > 0 {
		err = errors.New("unexpected text after the JSON value")
	}
	s.data, s.source = nil, bytes.Buffer{}
	s.decoder.Reset(&s.source)
	scanners.Put(s)
	return err
}

// Peek returns the kind of the next value.
func (s *Scanner) Peek() jsontext.Kind { return s.decoder.PeekKind() }

// Offset returns the position just after what was last consumed.
func (s *Scanner) Offset() int { return int(s.decoder.InputOffset()) }

// Value consumes the next value.
func (s *Scanner) Value() (Value, error) {
	value, err := s.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := s.Offset()
	return s.data[end-len(value) : end : end], nil
}

// Members consumes an object and returns its text. It calls visit with each
// quoted name; visit must consume the member's value.
func (s *Scanner) Members(visit func(key Value) error) (Value, error) {
	return s.container('{', '}', func() error {
		key, err := s.Value()
		if err != nil {
			return err
		}
		return visit(key)
	})
}

// Items consumes an array and returns its text. visit must consume one item.
func (s *Scanner) Items(visit func() error) (Value, error) {
	return s.container('[', ']', visit)
}

func (s *Scanner) container(opening, closing jsontext.Kind, visit func() error) (Value, error) {
	token, err := s.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if token.Kind() != opening {
		return nil, fmt.Errorf("found %s where %s belongs", KindName(token.Kind()), KindName(opening))
	}
	start := s.Offset() - 1
	for s.Peek() != closing {
		if err := visit(); err != nil {
			return nil, err
		}
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return nil, err
	}
	end := s.Offset()
	return s.data[start:end:end], nil
}

// KindName names a kind for an error message.
func KindName(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "nothing"
}

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return Value(data).IsValid(Lenient) }

// ParseArray splits a JSON array into its items.
func ParseArray(data []byte) ([]Value, error) {
	var items []Value
	err := Scan(data, func(s *Scanner) error {
		_, err := s.Items(func() error {
			item, err := s.Value()
			items = append(items, item)
			return err
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

// Array joins items into a JSON array.
func Array(items ...Value) Value {
	out := Value{'['}
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// Quote returns text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote(text string) Value {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+2), text)
	return quoted
}

// Unquote returns the text of a JSON string, or "" for any other value.
func Unquote(value Value) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	return string(text)
}

// Marshal encodes one of pith's own types, which cannot fail to encode.
func Marshal[T any](value T) Value {
	encoded, err := json.Marshal(value, Lenient, json.Deterministic(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(err)
	}
	return encoded
}

// Minify returns a copy of value without white space.
func Minify(value Value) Value {
	out := value.Clone()
	_ = out.Compact() // invalid text is left as it is
	return out
}

// Indent returns a copy of value indented by two spaces.
func Indent(value Value) Value {
	out := value.Clone()
	_ = out.Indent(jsontext.WithIndent("  ")) // invalid text is left as it is
	return out
}
