package frontend

import (
	"context"
	"errors"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/shrink"
)

func replyOf(body wire.Body) gateway.Reply { return gateway.Reply{Message: wire.Result(body)} }

// asResult shows a model pith's notes, and its failures, which the model can act on.
func asResult(reply gateway.Reply, err error) (gateway.Reply, error) {
	if fault, ok := errors.AsType[*wire.Error](err); ok && fault.Code == wire.CodeHeaderMismatch {
		return reply, err
	} else if err != nil {
		return replyOf(wire.FailedResult(err)), nil
	}
	if len(reply.Notes) > 0 && reply.HasResult() {
		reply.Body, reply.Notes = reply.Body.WithText("["+strings.Join(reply.Notes, "; ")+"]"), nil
	}
	return reply, nil
}

// toHost answers a tools/call over MCP. What a server wrote passes as it came.
func toHost(ctx context.Context, g *gateway.Gateway, frontend Frontend, call wire.Call) (*wire.Message, error) {
	reply, err := frontend.Call(ctx, call)
	if err == nil && (reply.Filtered || reply.Outcome != shrink.Unchanged) && !g.AgentOf(call.Caller).Scripts {
		reply.Body = readable(reply.Body)
	}
	return reply.Message, err
}

// isBare reports whether text is JSON other than an object. Gemini CLI takes such
// a first block for structured content, and then refuses the result.
func isBare(text string) bool {
	value := rawjson.Value(text)
	return value.Kind() != '{' && rawjson.Valid(value)
}

// readable puts a line after bare JSON.
func readable(body wire.Body) wire.Body {
	blocks := body.Array("content")
	if len(blocks) == 0 {
		return body.WithText("[no output]")
	}
	first := rawjson.AsObject(blocks[0])
	text := first.Text("text")
	if body.Has("structuredContent") || !isBare(text) {
		return body
	}
	closing := "[end]"
	if last := len(blocks) - 1; last > 0 {
		if note := rawjson.AsObject(blocks[last]).Text("text"); strings.HasPrefix(note, "[") && !rawjson.Valid([]byte(note)) {
			closing, blocks = note, blocks[:last]
		}
	}
	blocks[0] = first.With("text", rawjson.Quote(text+"\n"+closing)).JSON()
	return wire.BodyOf(body.With("content", rawjson.Array(blocks...)))
}
