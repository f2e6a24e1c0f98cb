package upstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pith/pith/internal/wire"
)

// On stdio, a legacy server's request does not say which call it belongs to.
// This file works that out, and refuses where a guess could reach the wrong host.
const (
	// turnLimit is how long a call that may be asked waits for another to end.
	turnLimit = time.Second
	// afterlife is how long a server may still ask about an abandoned call.
	afterlife = time.Second
	// askLimit is how long a request waits until its call is known.
	askLimit = time.Minute
	// sameMoment is how close two calls are when they count as sent together.
	sameMoment = 250 * time.Millisecond
	recheck    = 10 * time.Millisecond
)

var errUnclaimed = errors.New("pith cannot tell which client's call this request belongs to; try the call again")

// serve answers a server's request with the host's response.
func (s *session) serve(request *wire.Message, from *exchange) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	s.asks.Add(request.ID, cancel)
	var suspects []*exchange
	if from == nil {
		suspects = s.suspects()
	}
	go func() {
		defer cancel(nil)
		response, err := s.ask(ctx, request, from, suspects)
		s.asks.Remove(request.ID)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			response = wire.Failure(err)
		}
		response.ID = request.ID
		s.tell(response)
	}()
}

func (s *session) ask(ctx context.Context, request *wire.Message, from *exchange, suspects []*exchange) (*wire.Message, error) {
	switch owner := s.owner(); {
	case request.Method == wire.Ping:
		return wire.Empty(), nil
	case from != nil:
		return from.Caller.Ask(ctx, request)
	case s.client.options.Shared:
		return s.askShared(ctx, request, suspects)
	case !owner.Host().Modern() || !owner.Host().Capabilities.Has(wire.CapabilityFor(request.Method)):
		return owner.Ask(ctx, request)
	}
	// A modern host is asked only in the result of a call, so a request made
	// between calls, such as for roots at start-up, rides on the next one.
	for deadline := time.Now().Add(askLimit); time.Now().Before(deadline); suspects = s.suspects() {
		if x := likeliest(suspects); x != nil {
			if response, err := x.ask(ctx, request); !errors.Is(err, wire.ErrCallOver) {
				return response, err
			}
		}
		if !wire.Sleep(ctx, recheck) {
			break
		}
	}
	return nil, errors.New("this client can be asked only during a call")
}

// askShared waits until every call that could have asked is of one host. A
// call that has been answered was not waiting on this request.
func (s *session) askShared(ctx context.Context, request *wire.Message, suspects []*exchange) (*wire.Message, error) {
	for deadline := time.Now().Add(askLimit); time.Now().Before(deadline); {
		suspects = slices.DeleteFunc(suspects, func(x *exchange) bool { return x.answered.Load() })
		if len(suspects) == 0 {
			break
		}
		if !slices.ContainsFunc(suspects, func(x *exchange) bool { return !x.Caller.Host().Unattended }) || oneHost(suspects) {
			return likeliest(suspects).ask(ctx, request)
		}
		if !wire.Sleep(ctx, recheck) {
			break
		}
	}
	return nil, errUnclaimed
}

func (x *exchange) ask(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	x.asking.Add(1)
	defer func() {
		x.active.Store(time.Now().UnixNano())
		x.asking.Add(-1)
	}()
	return x.Caller.Ask(ctx, request)
}

// suspects returns the calls that a server's message could be about.
func (s *session) suspects() []*exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(append(s.pending.Waiting(), s.abandoned...), func(x *exchange) bool { return !wire.TakesInput(x.Method) })
}

func oneHost(calls []*exchange) bool {
	return !slices.ContainsFunc(calls, func(x *exchange) bool { return x.Caller.Host() != calls[0].Caller.Host() })
}

// likeliest picks among one host's calls. Servers ask soon after a call or an
// answer reaches them, and in the order they came.
func likeliest(calls []*exchange) *exchange {
	if idle := slices.DeleteFunc(slices.Clone(calls), func(x *exchange) bool { return x.asking.Load() > 0 }); len(idle) > 0 {
		calls = idle
	}
	slices.SortFunc(calls, func(a, b *exchange) int { return cmp.Compare(a.active.Load(), b.active.Load()) })
	for _, x := range calls {
		if calls[len(calls)-1].active.Load()-x.active.Load() <= int64(sameMoment) {
			return x
		}
	}
	return nil
}

// addressee returns who may hear a notification such as a log line, or nil.
func (s *session) addressee(from *exchange) wire.Caller {
	if from != nil {
		return from.Caller
	}
	if owner := s.owner(); !s.client.options.Shared && !owner.Host().Modern() {
		return owner
	}
	suspects := s.suspects()
	if !s.client.options.Shared {
		suspects = slices.DeleteFunc(suspects, func(x *exchange) bool { return x.Caller.Host().LogLevel == "" })
	} else if !oneHost(suspects) {
		return nil
	}
	if x := likeliest(suspects); x != nil {
		return x.Caller
	}
	return nil
}

// takeTurn keeps short calls of hosts that can be asked apart, so that most
// requests have one suspect. A long call delays the others by turnLimit at most.
func (s *session) takeTurn(ctx context.Context, call wire.Call) (release func()) {
	host := call.Caller.Host()
	if !s.client.options.Shared || s.transport.scoped() || !wire.TakesInput(call.Method) || host.Unattended ||
		!host.Capabilities.Has("elicitation") && !host.Capabilities.Has("sampling") {
		return func() {}
	}
	if others := s.suspects(); len(others) > 0 && oneHost(others) && others[0].Caller.Host() == host {
		return func() {}
	}
	wire.Yield(ctx)
	select {
	case s.turn <- struct{}{}:
	case <-time.After(turnLimit):
		return func() {}
	case <-ctx.Done():
		return func() {}
	}
	return func() {
		if ctx.Err() != nil {
			time.AfterFunc(afterlife+recheck, func() { <-s.turn })
		} else {
			<-s.turn
		}
	}
}

// remember keeps an abandoned call among the suspects of a shared session, or
// its last question would go to whoever calls next.
func (s *session) remember(x *exchange) {
	if !s.client.options.Shared {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = append(s.abandoned, x)
	time.AfterFunc(afterlife, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.abandoned = slices.DeleteFunc(s.abandoned, func(other *exchange) bool { return other == x })
	})
}
