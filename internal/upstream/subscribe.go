package upstream

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pith/pith/internal/rawjson"
	"github.com/pith/pith/internal/wire"
)

// watch opens the channel on which the server reports changes, where it is not
// the connection itself.
func (s *session) watch(ctx context.Context) {
	if s.modern() {
		s.listen(ctx)
	} else if web, ok := s.transport.(*streamable); ok {
		web.openStream(ctx)
	}
}

// subscribe counts the hosts that want a resource's updates, and tells the
// server of the first and the last.
func (s *session) subscribe(ctx context.Context, call wire.Call) (*wire.Message, error) {
	uri, step := call.Params.Text("uri"), 1
	if call.Method == wire.Unsubscribe {
		step = -1
	}
	if left := s.count(uri, step); step < 0 && left > 0 {
		return wire.Empty(), nil
	}
	if s.modern() {
		s.listen(ctx)
		return wire.Empty(), nil
	}
	response, err := s.doLegacy(ctx, call)
	if step > 0 && (err != nil || response.Error != nil) {
		s.count(uri, -1)
	}
	return response, err
}

func (s *session) count(uri string, step int) int {
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	if s.slot == nil {
		return 0
	}
	if s.slot.uris[uri] += step; s.slot.uris[uri] <= 0 {
		delete(s.slot.uris, uri)
	}
	return s.slot.uris[uri]
}

func (s *session) subscriptions() []string {
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	if s.slot == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.slot.uris))
}

// resubscribe gives a new session the subscriptions of the one that died.
func (s *session) resubscribe() {
	for _, uri := range s.subscriptions() {
		if s.modern() {
			s.listen(s.ctx)
			return
		}
		if _, err := s.handshake(s.ctx, wire.Subscribe, wire.BodyOf(rawjson.Object{{Name: "uri", Value: rawjson.Quote(uri)}})); err != nil {
			s.warn("could not renew a subscription", err)
		}
	}
}

// listen replaces a modern session's subscription. The new one is open before
// the old one ends, so that no change falls between them.
func (s *session) listen(ctx context.Context) {
	s.listening.Lock()
	defer s.listening.Unlock()
	if s.stopListen != nil {
		defer s.stopListen()
	}
	filter := wire.FilterFor(s.capabilities())
	if filter.URIs = s.subscriptions(); !filter.Tools && !filter.Prompts && !filter.Resources && len(filter.URIs) == 0 {
		return
	}
	select {
	case <-s.acknowledged: // left over from a stream that was reopened
	default:
	}
	params := s.modernParams(wire.BodyOf(rawjson.Object{{Name: "notifications", Value: rawjson.Marshal(filter)}}), wire.Nobody{}.Host())
	life, stop := context.WithCancel(s.ctx)
	s.stopListen = stop
	go func() {
		defer stop()
		s.keepOpen(life, func() (again bool) {
			response, err := s.roundTrip(life, &exchange{Call: wire.Call{Method: wire.Listen, Params: params, Caller: wire.Nobody{}}})
			return err != nil || response.Error == nil
		})
	}()
	select {
	case <-s.acknowledged:
	case <-life.Done():
	case <-ctx.Done():
	case <-time.After(streamWait):
	}
}

// streamWait is how long a start waits for the stream of changes to open.
const streamWait = 500 * time.Millisecond

// keepOpen runs a stream of changes again whenever it ends, ever more slowly
// while it keeps ending at once.
func (s *session) keepOpen(ctx context.Context, stream func() (again bool)) {
	for pause := time.Second; !s.retired.Load(); pause = min(2*pause, time.Minute) {
		began := time.Now()
		if !stream() {
			return
		}
		if time.Since(began) > time.Minute {
			pause = time.Second
		}
		if !wire.Sleep(ctx, pause) {
			return
		}
		s.newEpoch() // a change may have gone unheard
	}
}
