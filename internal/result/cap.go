package result

import (
	"bytes"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/usage"
)

// Fits reports whether an agent shows all of a result.
func Fits(result rawjson.Object, limit hosts.Cap) bool {
	cost := shrink.Cost(result)
	return shownTokens(result, cost, limit) == cost
}

// callEvent counts a result and its view as far as the agent shows them.
func callEvent(call Call, original rawjson.Object, view View, reader Options) usage.Event {
	event := usage.Event{Server: call.Server, Tool: call.Tool, Agent: reader.Agent, Kind: usage.Call, Handle: view.Handle}
	event.Original = shownTokens(original, view.TokensBefore, reader.Cap)
	if event.Sent = event.Original; view.TokensAfter != view.TokensBefore {
		event.Sent = shownTokens(view.Body.Object, view.TokensAfter, reader.Cap)
	}
	event.Doubtful = reader.Cap.Pointer && event.Original < view.TokensBefore
	return event
}

// shownTokens returns how many of a result's tokens are within an agent's cap.
// It counts bytes for characters, as the strictest agents do.
func shownTokens(result rawjson.Object, cost int, limit hosts.Cap) int {
	shown := cost
	within := func(size, bound int) {
		if bound > 0 && size > bound {
			shown = min(shown, int(int64(cost)*int64(bound)/int64(size)))
		}
	}
	within(cost, limit.Tokens)
	if size := result.Size(); (limit.Characters == 0 || size <= limit.Characters) && (limit.Lines == 0 || size <= limit.Lines) {
		return shown
	}
	size, lines := 0, 1
	for _, block := range result.Array("content") {
		text := rawjson.AsObject(block).Get("text")
		size += len(bytes.Trim(text, `"`)) - bytes.Count(text, []byte(`\`)) + bytes.Count(text, []byte(`\\`))
		lines += bytes.Count(text, []byte(`\n`)) - bytes.Count(text, []byte(`\\n`))
	}
	within(max(size, len(result.Get("structuredContent"))), limit.Characters)
	within(lines, limit.Lines)
	return shown
}
