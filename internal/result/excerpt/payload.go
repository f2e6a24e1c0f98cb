package excerpt

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// Payload returns the text that a program should take a result for. That is its
// text, unless that is a mere caption to the one embedded file or to structured
// content. plain is false where a caption stands beside something that has no one text.
func Payload(result rawjson.Object) (text string, plain bool) {
	const longestCaption = 300
	src := read(result)
	if len(src.text) > longestCaption || strings.Contains(strings.TrimSpace(src.text), "\n") || rawjson.Valid([]byte(src.text)) {
		return src.text, true
	}
	if src.others == 0 {
		if extra := src.structured(); len(extra) > len(src.text) && !strings.Contains(string(extra), strings.Trim(string(rawjson.Quote(src.text)), `"`)) {
			return string(extra), true
		}
		return src.text, true
	}
	blocks := result.Array("content")
	other := blocks[slices.IndexFunc(blocks, func(block rawjson.Value) bool { return rawjson.AsObject(block).Text("type") != "text" })]
	if file := rawjson.AsObject(other).Object("resource"); src.others == 1 && file.Has("text") {
		return file.Text("text"), true
	}
	return src.text, false
}
