package client

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
)

// These tests play a legacy server by hand, on a clock that skips the long waits.
type playedServer struct {
	*session
	got chan *wire.Message
}

func (p playedServer) request(m *wire.Message, _ *exchange) error { p.got <- m; return nil }

func (p playedServer) tell(_ context.Context, m *wire.Message) error { p.got <- m; return nil }
func (playedServer) scoped() bool                                    { return false }
func (playedServer) close()                                          {}

func (p playedServer) say(text string) { p.receive([]byte(`{"jsonrpc":"2.0",`+text+`}`), nil) }

func play(t *testing.T, shared bool, first wire.Caller) playedServer {
	p := playedServer{New(Launch{}, Options{Shared: shared}).newSession(first), make(chan *wire.Message, 8)}
	p.transport = p
	p.info.Store(&Info{Version: wire.Legacy})
	t.Cleanup(func() { p.end(nil) })
	return p
}

func (p playedServer) call(caller wire.Caller) {
	go func() { _, _ = p.do(p.ctx, wire.Call{Method: wire.CallTool, Caller: caller}) }()
}

// user answers with their name, or never if they have none.
type user struct {
	wire.Nobody
	host *wire.Host
	name string
}

func newUser(name string) user {
	return user{name: name, host: &wire.Host{Version: wire.Modern, Capabilities: rawjson.AsObject([]byte(`{"elicitation":{},"roots":{}}`))}}
}

func (u user) Host() *wire.Host { return u.host }

func (u user) Ask(ctx context.Context, _ *wire.Message) (*wire.Message, error) {
	if u.name == "" {
		<-ctx.Done()
		return nil, context.Cause(ctx)
	}
	return wire.Result(wire.TextResult(u.name)), nil
}

func (p playedServer) expect(t *testing.T, part string) *wire.Message {
	t.Helper()
	m := <-p.got
	if text := string(m.JSON()); !strings.Contains(text, part) {
		t.Fatalf("the server got %s, want %s", text, part)
	}
	return m
}

func TestAnAbsentUserGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		absent := newUser("")
		server := play(t, true, absent)
		server.call(absent)
		first := server.expect(t, wire.CallTool)
		server.say(`"id":1,"method":"elicitation/create"`)
		if time.Sleep(10 * time.Minute); len(server.got) > 0 {
			t.Fatal("the question was withdrawn while nobody else waited")
		}
		server.call(newUser("bob"))
		server.expect(t, errOverdue.Error())
		server.say(`"id":` + string(first.ID) + `,"result":{}`)
		server.expect(t, wire.CallTool)
		server.say(`"id":2,"method":"elicitation/create"`)
		server.expect(t, "bob")
	})
}

func TestACancelledCallsQuestionGoesToNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada := newUser("ada")
		server := play(t, true, ada)
		ctx, cancel := context.WithCancel(server.ctx)
		go func() { _, _ = server.do(ctx, wire.Call{Method: wire.CallTool, Caller: ada}) }()
		server.expect(t, wire.CallTool)
		cancel()
		server.expect(t, wire.Cancelled)
		time.Sleep(5 * time.Second)
		server.call(newUser("bob"))
		server.expect(t, wire.CallTool)
		server.say(`"id":1,"method":"elicitation/create"`)
		server.expect(t, "bob")
		time.Sleep(5 * time.Second)
		server.say(`"id":2,"method":"elicitation/create"`)
		server.expect(t, errUnclaimed.Error())
	})
}

func TestRootsComeBeforeAModernHostsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada := newUser("ada")
		server := play(t, false, ada)
		server.say(`"id":1,"method":"roots/list"`)
		server.say(`"method":"notifications/cancelled","params":{"requestId":1}`) // its own timeout
		server.call(ada)
		server.expect(t, wire.RootsChanged)
		server.say(`"id":2,"method":"roots/list"`)
		server.expect(t, "ada")
		server.expect(t, wire.CallTool)
	})
}
