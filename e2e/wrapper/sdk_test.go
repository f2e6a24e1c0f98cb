package wrapper

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/testkit"
)

// With this variable the test binary is the SDK's server on stdio.
const serveVariable = "WRAPPER_TEST_SERVE"

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		_ = sdkServer().Run(context.Background(), &mcp.StdioTransport{}) // it ends with its input
		return
	}
	m.Run()
}

type sum struct {
	A int `json:"a"`
	B int `json:"b"`
}

func sdkServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{
		Instructions: "Add with care.", PageSize: 1,
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"completed"}}}, nil
		},
	})
	text := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	mcp.AddTool(server, &mcp.Tool{Name: "add"}, func(ctx context.Context, r *mcp.CallToolRequest, in sum) (*mcp.CallToolResult, any, error) {
		if token := r.Params.GetProgressToken(); token != nil {
			if err := r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 1, Message: "halfway"}); err != nil {
				return nil, nil, err
			}
		}
		return text(fmt.Sprint(in.A + in.B)), nil, nil
	})
	var waiting, cancelled atomic.Int32
	mcp.AddTool(server, &mcp.Tool{Name: "wait"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		waiting.Add(1)
		<-ctx.Done()
		cancelled.Add(1)
		return nil, nil, ctx.Err()
	})
	mcp.AddTool(server, &mcp.Tool{Name: "waits"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return text(fmt.Sprint(waiting.Load(), cancelled.Load())), nil, nil
	})
	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: "read " + r.Params.URI}}}, nil
	}
	server.AddResource(&mcp.Resource{URI: "sdk://one", Name: "one"}, read)
	server.AddResource(&mcp.Resource{URI: "sdk://two", Name: "two"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "sdk://item/{id}", Name: "item"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "greeted"}}}}, nil
	})
	return server
}

func serveHTTP(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func streamable(options *mcp.StreamableHTTPOptions) http.Handler {
	server := sdkServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

func connectSDK(t *testing.T, version string, options *mcp.ClientOptions, args ...string) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: testkit.Pith(t, t.TempDir(), args...)}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("pith ended with %v", err)
		}
	})
	return session
}

// show returns an SDK result as JSON, or its error.
func show[Result any](result Result, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	text, _ := json.Marshal(result)
	return string(text)
}

func sdkInvocation(tool, input string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "invoke_tool", Arguments: json.RawMessage(`{"tool_name":"` + tool + `","tool_input":` + input + `}`)}
}

func TestSDKOnBothSides(t *testing.T) {
	t.Parallel()
	sse := func() http.Handler {
		server := sdkServer()
		return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
	}
	for name, backend := range map[string]func(*testing.T) []string{
		"stdio":    func(*testing.T) []string { return []string{os.Args[0], "-e", serveVariable + "=1"} },
		"sessions": func(t *testing.T) []string { return []string{serveHTTP(t, streamable(nil))} },
		"stateless": func(t *testing.T) []string {
			return []string{serveHTTP(t, streamable(&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}))}
		},
		"sse":             func(t *testing.T) []string { return []string{serveHTTP(t, sse()) + "/sse"} },
		"unannounced sse": func(t *testing.T) []string { return []string{serveHTTP(t, sse()) + "/events"} },
	} {
		for _, version := range []string{"2025-06-18", "2026-07-28"} {
			t.Run(name+" "+version, func(t *testing.T) {
				t.Parallel()
				var progress testkit.Buffer
				session, ctx := connectSDK(t, version, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
					fmt.Fprint(&progress, r.Params.ProgressToken, " ", r.Params.Message)
				}}, backend(t)...), t.Context()
				testkit.Contains(t, show(session.InitializeResult(), nil), version, "Add with care.")
				testkit.Contains(t, show(session.ListTools(ctx, nil)), "3 tools.", "add(a, b)", "waits()")

				add := sdkInvocation("add", `{"a":2,"b":40}`)
				add.Meta = mcp.Meta{"progressToken": "mine"}
				testkit.Contains(t, show(session.CallTool(ctx, add)), `"text":"42"`)
				testkit.Eventually(t, "progress", func() bool { return progress.String() == "mine halfway" })
				testkit.Contains(t, show(session.CallTool(ctx, sdkInvocation("add", `{"a":"x","b":1}`))), `"isError":true`, `\"required\": [`)

				var uris string
				for resource, err := range session.Resources(ctx, nil) {
					uris += show(resource, err)
				}
				testkit.Contains(t, uris, "sdk://one", "sdk://two", "compressor://uncompressed-tools")
				testkit.Contains(t, show(session.ListResourceTemplates(ctx, nil)), "sdk://item/{id}")
				testkit.Contains(t, show(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "sdk://item/7"})), "read sdk://item/7")
				testkit.Contains(t, show(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet"})), "greeted")
				testkit.Contains(t, show(session.Complete(ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"}, Argument: mcp.CompleteParamsArgument{Name: "who"}})), "completed")

				waits := func(want string) func() bool {
					return func() bool { return strings.Contains(show(session.CallTool(ctx, sdkInvocation("waits", "{}"))), want) }
				}
				call, cancel := context.WithCancel(ctx)
				go func() { _, _ = session.CallTool(call, sdkInvocation("wait", "{}")) }()
				testkit.Eventually(t, "the call to arrive", waits("1 0"))
				cancel()
				testkit.Eventually(t, "the cancellation to arrive", waits("1 1"))
			})
		}
	}
}

func TestHeadersAndSessionRenewal(t *testing.T) {
	t.Parallel()
	var handler atomic.Pointer[http.Handler]
	restart := func() { fresh := streamable(&mcp.StreamableHTTPOptions{JSONResponse: true}); handler.Store(&fresh) }
	restart()
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer top-secret-token" || r.Header.Get("X-Team") != "a: b=c" {
			http.Error(w, "refused "+r.Header.Get("Authorization")+" "+r.URL.RawQuery, http.StatusUnauthorized)
			return
		}
		(*handler.Load()).ServeHTTP(w, r)
	}))
	cmd := testkit.Pith(t, t.TempDir(), url, "-H", "Authorization: Bearer ${TOKEN}", "-H", "X-Team=a: b=c")
	cmd.Env = append(cmd.Env, "TOKEN=top-secret-token")
	h := testkit.Connect(t, cmd)
	for range 3 {
		testkit.Contains(t, invoke(h, "add", `{"a":1,"b":2}`).Text(), "3")
		restart()
	}

	refused := testkit.StartHost(t, testkit.Pith(t, t.TempDir(), url+"?key=secret-in-the-url", "-H", "Authorization=Bearer wrong-secret-token", "-l", "debug"))
	fault := string(refused.Initialize("2025-11-25").Error)
	refused.Close()
	testkit.Contains(t, fault, "401")
	testkit.Lacks(t, fault+refused.Stderr.String(), "wrong-secret-token", "secret-in-the-url")
}

func TestRemoteFailuresAreAnsweredAndNeverRepeated(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	inner := streamable(nil)
	h := wrap(t, serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); !strings.Contains(string(body), `"tools/call"`) {
			inner.ServeHTTP(w, r)
			return
		}
		var request struct{ ID json.RawMessage }
		_ = json.Unmarshal(body, &request) // pith wrote it
		switch calls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			http.Error(w, "upstream is down", http.StatusBadGateway)
		case 3:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, ": nothing follows\n\n")
		default:
			fmt.Fprintf(w, "{\r\n \"jsonrpc\": \"2.0\",\n \"id\": %s,\n \"result\": {\"content\": [],\n\"n\": 1.0}\n}\n", request.ID)
		}
	})))
	const input = `{"a":1,"b":2}`
	fails(t, invoke(h, "add", input), "EOF")
	fails(t, invoke(h, "add", input), "502", "upstream is down")
	fails(t, invoke(h, "add", input), "not repeated")
	if got := invoke(h, "add", input); string(got.Result) != `{"content": [], "n": 1.0}` || calls.Load() != 4 {
		t.Errorf("after %d requests: %s", calls.Load(), got.Result)
	}
}

func TestTimeoutBoundsConnecting(t *testing.T) {
	t.Parallel()
	url := serveHTTP(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the disconnect goes unnoticed
		<-r.Context().Done()
	}))
	for limit, args := range map[string][]string{"300ms": {url, "-t", "0.3"}, "200ms": {url + "/sse", "-t", "0.2"}, "10s": {url}} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			testkit.Contains(t, string(testkit.StartHost(t, testkit.Pith(t, t.TempDir(), args...)).Initialize("2025-11-25").Error), "did not answer within "+limit)
		})
	}
}
