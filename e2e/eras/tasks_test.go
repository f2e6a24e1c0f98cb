package eras

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/peer"
)

func TestTheReferenceServersTask(t *testing.T) {
	t.Parallel()
	const tool, report = "simulate-research-query", "# Research Report: python"
	definition := node(t, "mcp-server-everything")
	// The task sleeps for four seconds, so all run at once, whatever the limit on parallel tests.
	var all sync.WaitGroup
	defer all.Wait()
	run := func(name string, test func(*testing.T)) { all.Go(func() { t.Run(name, test) }) }
	for _, r := range []route{{host: peer.Old, wrapped: true}, {host: peer.New}, {host: peer.Old, listens: true}} {
		run(r.String(), func(t *testing.T) {
			h := r.connect(t, definition, peer.HostOptions{Form: map[string]any{"interpretation": "snake"}})
			params := h.Params(tool, map[string]any{"topic": "python", "ambiguous": true})
			params.Meta = mcp.Meta{"progressToken": "token"}
			wantIn(t, h.Do(params), report+" (snake)")
			wantIn(t, fmt.Sprint(h.Heard()), "Analyzing content")
		})
	}
	for name, flags := range map[string][]string{"daemon": nil, "shell": {"--no-daemon"}} {
		run(name, func(t *testing.T) {
			home := testkit.HomeWith(t, `"peer":`+definition)
			defer shell(t, home, "daemon", "stop")
			out, _ := testkit.Pith(t, home, append([]string{"call", "peer", tool, "--topic", "python", "--ambiguous"}, flags...)...).CombinedOutput()
			wantIn(t, string(out), report+" (User declined")
		})
	}
	run("library", func(t *testing.T) {
		proxy, err := pith.Open(t.Context(), pith.Options{Servers: []pith.Server{{Name: "peer", Command: testkit.Tool(t, "node"), Args: []string{testkit.Tool(t, "mcp-server-everything")}}}})
		if err != nil {
			t.Fatal(err)
		}
		defer proxy.Close()
		result, err := proxy.Call(t.Context(), "peer_"+tool, []byte(`{"topic":"python"}`))
		if err != nil {
			t.Fatal(err)
		}
		wantIn(t, string(result.JSON), report)
		wantNotIn(t, string(result.JSON), "related-task")
	})
}

// tasker returns a server whose tool always runs as the task t1. poll gives the
// members of its state, or "" once it has answered the request itself.
func tasker(era string, poll func(*peer.Request) string) *peer.Remote {
	const task = `"taskId":"t1","pollInterval":20,"pollIntervalMs":20,`
	server := &peer.Remote{Era: era, Capabilities: `{"tools":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}`}
	created, asked := `{"resultType":"task",`+task+`"status":"working"}`, `"io.modelcontextprotocol/tasks"`
	if era == peer.Old {
		server.Capabilities, server.Tools = `{"tools":{},"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}}`, `[{"name":"work","execution":{"taskSupport":"required"}}]`
		created, asked = `{"task":{`+task+`"status":"working"}}`, `"task":{}`
	}
	server.Answer = func(r *peer.Request) bool {
		switch {
		case r.Method != "tools/call" && !strings.HasPrefix(r.Method, "tasks/"):
			return false
		case (era == peer.New || r.Method == "tools/call") && !strings.Contains(string(r.Params), asked):
			return r.Fail(400, -32021, "only as a task")
		case r.Method == "tools/call":
			return r.Reply(created)
		case era == peer.New && r.HTTP.Header.Get("Mcp-Name") != "t1":
			return r.Fail(400, -32020, "Mcp-Name is not the task")
		case r.Method == "tasks/cancel" || r.Method == "tasks/update":
			return r.Reply(`{}`)
		}
		switch state := poll(r); {
		case state == "":
			return true
		case r.Method == "tasks/get":
			return r.Reply(`{` + task + state + `}`)
		default:
			_, outcome, _ := strings.Cut(state, ",")
			return r.Send(200, `{"jsonrpc":"2.0","id":`+string(r.ID)+`,`+outcome+`}`)
		}
	}
	return server
}

const (
	working   = `"status":"working"`
	completed = `"status":"completed","result":` + peer.Done
)

func eachEra(t *testing.T, test func(t *testing.T, era string)) {
	t.Parallel()
	for _, era := range []string{peer.Old, peer.New} {
		t.Run(era, func(t *testing.T) { t.Parallel(); test(t, era) })
	}
}

func TestATaskAsksOnceAndReportsItsStatus(t *testing.T) {
	t.Parallel()
	const form = `"message":"who?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}`
	for _, r := range append(pairings(), route{host: peer.New, server: peer.New, listens: true, wrapped: true}, route{host: peer.New, server: peer.Old, listens: true}) {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			var server *peer.Remote
			answers := func() []*peer.Request { return append(server.Heard("tasks/update"), server.Heard("")...) }
			server = tasker(r.server, func(request *peer.Request) string {
				switch polls := len(server.Heard("tasks/get")); {
				case request.Method == "tasks/result":
					request.Stream(`data: {"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{` + form + `,"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"t1"}}}}` + "\n\n")
					testkit.Eventually(t, "the answer", func() bool { return len(answers()) > 0 })
					request.Stream("data: " + request.Response(peer.Done) + "\n\n")
					return ""
				case polls < 4:
					return fmt.Sprintf(`%s,"statusMessage":"step %d"`, working, polls/2)
				case polls < 12 || len(answers()) == 0: // it goes on asking for a while after the answer
					return `"status":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{` + form + `}}}`
				}
				return completed
			})
			h := r.connect(t, server.Definition(t), peer.HostOptions{})
			params := h.Params("work", struct{}{})
			params.Meta = mcp.Meta{"progressToken": "token"}
			want(t, "the result", h.Do(params), "done")
			h.Await("progress token 0.001 step 1")
			want(t, "heard", fmt.Sprint(slices.DeleteFunc(slices.Sorted(slices.Values(h.Heard())), func(line string) bool { return strings.HasSuffix(line, "changed") })),
				"[asked who? progress token 0 step 0 progress token 0.001 step 1]")
			want(t, "answers", len(answers()), 1)
			wantIn(t, string(answers()[0].Params)+string(answers()[0].Result), `"ada"`)
			wantIn(t, string(answers()[0].Params)+string(answers()[0].Result), `"t1"`)
			want(t, "starts", len(server.Heard("tools/call")), 1)
		})
	}
}

func TestACancelledCallCancelsItsTask(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		server := tasker(era, func(*peer.Request) string { return working })
		definition := server.Definition(t)
		cancels := func(how string, start func() (cancel func())) {
			polls, before := len(server.Heard("tasks/get")), len(server.Heard("tasks/cancel"))
			cancel := start()
			testkit.Eventually(t, "the task runs", func() bool { return len(server.Heard("tasks/get")) > polls+1 })
			cancel()
			testkit.Eventually(t, "it is cancelled by "+how, func() bool { return len(server.Heard("tasks/cancel")) == before+1 })
		}
		for _, r := range []route{{host: peer.Old}, {host: peer.New, listens: true}} {
			cancels(r.String(), func() func() {
				h := r.connect(t, definition, peer.HostOptions{})
				ctx, cancel := context.WithCancel(h.Context)
				go h.Try(ctx, h.Params("work", struct{}{}))
				return cancel
			})
		}
		home := testkit.HomeWith(t, `"peer":`+definition)
		defer shell(t, home, "daemon", "stop")
		for _, flags := range [][]string{nil, {"--no-daemon"}} {
			cancels(fmt.Sprint("the shell ", flags), func() func() {
				cmd := testkit.Pith(t, home, append([]string{"call", "peer", "work"}, flags...)...)
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				return func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }
			})
		}
		want(t, "starts", len(server.Heard("tools/call")), 4)
	})
}

func TestATaskOutlastsItsConnection(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		var requests atomic.Int32
		var server *peer.Remote
		server = tasker(era, func(r *peer.Request) string {
			switch requests.Add(1) {
			case 1, 6:
				r.HangUp()
			case 2:
				r.Fail(503, -32603, "restarting")
				return ""
			case 3:
				server.Forget()
				return working
			case 4:
				return working
			}
			return completed
		})
		want(t, "the result", work(hostOf(t, server)), "done")
		want(t, "starts", len(server.Heard("tools/call")), 1)
		want(t, "cancellations", len(server.Heard("tasks/cancel")), 0)
	})
}

func TestATaskThatEndsBadlyIsNotStartedAgain(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		for state, says := range map[string]string{
			`"status":"failed","error":{"code":-32603,"message":"out of paper"}`:                                                                             "out of paper",
			`"status":"failed","error":{"code":-32020,"message":"as if the call had been refused"}`:                                                          "as if the call",
			`"status":"failed","error":{"code":-32042,"message":"visit","data":{"elicitations":[{"mode":"url","message":"m","url":"https://example.com"}]}}`: "visit",
			`"status":"completed","result":{"content":[{"type":"text","text":"no"}],"isError":true}`:                                                         "no",
			`"status":"cancelled","statusMessage":"by its operator"`:                                                                                         "the server cancelled it: by its operator",
			``: "its task t1 gave no result: it refused tasks/get: expired\nhint: the task was not started again",
		} {
			server := tasker(era, func(r *peer.Request) string {
				if state == "" {
					r.Fail(200, -32602, "expired")
				}
				return state
			})
			h := route{host: peer.New}.connect(t, server.Definition(t), peer.HostOptions{})
			text, ok := h.Try(h.Context, h.Params("work", struct{}{}))
			want(t, "success", ok, false)
			wantIn(t, text, says)
			want(t, "starts", len(server.Heard("tools/call")), 1)
		}
	})
}

func TestOnlyWhatPithRelaysIsOffered(t *testing.T) {
	eachEra(t, func(t *testing.T, era string) {
		const claims = `{"elicitation":{},"tasks":{"list":{}},"experimental":{"x":{}},"other":{},"extensions":{"io.modelcontextprotocol/ui":{},"io.modelcontextprotocol/tasks":{}}}`
		server := &peer.Remote{Era: era, Capabilities: `{"tools":{},"tasks":{"requests":{"tools":{"call":{}}}},"extensions":{"io.modelcontextprotocol/ui":{}}}`}
		url := peer.Serve(t, server)
		for greeting, params := range map[string]string{
			"initialize":      `"protocolVersion":"2025-11-25","capabilities":` + claims,
			"server/discover": `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + claims + `}`,
		} {
			h := testkit.StartHost(t, testkit.Pith(t, t.TempDir(), url))
			wantNotIn(t, string(h.Request(greeting, `{`+params+`}`).Result), "tasks", "extensions")
			if greeting == "initialize" {
				params = `"_meta":{}`
			}
			want(t, "a call that asks for a task", h.Request("tools/call", `{`+params+`,"name":"invoke_tool","arguments":{"tool_name":"work"},"task":{}}`).Text(), "done")
			wantIn(t, h.Request("tasks/list", `{}`).Text(), "-32601")
		}
		for _, r := range append(server.Heard("initialize"), server.Heard("tools/call")...) {
			wantNotIn(t, string(r.Params), "task", "extensions", "experimental", "other")
		}
	})
}
