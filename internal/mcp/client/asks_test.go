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

// cancelled makes a call, and cancels it a while before it returns.
func (p playedServer) cancelled(t *testing.T, caller wire.Caller) {
	ctx, cancel := context.WithCancel(p.ctx)
	go func() { _, _ = p.do(ctx, wire.Call{Method: wire.CallTool, Caller: caller}) }()
	p.expect(t, wire.CallTool)
	cancel()
	p.expect(t, wire.Cancelled)
	time.Sleep(5 * time.Second)
}

func (p playedServer) answer(call *wire.Message, result string) {
	p.say(`"id":` + string(call.ID) + `,"result":` + result)
	synctest.Wait()
}

func TestACancelledCallsQuestionGoesToNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada, bob := newUser("ada"), newUser("bob")
		server := play(t, true, ada)
		server.cancelled(t, ada)
		server.call(bob)
		call := server.expect(t, wire.CallTool)
		server.say(`"id":1,"method":"elicitation/create"`)
		server.expect(t, errUnclaimed.Error())
		server.answer(call, `{"isError":true}`)

		// The next try waits until it could only be bob's.
		server.call(bob)
		server.expect(t, wire.CallTool)
		server.say(`"id":2,"method":"elicitation/create"`)
		server.expect(t, "bob")
	})
}

func TestOneUsersCancelledCallHoldsUpNoQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := play(t, true, newUser("first shell"))
		server.client.options.OneUser = true
		server.cancelled(t, newUser("first shell"))
		server.call(newUser("second shell"))
		server.expect(t, wire.CallTool)
		server.say(`"id":1,"method":"elicitation/create"`)
		server.expect(t, "second shell")
	})
}

func TestAQuestionAfterItsAnswerGoesToNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada := newUser("ada")
		server := play(t, true, ada)
		server.call(ada)
		server.answer(server.expect(t, wire.CallTool), `{}`)
		server.call(newUser("bob"))
		call := server.expect(t, wire.CallTool)
		server.say(`"id":1,"method":"elicitation/create"`)
		time.Sleep(time.Second)
		server.answer(call, `{}`)
		server.expect(t, errUnclaimed.Error())
	})
}

// reader is a client with a session, who keeps the log lines that reach them.
type reader struct {
	user
	leave func()
	heard chan *wire.Message
}

func newReader(level string) reader {
	gone := make(chan struct{})
	return reader{user{host: &wire.Host{Version: wire.Legacy, LogLevel: level, Gone: gone}}, func() { close(gone) }, make(chan *wire.Message, 8)}
}

func (r reader) Notify(m *wire.Message) { r.heard <- m }

func TestALogLineThatCouldBeAnothersGoesToNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const line = `"method":"notifications/message","params":{"level":"info"}`
		ada, bob, eve := newReader(""), newReader("info"), newReader("")
		server := play(t, true, ada)
		hears := func(r reader) bool {
			server.call(r)
			synctest.Wait()
			if len(server.got) == 0 {
				server.say(line) // the last words about the call before
			}
			call := server.expect(t, wire.CallTool)
			early := len(r.heard)
			server.say(line)
			server.answer(call, `{}`)
			if early > 0 {
				t.Error("a line about another's call was passed on")
			}
			return len(r.heard) > 0
		}
		if !hears(ada) {
			t.Error("the only client heard nothing")
		}
		if time.Sleep(time.Hour); hears(bob) {
			t.Error("bob heard a line that could be about ada's call")
		}
		if ada.leave(); hears(eve) {
			t.Error("eve heard a line that could be about bob's call")
		}
		if eve.leave(); !hears(bob) {
			t.Error("bob heard nothing, though he asked for logs and all others have left")
		}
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
