package format

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
)

// detectLooseJSON detects what servers send in place of JSON: a Python literal,
// a run of values, strings with unescaped quotes, or JSON that breaks off.
func detectLooseJSON(t *text) *Document {
	start, ok := jsonStart(t.whole)
	if !ok || start > 0 && t.File != NotFile {
		return nil
	}
	r := repairer{text: t.whole, at: start}
	rest := r.run()
	if r.values > 1 && !isBlank(strings.TrimPrefix(t.whole[:start], "\uFEFF")) {
		return nil // a log, some of whose lines are JSON
	}
	// What was read must be nearly all, and not merely open with a bracket as a log's lines do.
	if len(rest) > max(brieflyAround, min(len(t.whole)/10, 8000)) || len(r.out) < 200 || bytes.Count(r.out, []byte(`":`)) < 4 {
		return nil
	}
	root := ParseJSON(string(r.out))
	if root == nil {
		return nil
	}
	found := &records{root: root, before: strings.TrimSpace(t.whole[:start]), after: rest, filter: t.ownFilter()}
	if r.broken {
		found.after = "\n[pith: the JSON breaks off here, perhaps inside the last value shown]" + rest
	}
	readable := onItsLine(found.before) + root.Raw + found.after
	found.locate = func(trail []*node) (string, []Table) { return spansIn(readable, trail) }
	d := found.document(t, "the whole of the data, read as JSON and compacted")
	// Retrieval reads a run of JSON values as it stands.
	if d.readable == "" && (r.repaired || found.before != "" || found.after != "") {
		d.readable = readable
	}
	return d
}

// repairer writes strict JSON for the values that it can read.
type repairer struct {
	text     string
	values   int // whole ones, at the top
	at       int
	out      []byte
	open     []byte // the closing brackets that are due
	broken   bool   // the text ends inside a value
	repaired bool   // some value was not JSON
}

// run reads values, and returns what follows the last whole one.
func (r *repairer) run() (rest string) {
	r.out = append(make([]byte, 0, len(r.text)), '[')
	// The last place at which closing the open brackets gives JSON.
	safe, safeAt := 1, r.at
	var safeOpen []byte
	for r.token() {
		if last := r.out[len(r.out)-1]; last == '}' || last == ']' || last == ',' {
			safe, safeAt, safeOpen = len(r.out), r.at, append(safeOpen[:0], r.open...)
		}
		if len(r.open) == 0 {
			r.out, r.values = append(r.out, ','), r.values+1
		}
	}
	slices.Reverse(safeOpen)
	r.out, r.broken = append(bytes.TrimSuffix(r.out[:safe], []byte(",")), safeOpen...), len(safeOpen) > 0
	if r.values > 1 || r.values == 1 && r.broken {
		r.out = append(r.out, ']')
	} else {
		r.out = r.out[1:]
	}
	if rest = r.text[safeAt:]; isBlank(rest) {
		return ""
	}
	return rest
}

func (r *repairer) token() bool {
	const deepest = 100
	r.at = skipSpace(r.text, r.at)
	if r.at == len(r.text) {
		return false
	}
	switch c := r.text[r.at]; {
	case c == '{' || c == '[' || c == '(' && len(r.open) > 0:
		if c == '(' {
			c = '['
		}
		r.out, r.open = append(r.out, c), append(r.open, c+2)
		r.at++
		return len(r.open) <= deepest
	case len(r.open) == 0:
		return false
	case c == '}' || c == ']' || c == ')':
		r.out, r.open = append(bytes.TrimSuffix(r.out, []byte(",")), r.open[len(r.open)-1]), r.open[:len(r.open)-1]
	case c == ',' || c == ':':
		r.out = append(r.out, c)
	case c == '"' || c == '\'':
		return r.quoted(c)
	default:
		return r.literal()
	}
	r.at++
	return true
}

func skipSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' {
		at++
	}
	return at
}

// quoted reads a string up to the first quote that something other than more text follows.
func (r *repairer) quoted(quote byte) bool {
	loose := false
	for end := r.at + 1; end < len(r.text) && r.text[end] != '\n'; end++ {
		if c := r.text[end]; c == '\\' {
			end++
		} else if c == quote && r.endsString(end+1, loose) {
			r.repaired = r.repaired || loose || quote != '"'
			r.out, r.at = rawjson.AppendQuote(r.out, unescape(r.text[r.at+1:end])), end+1
			return true
		} else if c == quote {
			loose = true
		}
	}
	return false
}

func (r *repairer) endsString(after int, loose bool) bool {
	next := skipSpace(r.text, after)
	if next == len(r.text) {
		return true
	}
	isName := r.open[len(r.open)-1] == '}' && r.out[len(r.out)-1] != ':'
	switch c := r.text[next]; {
	case isName:
		return c == ':'
	case c != ',' && c != '}' && c != ']' && c != ')':
		return false
	case !loose:
		return true
	}
	// After a stray quote, a comma or a bracket may be text too.
	following := skipSpace(r.text, next+1)
	return following == len(r.text) || strings.Contains(r.text[after:following], "\n") || following == next+1 && strings.IndexByte(`"',}]`, r.text[following]) >= 0
}

// unescape reads the escapes of JSON, Python and YAML, and keeps any other as written.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	if read, err := jsontext.AppendUnquote(nil, `"`+text+`"`); err == nil {
		return string(read)
	}
	var out strings.Builder
	for text != "" {
		c, _, tail, err := strconv.UnquoteChar(text, 0)
		if len(text) > 1 && text[0] == '\\' && strings.IndexByte(`"'/ `, text[1]) >= 0 {
			c, tail = rune(text[1]), text[2:]
		} else if err != nil {
			c, tail = '\\', text[1:]
		}
		out.WriteRune(c)
		text = tail
	}
	return out.String()
}

// literal reads a number or a constant. A call, such as Decimal('1.5'), stays as a string.
func (r *repairer) literal() bool {
	end, depth := r.at, 0
	for ; end < len(r.text) && r.text[end] != '\n' && (depth > 0 || strings.IndexByte(",:]}) \r", r.text[end]) < 0); end++ {
		switch r.text[end] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	word := r.text[r.at:end]
	isName := strings.HasPrefix(r.text[end:], ":")
	switch r.at, r.repaired = end, r.repaired || !isLiteral(word); {
	case word == "None":
		r.out = append(r.out, "null"...)
	case word == "True" || word == "False":
		r.out = append(r.out, strings.ToLower(word)...)
	case !isName && rawjson.Valid([]byte(word)):
		r.out = append(r.out, word...)
	case isName && isDecimal(word), depth == 0 && strings.HasSuffix(word, ")"), slices.Contains([]string{"nan", "inf", "infinity"}, strings.ToLower(strings.TrimPrefix(word, "-"))):
		r.out = rawjson.AppendQuote(r.out, word)
	default:
		return false
	}
	return true
}
