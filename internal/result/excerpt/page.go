package excerpt

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/tokens"
)

const (
	bytesPerToken = 4
	// cursorMark joins a stored handle to a position inside one long row or line.
	// The tool has no other input for it, and no stored handle holds this letter.
	cursorMark = "x"
	// mostOffsets is how many matches a note locates.
	mostOffsets = 20
)

// StoredHandle returns the store's handle for one that a caller gave, which may
// be that of a later page.
func StoredHandle(handle string) string {
	stored, _ := splitHandle(handle)
	return stored
}

func splitHandle(handle string) (stored string, cursor int) {
	handle = strings.ToLower(strings.TrimSpace(handle))
	stored, position, _ := strings.Cut(handle, cursorMark)
	if cursor, err := strconv.ParseUint(position, 10, 31); err == nil {
		return stored, int(cursor)
	}
	return handle, 0
}

// Page returns the answer of the retrieve tool: a text block with as much of
// the selected part as fits the budget, then, where there is more to say, one
// that gives the arguments for the next page. Pages of the empty query join to
// the original text. Rows of a list that was asked for come as a JSON array on
// each page, unless one row alone is too long: then its pieces join to one.
//
// handle is as the caller gave it, and result is what StoredHandle(handle) names.
func Page(ctx context.Context, result rawjson.Object, handle string, q Query, budgetTokens int) (rawjson.Object, error) {
	src := read(result)
	sel, err := src.choose(ctx, q)
	if err != nil {
		return nil, err
	}
	p := pager{selection: sel, q: q, most: budgetTokens*bytesPerToken - 2}
	p.stored, p.cursor = splitHandle(handle)
	if q.IsWhole() && p.cursor == 0 {
		p.remarks = src.beyondText()
	}
	if q.IsWhole() && (sel.list || sel.object != nil) {
		// JSON is paged by bytes, since rows would not join to its exact text.
		if p.cursor == 0 && len(src.text) > p.most {
			p.remarks = append(p.remarks, "jq or grep gets just the part you need")
		}
		p.list, p.units, p.total = false, []string{src.text}, 1
	} else if p.window, err = sel.window(ctx, q, p.most); err != nil {
		return nil, err
	}
	if p.cursor > 0 && (p.total == 0 || p.cursor >= len(p.join(p.units[:1]))) {
		return nil, hint.Errorf("the handle %s goes on with another query", handle).Hintf("for a new one, use handle=%s", p.stored)
	}
	return p.fit(budgetTokens)
}

type pager struct {
	selection
	window
	q       Query
	stored  string
	cursor  int      // how much of the first unit earlier pages gave
	most    int      // bytes in a page
	remarks []string // said only where there is room
}

// fit shrinks a page until it is within the budget.
func (p *pager) fit(budget int) (rawjson.Object, error) {
	for room := p.most; room >= 8; {
		data, note := p.cut(room)
		if size := len(data) + len(note); size > p.most {
			room = min(room, len(data)) - (size - p.most)
			continue
		}
		// A token is at least a byte, so most answers never load the tokenizer. The
		// estimate alone would not do: rare scripts cost several times what it says.
		if len(data)+len(note) >= budget {
			noteCost := tokens.Count(note) + 1
			if cost := tokens.Count(data); cost+noteCost > budget {
				room = min(room-1, len(data)*(budget-noteCost)/max(cost, 1)*97/100)
				continue
			}
		}
		var blocks []rawjson.Value
		for _, text := range []string{data, note} {
			if text != "" { // some hosts refuse an empty block
				blocks = append(blocks, wire.TextBlock(text))
			}
		}
		return rawjson.Object{{Name: "content", Value: rawjson.Array(blocks...)}}, nil
	}
	return nil, hint.Errorf("a budget of %d tokens has no room for a page", budget).Hintf("raise it with: pith config set budget 2000")
}

// cut returns the data that fits in room bytes, and the note that goes with it.
func (p *pager) cut(room int) (data, note string) {
	if p.total == 0 {
		return p.join(nil), p.note("no "+p.noun, 0, "")
	}
	count, size := 0, len(p.join(nil))
	for _, unit := range p.units {
		if p.list && count > 0 {
			size++
		}
		if size += len(unit); size > room {
			break
		}
		count++
	}
	if count > 0 && p.cursor == 0 {
		where := ""
		if count < p.total {
			where = fmt.Sprintf("%s %d-%d of %d", p.noun, p.q.Offset+1, p.q.Offset+count, p.total)
		}
		return p.join(p.units[:count]), p.note(where, count, p.next(p.q.Offset+count, 0))
	}

	unit := p.join(p.units[:1])
	start, end := runeStart(unit, p.cursor), runeStart(unit, p.cursor+room)
	if line := strings.LastIndexByte(unit[start:end], '\n'); end < len(unit) && line > room*3/4 {
		end = start + line + 1
	}
	where := fmt.Sprintf("bytes %d-%d of %d", start+1, end, len(unit))
	if p.total > 1 {
		where += fmt.Sprintf(" in number %d of %d %s", p.q.Offset+1, p.total, p.noun)
	}
	if end < len(unit) {
		return unit[start:end], p.note(where, 1, p.next(p.q.Offset, end))
	}
	return unit[start:], p.note(where, 1, p.next(p.q.Offset+1, 0))
}

// next returns the call for the page that starts at a unit and a byte of it, or
// "" at the end.
func (p *pager) next(offset, cursor int) string {
	if offset >= p.total {
		return ""
	}
	call := p.q.Tool
	if call == "" {
		call = "pith_retrieve"
	}
	if call += " handle=" + p.stored; cursor > 0 {
		call += cursorMark + strconv.Itoa(cursor)
	}
	if offset > 0 {
		call += " offset=" + strconv.Itoa(offset)
	}
	if p.q.Limit > 0 {
		call += " limit=" + strconv.Itoa(p.q.Limit)
	}
	var filters string
	for _, input := range [][2]string{{"jq", p.q.JQ}, {"grep", p.q.Grep}} {
		if input[1] != "" {
			filters += " " + input[0] + "=" + string(rawjson.Quote(input[1]))
		}
	}
	if len(filters) > p.most/16 {
		filters = " with the same jq and grep"
	}
	return call + filters
}

// note says where a page of count units stands, and how to go on.
func (p *pager) note(where string, count int, next string) string {
	var parts []string
	if where != "" {
		parts = append(parts, where)
	}
	remarks := p.remarks
	if p.q.Grep != "" && count > 0 && count <= mostOffsets && p.offsets[0] >= 0 {
		remarks = []string{"without grep, at offset " + strings.Trim(fmt.Sprint(p.offsets[:count]), "[]")}
	}
	room := p.most / 6
	for _, remark := range remarks {
		if room -= len(remark); room >= 0 {
			parts = append(parts, remark)
		}
	}
	switch {
	case next != "":
		parts = append(parts, "next: "+next)
	case len(parts) == 0:
		return ""
	case where != "" && count > 0:
		parts[0] += ", the end"
	}
	return "[" + strings.Join(parts, "; ") + "]"
}

// beyondText says how to reach what a result holds besides its text.
func (s source) beyondText() (remarks []string) {
	if structured := s.result.Get("structuredContent"); s.result.Has("structuredContent") && !s.says(structured) {
		// SDKs wrap a value that is no object, as {"result": …}.
		if wrapper := rawjson.AsObject(structured); len(wrapper) != 1 || !s.says(wrapper[0].Value) {
			remarks = append(remarks, `for the structured content use jq="$structured"`)
		}
	}
	if len(s.others) > 0 {
		remarks = append(remarks, `for the blocks that are not text use jq="$result.content"`)
	}
	return remarks
}

// says reports whether the text is value, however it is laid out.
func (s source) says(value rawjson.Value) bool {
	return value.Kind() == '"' && rawjson.Unquote(value) == s.text || string(compact(value)) == string(compact(rawjson.Value(s.text)))
}
