package eras

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/peer"
)

func rawHost(t *testing.T, serverEra string) *testkit.Host {
	return testkit.StartHost(t, testkit.Pith(t, testkit.HomeWith(t, `"peer":`+peer.Stdio(t, serverEra)), "serve", "--no-prefix"))
}

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"sampling":{}}}`

func TestASuspendedCallRunsOnce(t *testing.T) {
	t.Parallel()
	h := rawHost(t, peer.Old)
	call := func(tool, more string) testkit.Message {
		return h.Request("tools/call", `{`+modernMeta+`,"name":"`+tool+`","arguments":{"tag":"once","ask":["sampling"]}`+more+`}`)
	}
	suspended := func(m testkit.Message) (key, state string) {
		var result struct {
			InputRequests map[string]json.RawMessage
			RequestState  string
		}
		if json.Unmarshal(m.Result, &result) != nil || len(result.InputRequests) != 1 {
			t.Fatalf("no question in %s%s", m.Result, m.Error)
		}
		for key = range result.InputRequests {
			break
		}
		return key, `,"requestState":"` + result.RequestState + `"`
	}
	key, spent := suspended(call("ask", ""))
	answer := fmt.Sprintf(`,"inputResponses":{%q:{"role":"assistant","model":"m","content":{"type":"text","text":"yes"}}}`, key)
	again, state := suspended(call("ask", spent))
	want(t, "without an answer, the question is put again", again, key)

	refused := func(what string, m testkit.Message) {
		if !m.Failed() || !strings.Contains(m.Text(), "not run again") {
			t.Errorf("%s: %s%s", what, m.Result, m.Error)
		}
	}
	refused("a spent state", call("ask", spent+answer))
	refused("a damaged state", call("ask", strings.Replace(state, "pith", "path", 1)+answer))
	refused("no state", call("ask", answer))
	refused("another tool", call("seen", state+answer))
	want(t, "the result", call("ask", state+answer).Text(), "yes\n")
	refused("a replay", call("ask", state+answer))
	want(t, "runs", strings.Count(call("journal", "").Text(), "ran once"), 1)
}

func TestALegacyHostSeesNothingModern(t *testing.T) {
	t.Parallel()
	h := rawHost(t, peer.New)
	all := []testkit.Message{h.Initialize(peer.Old)}
	for _, request := range [][2]string{
		{"tools/list", `{}`}, {"prompts/list", `{}`}, {"resources/list", `{}`},
		{"resources/read", `{"uri":"test://note"}`}, {"resources/subscribe", `{"uri":"test://note"}`},
		{"tools/call", `{"name":"touch","arguments":{"tag":"test://note"}}`}, {"tools/call", `{"name":"grow","arguments":{"tag":"sprout"}}`},
	} {
		all = append(all, h.Request(request[0], request[1]))
	}
	for _, method := range []string{"notifications/resources/updated", "notifications/tools/list_changed"} {
		all = append(all, h.Take(method, func(m testkit.Message) bool { return m.Method == method }))
	}
	for _, m := range append(all, h.Rest()...) {
		text := m.Method + string(m.Params) + string(m.Result)
		for _, mark := range []string{"resultType", "ttlMs", "cacheScope", "io.modelcontextprotocol/", "subscriptions/"} {
			if m.Error != nil || strings.Contains(text, mark) {
				t.Errorf("%s in %s%s", mark, text, m.Error)
			}
		}
	}
	wantIn(t, h.Request("resources/read", `{"uri":"test://absent"}`).Text(), `"code":-32002`)
}

func TestAModernHostSeesNothingLegacy(t *testing.T) {
	t.Parallel()
	h := rawHost(t, peer.Old)
	h.Modern = true
	for _, method := range []string{"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		wantIn(t, string(h.Request(method, `{}`).Result), `"resultType":"complete","ttlMs":0,"cacheScope":"private","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"pith"`)
	}
	wantIn(t, h.Request("resources/read", `{"uri":"test://absent"}`).Text(), `"code":-32602`)
	for _, method := range []string{"ping", "logging/setLevel", "resources/subscribe"} {
		wantIn(t, h.Request(method, `{}`).Text(), `"code":-32601`)
	}
	wantIn(t, h.Call("visit", `{}`).Text(), `"code":-32603`) // the host cannot be sent to a page
	// A level that one request asked for must not bring logs to the next.
	h.Modern = false
	h.Request("tools/call", `{`+strings.Replace(modernMeta, `{"io`, `{"io.modelcontextprotocol/logLevel":"warning","io`, 1)+`,"name":"chatter"}`)
	h.Take("the log", func(m testkit.Message) bool { return m.Method == "notifications/message" })
	h.Modern = true
	wantIn(t, string(h.Call("chatter", `{}`).Result), `"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"pith"`)

	// Nor does it hear of changes without a subscription.
	h.Call("grow", `{"tag":"sprout"}`)
	h.Call("sprout", `{}`)
	if rest := h.Rest(); len(rest) > 0 {
		t.Errorf("unasked: %s %s", rest[0].Method, rest[0].Params)
	}
}

func TestWhatTheSpecificationRefuses(t *testing.T) {
	t.Parallel()
	h := rawHost(t, peer.Old)
	h.Initialize(peer.Old)
	for _, list := range []string{"tools", "prompts", "resources", "resources/templates"} {
		wantIn(t, h.Request(list+"/list", `{"cursor":"made-up"}`).Text(), `"code":-32602`)
	}
	h.Write(`{"jsonrpc":"2.0","id":null,"method":"notifications/initialized"}`)
	for _, id := range []string{"null", "{}", "true"} {
		h.Write(`{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"journal","arguments":{"tag":"ran"}}}`)
		wantIn(t, h.Response("null").Text(), `"code":-32600`)
	}
	want(t, "the journal", h.Call("journal", `{}`).Text(), "\n")
	want(t, "other answers", slices.ContainsFunc(h.Rest(), func(m testkit.Message) bool { return m.ID != nil }), false)
}
