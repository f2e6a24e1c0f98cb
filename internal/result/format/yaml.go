package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/digest"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/outline"
)

var yamlLine = pattern(`^ *(?:(?:- +)*["']?[\pL\w./:@$-]+["']?:(?: |$)|- |---$)|^ +\pL[\pL\w ]{0,30}:(?: |$)`)

// detectYAML folds by indentation what it cannot read.
func detectYAML(t *text) *Document {
	s := t.sample()
	likely := s.percent(yamlLine().MatchString)
	opens := func(line string) bool {
		return strings.HasSuffix(line, ":") || strings.HasPrefix(strings.TrimLeft(line, " "), "- ")
	}
	if likely < 50 || s.percent(func(line string) bool { return line[0] == ' ' }) < 30 || !slices.ContainsFunc(s, opens) ||
		s.percent(func(line string) bool { return strings.Contains(line, ": ") || strings.HasSuffix(line, ":") }) < 30 || strings.HasPrefix(s[0], "#") {
		return nil
	}
	d := &Document{text: t, records: sync.OnceValue(t.readYAML)}
	hasRows := func() bool {
		r := d.readRecords()
		if r == nil {
			return false
		}
		trail := digest.MainList(r.root)
		return trail != nil && trail[len(trail)-1].Kids[0].Kind() == '{' && len(trail[len(trail)-1].Raw)*2 > len(r.root.Raw)
	}
	// Long texts that run over several lines make YAML look less like itself.
	if (likely < 85 || s.percent(opens) < 5) && !hasRows() {
		return nil
	}
	d.reencode = func(allowed Notations) string {
		if r := d.readRecords(); allowed == AnyNotation && hasRows() && r.dropped == nil {
			return r.reencode(t.whole, "the whole YAML, compacted", allowed)
		}
		return ""
	}
	d.cut = func(room fit.Room) fit.View {
		items := nest(t.lines(), indentOf)
		markFailures(items)
		return outline.Fold(items, room)
	}
	return d
}

// markFailures makes urgent each "name: value" whose short value is a failure.
func markFailures(items []*outline.Item) {
	for _, item := range items {
		_, value, _ := strings.Cut(item.Label, ": ")
		item.Urgent = len(value) <= 24 && fit.Trouble(value) == fit.Failure
		markFailures(item.Kids)
	}
}

func (t *text) readYAML() *records {
	// A cut drops empty fields, which in a long text would take many times its size in memory.
	y := yamlReader{lines: t.lines(), out: make([]byte, 0, len(t.whole)*5/4), lean: len(t.whole) > 1<<20 && t.WillBeCut}
	if !y.read() {
		return nil
	}
	r := &records{root: ParseJSON(string(y.out)), filter: t.ownFilter()}
	if r.root == nil {
		return nil
	}
	if y.inexact {
		r.dropped = []string{"any comments, tags and anchors"}
	}
	if y.emptied {
		r.dropped = append(r.dropped, "empty fields")
	}
	r.locate = func(trail []*node) (string, []Table) {
		y := yamlReader{lines: t.lines(), locating: true}
		y.read()
		// The places are in the order in which the values start.
		at := 0
		for i, parent := range trail[:len(trail)-1] {
			for k := range digest.Position(parent, trail[i+1]) {
				at += countValues(&parent.Kids[k])
			}
			at++
		}
		var rows []lineRange
		for i := range trail[len(trail)-1].Kids {
			rows, at = append(rows, y.places[at]), at+countValues(&trail[len(trail)-1].Kids[i])
		}
		return t.rowsAt(lineRange{}, rows)(trail)
	}
	return r
}

func countValues(n *node) int {
	count := 1
	for i := range n.Kids {
		count += countValues(&n.Kids[i])
	}
	return count
}

// yamlReader turns YAML in block style, as programs write it, into JSON. The
// libraries take ten times as long, and over a hundred times the text in memory.
// Scalars keep their spelling, and aliases stay unexpanded.
type yamlReader struct {
	lines           []string
	at, end, depth  int // the line being read, and the one after the last with a value
	out             []byte
	failed, inexact bool
	lean, emptied   bool // whether to leave out nested fields that are null, and whether it did
	locating        bool
	places          []lineRange // of each value below the root
}

func (y *yamlReader) read() bool {
	documents := 0
	for y.out = append(y.out, '['); y.next() >= 0 || y.at < len(y.lines); {
		if y.failed {
			return false
		} else if y.next() < 0 {
			y.at++
			continue
		} else if documents++; documents > 1 {
			y.out = append(y.out, ',')
		}
		y.child(func() { y.node(y.next(), -1) })
		y.failed = y.failed || y.next() >= 0
	}
	if y.out = append(y.out, ']'); documents == 1 {
		y.out, y.places = y.out[1:len(y.out)-1], y.places[min(1, len(y.places)):]
	}
	return !y.failed
}

// next skips to a line with content and returns its indentation, or -1 at the end of a document.
func (y *yamlReader) next() int {
	for ; y.at < len(y.lines); y.at++ {
		line := y.lines[y.at]
		switch indent := indentOf(line); {
		case line == "---" || line == "...":
			return -1
		case indent < len(line) && line[indent] != '#':
			return indent
		case indent < len(line):
			y.inexact = true
		}
	}
	return -1
}

func (y *yamlReader) child(read func()) {
	slot := len(y.places)
	if y.locating {
		y.places = append(y.places, lineRange{first: y.at})
	}
	if read(); y.locating {
		y.places[slot].end = y.end
	}
}

func isDash(text string) bool { return text == "-" || strings.HasPrefix(text, "- ") }

// node reads the value that starts at a column of the line, inside a collection indented by parent.
func (y *yamlReader) node(column, parent int) {
	const deepest = 100
	rest := y.lines[y.at][column:]
	sequence, opening := isDash(rest), byte('[')
	if _, width := yamlKey(rest); width > 0 && !sequence {
		opening = '{'
	} else if !sequence {
		y.scalar(rest, parent)
		return
	}
	y.out = append(y.out, opening)
	y.depth++
	for y.failed = y.failed || y.depth > deepest; !y.failed; {
		width, start := 1, len(y.out)
		if y.out[start-1] != opening {
			y.out = append(y.out, ',')
		}
		if !sequence {
			var key string
			key, width = yamlKey(y.lines[y.at][column:])
			y.out, y.failed = append(rawjson.AppendQuote(y.out, key), ':'), width == 0
		}
		y.child(func() { y.value(column+width, column, sequence) })
		if y.lean && y.depth > 1 && !sequence && bytes.HasSuffix(y.out, []byte(":null")) {
			y.out, y.emptied = y.out[:start], true
		}
		if y.next() != column || isDash(y.lines[y.at][column:]) != sequence {
			break
		}
	}
	y.depth--
	y.out, y.failed = append(y.out, opening+2), y.failed || y.next() > column
}

// yamlKey returns the key that opens text, and its width with the colon, or 0.
func yamlKey(text string) (key string, width int) {
	from := 0
	if text[0] == '"' || text[0] == '\'' {
		from = strings.IndexByte(text[1:], text[0]) + 2
	} else if strings.IndexByte("[{?&*!|>%\t", text[0]) >= 0 {
		return "", 0
	}
	end := strings.Index(text[from:], ": ")
	if end < 0 && strings.HasSuffix(text[from:], ":") {
		end = len(text) - from - 1
	}
	switch {
	case end < 0 || from > 0 && (end > 0 || from == 1) || from == 0 && strings.Contains(text[:end], " #"):
		return "", 0
	case from > 0 && text[0] == '"':
		return unescape(text[1 : from-1]), from + 1
	case from > 0:
		return text[1 : from-1], from + 1
	}
	return strings.TrimRight(text[:end], " "), end + 1
}

// value reads what follows a dash or a key, on its line or below.
func (y *yamlReader) value(column, parent int, item bool) {
	line := y.lines[y.at]
	rest := strings.TrimLeft(line[column:], " ")
	for rest != "" && (rest[0] == '&' || rest[0] == '!') {
		_, rest, _ = strings.Cut(rest, " ")
		y.inexact = true
	}
	switch {
	case rest != "" && rest[0] != '#' && item:
		y.node(len(line)-len(rest), parent)
	case rest != "" && rest[0] != '#':
		y.scalar(rest, parent)
	default:
		y.at++
		y.end, y.inexact = y.at, y.inexact || rest != ""
		if indent := y.next(); indent > parent || indent == parent && !item && isDash(y.lines[y.at][indent:]) {
			y.node(indent, parent)
		} else {
			y.out = append(y.out, "null"...)
		}
	}
}

// scalar reads a value that starts with text and runs on over the lines indented by more than parent.
func (y *yamlReader) scalar(text string, parent int) {
	start, opening := y.at+1, text[0]
	plain := strings.IndexByte(`|>"'`, opening) < 0
	y.end = start
	for i := start; i < len(y.lines) && parent >= 0; i++ {
		if indent := indentOf(y.lines[i]); indent < len(y.lines[i]) && (indent <= parent || plain && y.lines[i][indent] == '#') {
			break
		} else if indent < len(y.lines[i]) {
			y.end = i + 1
		}
	}
	more := y.lines[start:y.end]
	if y.at = y.end; opening == '|' || opening == '>' {
		y.out = rawjson.AppendQuote(y.out, y.blockScalar(text, more))
		return
	}
	text = foldLines(text, more, opening == '"')
	if comment := strings.LastIndex(text, " #"); comment >= 0 && (plain || text[len(text)-1] != opening) {
		if y.inexact = true; plain {
			comment = strings.Index(text, " #")
		}
		text = strings.TrimRight(text[:comment], " ")
	}
	switch {
	case !plain && (len(text) < 2 || text[len(text)-1] != opening):
		y.failed = true
	case opening == '"':
		y.out = rawjson.AppendQuote(y.out, unescape(text[1:len(text)-1]))
	case opening == '\'':
		y.out = rawjson.AppendQuote(y.out, strings.ReplaceAll(text[1:len(text)-1], "''", "'"))
	case opening == '[' || opening == '{':
		y.flow(text)
	default:
		y.failed = y.failed || strings.Contains(text, ": ") || strings.HasSuffix(text, ":")
		y.inexact = y.inexact || opening == '*'
		y.plain(text)
	}
}

func (y *yamlReader) plain(text string) {
	switch {
	case text == "~":
		y.out = append(y.out, "null"...)
	case isLiteral(text), strings.ContainsAny(text, "eE") && (text[0] == '-' || text[0]-'0' < 10) && rawjson.Valid([]byte(text)):
		y.out = append(y.out, text...)
	default:
		y.out = rawjson.AppendQuote(y.out, text)
	}
}

// flow reads JSON or a list of plain scalars. Anything else stays as it is written.
func (y *yamlReader) flow(text string) {
	start := len(y.out)
	if rawjson.Valid([]byte(text)) {
		y.out = append(y.out, text...)
	} else if inner, closed := strings.CutSuffix(text[1:], "]"); closed && text[0] == '[' && !strings.ContainsAny(inner, `[]{}"':*&!`) && !strings.HasSuffix(strings.TrimSpace(inner), ",") {
		for item := range strings.SplitSeq(inner, ",") {
			y.out = append(y.out, ',')
			y.plain(cmp.Or(strings.TrimSpace(item), "~"))
		}
		y.out[start] = '['
		y.out = append(y.out, ']')
	} else {
		y.out, y.inexact = rawjson.AppendQuote(y.out, text), true
	}
	if !y.locating {
		return
	}
	if value := ParseJSON(string(y.out[start:])); value != nil {
		y.places = append(y.places, slices.Repeat([]lineRange{{y.end - 1, y.end}}, countValues(value)-1)...)
	}
}

// foldLines joins a scalar's lines with a space, or with a newline for each blank line between them.
func foldLines(first string, more []string, escapes bool) string {
	if first = strings.TrimRight(first, " "); len(more) == 0 {
		return first
	}
	out := []byte(first)
	for _, line := range more {
		switch line = strings.Trim(line, " "); {
		case line == "":
			out = append(out, '\n')
		case escapes && (len(out)-len(bytes.TrimRight(out, `\`)))%2 == 1:
			out = out[:len(out)-1]
		case len(out) > 0 && out[len(out)-1] != '\n':
			out = append(out, ' ')
		}
		out = append(out, line...)
	}
	return string(out)
}

// blockScalar reads the lines below a | or a >.
func (y *yamlReader) blockScalar(header string, lines []string) string {
	first := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	if first < 0 {
		return ""
	}
	indent, folds := indentOf(lines[first]), header[0] == '>'
	stripped := make([]string, len(lines))
	for i, line := range lines {
		stripped[i] = line[min(indent, indentOf(line)):]
		y.inexact = y.inexact || !isBlank(line) && (indentOf(line) < indent || folds && indentOf(line) > indent)
	}
	text := strings.Join(stripped, "\n")
	if folds {
		text = foldLines("", stripped, false)
	}
	if y.inexact = y.inexact || strings.TrimRight(header[1:], "-") != ""; strings.Contains(header, "-") {
		return text
	}
	return text + "\n"
}
