package jsonc

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// ErrExists is the error of Add and Paste for a member that is already there.
var ErrExists = errors.New("the member already exists")

// Delete removes the member at path, if there is one. Comments around it stay.
func Delete(data []byte, path []string) ([]byte, error) {
	for {
		o, i, err := find(data, path)
		if err != nil || i < 0 {
			return data, err
		}
		if data, _, err = Cut(data, path); err != nil {
			return nil, err
		}
		if rest := bytes.TrimLeft(data[o.open+1:], whitespace); rest[0] == '}' {
			data = splice(data, o.open+1, len(data)-len(rest), "")
		}
	}
}

// Clipping is a member that was cut out, and where it stood.
type Clipping struct {
	Text     []byte   `json:"text"`              // the member and the white space that went with it
	After    []string `json:"after,omitempty"`   // the names of the members before it
	Lead     []byte   `json:"lead,omitempty"`    // the comments and white space left before it
	ToComma  []byte   `json:"toComma,omitempty"` // what stood between the comma that went and its value
	Trailing bool     `json:"trailing,omitzero"` // the object had a trailing comma
}

// Cut removes the member at path, if there is one, so that Paste can put it back.
func Cut(data []byte, path []string) ([]byte, Clipping, error) {
	o, i, err := find(data, path)
	if err != nil || i < 0 {
		return data, Clipping{}, err
	}
	m, before := o.members[i], data
	clip := Clipping{Trailing: o.trailingComma()}
	for _, earlier := range o.members[:i] {
		clip.After = append(clip.After, earlier.name)
	}
	// Its own comma goes with it; a last member without one takes the one before.
	owner := m
	if m.comma < 0 && i > 0 {
		owner = o.members[i-1]
		m.start, m.end = m.start-1, m.end-1
	}
	if owner.comma >= 0 {
		clip.ToComma = data[owner.end:owner.comma]
		data = splice(data, owner.comma, owner.comma+1, "")
	}
	start := len(bytes.TrimRight(data[:m.start], blanks))
	end := len(data) - len(bytes.TrimLeft(data[m.end:], blanks))
	switch {
	case data[start-1] != '\n':
		end = m.end
	case data[end] == '\n' || bytes.HasPrefix(data[end:], []byte("\r\n")):
		start = len(bytes.TrimSuffix(data[:start-1], []byte("\r")))
	default:
		start = m.start // what follows on the line takes its place
	}
	clip.Text, clip.Lead = data[start:end], data[o.gapStart(i):start]
	data = splice(data, start, end, "")
	if _, err := checked(o.textIn(data, before)); err != nil {
		return nil, clip, err
	}
	return data, clip, nil
}

// Paste puts a clipping back at path. Straight after Cut it gives the old
// bytes; after other edits it goes as near to its old place as they allow.
func Paste(data []byte, path []string, clip Clipping) ([]byte, error) {
	o, i, err := find(data, path)
	switch {
	case err != nil:
		return nil, err
	case i >= 0:
		return nil, ErrExists
	case o == nil:
		parent := path[:len(path)-1]
		if len(parent) == 0 {
			data = splice(data, len(data), len(data), "\n{}\n")
		} else if data, err = Set(data, parent, rawjson.Value("{}")); err != nil {
			return nil, err
		}
		return Paste(data, path, clip)
	}
	i = 0
	for _, name := range slices.Backward(clip.After) {
		if i = o.index(name) + 1; i > 0 {
			break
		}
	}
	at := o.gapStart(i)
	if bytes.HasPrefix(data[at:o.close], clip.Lead) {
		if pasted, ok := o.insert(data, path[len(path)-1], i, at+len(clip.Lead), clip); ok {
			return pasted, nil
		}
	}
	// Its surroundings were edited, so it goes just after the member before.
	if i > 0 {
		at = max(at, o.members[i-1].comma+1)
	}
	lead := clip.Lead[len(bytes.TrimRight(clip.Lead, whitespace)):]
	if text := clip.Text; len(text) > 0 && !strings.ContainsRune(whitespace, rune(text[0])) {
		clip.Text = slices.Concat(lead, bytes.TrimRight(text, blanks))
	}
	clip.ToComma = nil
	if pasted, ok := o.insert(data, path[len(path)-1], i, at, clip); ok {
		return pasted, nil
	}
	return nil, errors.New("the saved text of the member is damaged")
}

// insert puts the clipping at offset at as member i, and reports whether it
// parses as that.
func (o *object) insert(before []byte, name string, i, at int, clip Clipping) ([]byte, bool) {
	data := splice(before, at, at, string(clip.Text))
	comma := func(valueEnd int) {
		if bytes.HasPrefix(data[valueEnd:], clip.ToComma) {
			valueEnd += len(clip.ToComma)
		}
		data = slices.Insert(data, valueEnd, ',')
	}
	switch n := len(o.members); {
	case i < n || o.trailingComma() || n == 0 && clip.Trailing:
		comma(at + len(bytes.TrimRight(clip.Text, blanks)))
	case n > 0:
		comma(o.members[n-1].end)
	}
	after, index, err := find(o.textIn(data, before), []string{name})
	return data, err == nil && index == i && len(after.members) == len(o.members)+1
}
