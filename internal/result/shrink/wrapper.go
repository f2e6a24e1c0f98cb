package shrink

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/result/toon"
)

// Toonify turns each text block that holds a JSON object or array into TOON,
// and reports whether it changed any. With onlyWhereSmaller it does so only
// where TOON takes fewer tokens than minified JSON. Errors stay as they are.
func Toonify(result rawjson.Object, onlyWhereSmaller bool) (rawjson.Object, bool) {
	blocks, ok := readContent(result)
	if !ok {
		return result, false
	}
	view, changed := slices.Clone(blocks), false
	for i, b := range blocks {
		if b.json == nil || !b.exact {
			continue
		}
		// An empty object is an empty document, which hosts take for no answer.
		text, err := toon.Options{}.Encode(b.json)
		if err == nil && text != "" && (!onlyWhereSmaller || surelyFewer(tokens.EstimateString(text), tokens.Estimate(b.json.AppendJSON(nil)))) {
			view[i].setText(text)
			changed = true
		}
	}
	if !changed {
		return result, false
	}
	if structured := parseJSON(string(result.Get("structuredContent"))); structured != nil && repeats(structured, blocks) {
		result = result.Without("structuredContent")
	}
	return withContent(result, view...), true
}

// Quiet abridges a result for a caller who only wants to know that the call
// worked, as mcp-compressor's quiet does. Errors stay as they are.
func Quiet(result rawjson.Object) rawjson.Object {
	const kept = 500 // characters at each end
	if result.IsTrue("isError") {
		return result
	}
	blocks := readBlocks(result)
	if len(blocks) != 1 || !blocks[0].isText {
		return withContent(result.Without("structuredContent"), textBlock("The tool ran successfully; quiet left out its output."))
	}
	text := blocks[0].text
	count := utf8.RuneCountInString(text)
	if count < 2*kept {
		return result
	}
	head, tail := 0, len(text)
	for range kept {
		_, first := utf8.DecodeRuneInString(text[head:])
		_, last := utf8.DecodeLastRuneInString(text[:tail])
		head, tail = head+first, tail-last
	}
	blocks[0].setText(fmt.Sprintf("%s\n... (%d characters truncated by quiet) ...\n%s", text[:head], count-2*kept, text[tail:]))
	return withContent(result.Without("structuredContent"), blocks...)
}
