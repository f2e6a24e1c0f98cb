package shrink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/tokens"
)

// A result is worth replacing when it costs several times the line that would stand for it.
const (
	minRepeatBytes  = 2000
	minRepeatTokens = 300
)

// Repeatable reports whether Repeat may stand for result: it is large, all
// text, and no error.
func Repeatable(result rawjson.Object) bool {
	content := result.Get("content")
	if len(content) < minRepeatBytes || result.IsTrue("isError") {
		return false
	}
	items := result.Array("content")
	return items != nil && tokens.Estimate(content) >= minRepeatTokens &&
		!slices.ContainsFunc(items, func(item rawjson.Value) bool { return rawjson.AsObject(item).Text("type") != "text" })
}

// Repeat returns the line that stands for a result identical to a recent one,
// whose original is stored under opts.Handle.
func Repeat(result rawjson.Object, opts Options) rawjson.Object {
	text := strings.Join(texts(readBlocks(result)), "\n")
	preview := fit.Clip(strings.Join(strings.Fields(fit.Clip(text, 1000)), " "), 120)
	line := fmt.Sprintf("[pith: the tool ran, and its result is identical to a recent one, which begins: %s | Full text: %s_retrieve handle=%s ]", preview, opts.program(), opts.Handle())
	return withContent(result.Without("structuredContent"), textBlock(line))
}
