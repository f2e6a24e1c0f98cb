package server

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
)

// listen serves a modern host's subscription until it is cancelled.
func (r *request) listen(ctx context.Context, capabilities rawjson.Object) (*wire.Message, error) {
	var wanted wire.Filter
	if err := json.Unmarshal(r.message.Body.Get("notifications"), &wanted); err != nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "notifications must be an object that says what to listen to")
	}
	id, possible := r.message.ID, wire.FilterFor(capabilities)
	tagged := func(method string, body wire.Body) *wire.Message {
		return &wire.Message{Method: method, Body: body.WithMeta(wire.MetaSubscription, id)}
	}
	// Nothing may go out before the acknowledgement, nor be lost while it is prepared.
	var mu sync.Mutex
	var early []*wire.Message
	acknowledged := false
	l := &listener{filter: wire.Filter{Tools: wanted.Tools && possible.Tools, Prompts: wanted.Prompts && possible.Prompts, Resources: wanted.Resources && possible.Resources}}
	granted := l.filter
	l.send = func(m *wire.Message) {
		mu.Lock()
		defer mu.Unlock()
		if m = tagged(m.Method, m.Body); acknowledged {
			r.send(m)
		} else if len(early) < maxHeld {
			early = append(early, m)
		}
	}
	r.conn.server.addListener(l)
	defer r.conn.server.removeListener(l)
	for _, uri := range wanted.URIs {
		if !l.follow(uri, true) {
			continue
		}
		if response, err := r.conn.handler.Handle(ctx, uriCall(wire.Subscribe, uri, r)); err != nil || response.Error != nil {
			l.follow(uri, false)
		}
	}
	granted.URIs = l.following()

	mu.Lock()
	r.send(tagged(wire.Acknowledged, wire.BodyOf(rawjson.Object{{Name: "notifications", Value: rawjson.Marshal(granted)}})))
	for _, m := range early {
		r.send(m)
	}
	acknowledged = true
	mu.Unlock()

	select {
	case <-ctx.Done():
		r.conn.unsubscribeAll(l, r)
	case <-r.conn.closing.Done():
	}
	return tagged("", wire.BodyOf(nil)), nil
}
