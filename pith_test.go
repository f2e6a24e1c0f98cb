package pith_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, options pith.Options) *pith.Proxy {
	proxy := must(pith.Open(t.Context(), options))
	t.Cleanup(func() { proxy.Close() })
	return proxy
}

func mock(t *testing.T, args ...string) pith.Server {
	return pith.Server{Name: "mock", Command: testkit.Binary(t, "mockserver"), Args: args, Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}
}

func over(servers ...pith.Server) pith.Options { return pith.Options{Servers: servers} }

func call(t *testing.T, proxy *pith.Proxy, name, arguments string) pith.Result {
	return must(proxy.Call(t.Context(), name, json.RawMessage(arguments)))
}

func connect(t *testing.T, proxy *pith.Proxy) (session *mcp.ClientSession, served <-chan error) {
	near, far := net.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- proxy.Serve(context.Background(), far, far) }()
	session = must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: near, Writer: near}, nil))
	t.Cleanup(func() { session.Close() })
	return session, ended
}

func TestAModelsCallsGoStraightBackAtEveryLevel(t *testing.T) {
	const rows = `{"tool_name":"rows","tool_input":{"n":500}}`
	for _, c := range []struct {
		level                 pith.Level
		lists, tool, argument string
	}{
		{"", "pith_search", "pith_call", `{"tool":"mock_rows","arguments":{"n":500}}`},
		{pith.LevelFull, "hello_greet", "mock_rows", `{"n":500}`},
		{pith.LevelLow, "echo(text, n, tags, options): Return the params of the request, e.g. for a test. Nothing else.</tool>", "mock_invoke_tool", rows},
		{pith.LevelMedium, "say(text): Return text</tool>", "mock_invoke_tool", rows},
		{pith.LevelHigh, "greet(name)</tool>", "mock_invoke_tool", rows},
		{pith.LevelMax, "mock_list_tools", "mock_invoke_tool", rows},
	} {
		t.Run(string(c.level), func(t *testing.T) {
			proxy := open(t, pith.Options{Level: c.level, Servers: []pith.Server{mock(t), greeter()}})
			var listing string
			for _, tool := range must(proxy.Tools(t.Context())) {
				if listing += tool.Name + " " + tool.Description + "\n"; !json.Valid(tool.InputSchema) {
					t.Errorf("the schema of %s is %s", tool.Name, tool.InputSchema)
				}
			}
			testkit.Contains(t, listing, c.lists, c.tool+" ", "pith_retrieve ")
			testkit.Contains(t, must(proxy.Instructions(t.Context())), "mock")
			handle := call(t, proxy, c.tool, c.argument).Handle()
			testkit.Contains(t, call(t, proxy, "pith_retrieve", `{"handle":"`+handle+`","jq":".[401].id"}`).Text(), "9007199254741393")
			testkit.Contains(t, call(t, proxy, must(proxy.Search(t.Context(), "greet a person", 0))[0].Name, `{"name":"you"}`).Text(), "Hello, you!")
		})
	}
}

func TestBytesPassUnchanged(t *testing.T) {
	proxy := open(t, over(mock(t)))
	const result = `{"z":1.0,"content":[{"type":"image","data":"AA==","mimeType":"image/png"}],"_meta":{"id":9007199254740993}}`
	if got := call(t, proxy, "mock/raw", `{"text":`+testkit.Quote(result)+`}`); string(got.JSON) != result {
		t.Errorf("got %s", got.JSON)
	}
	const indented = "{\n\"options\":{\"b\":1.0,\"a\":9007199254740993}\n}"
	arguments := json.RawMessage(indented)
	testkit.Contains(t, must(proxy.Call(t.Context(), "echo", arguments)).Text(), `{"b":1.0,"a":9007199254740993}`)
	if string(arguments) != indented {
		t.Errorf("the caller's arguments became %q", arguments)
	}
	clear(must(proxy.Inspect(t.Context(), "say")).InputSchema)
	if tool := must(proxy.Inspect(t.Context(), "mock_say")); tool.Name != "mock_say" || !tool.ReadOnly || !json.Valid(tool.InputSchema) {
		t.Errorf("got %+v", tool)
	}
}

func TestWhatAModelCanActOnIsAResult(t *testing.T) {
	server, broken := mock(t), mock(t, "-fail", "no database")
	server.ExcludeTools, broken.Name = []string{"delete_*"}, "broken"
	proxy := open(t, over(server, broken))
	for _, c := range [][3]string{
		{"mock_sya", "", `did you mean "say"`},
		{"mock_say", `{"text":`, "not valid JSON"},
		{"mock_say", `[1]`, "send a JSON object"},
		{"mock_say", "", "required arguments are missing: text"},
		{"mock_delete_item", `{"id":"1"}`, "excludeTools"},
		{"pith_call_readonly", `{"tool":"mock_set_value"}`, "not marked read-only"},
		{"mock_raw_error", `{"text":"{\"code\":-7,\"message\":\"no\",\"data\":1.0}"}`, `{"code":-7,"message":"no","data":1.0}`},
		{"mock_die", `{"text":"farewell"}`, "farewell"},
		{"broken_say", `{"text":"a"}`, "no database"},
	} {
		if result := call(t, proxy, c[0], c[1]); !result.IsError() || !strings.Contains(result.Text(), c[2]) {
			t.Errorf("%s %s gave %s", c[0], c[1], result.JSON)
		}
	}
	testkit.Contains(t, must(proxy.Search(t.Context(), "sleep", 1))[0].Name, "mock_sleep")
	_, err := proxy.Search(t.Context(), "zzzz", 1)
	testkit.Contains(t, fmt.Sprint(err), "no database")
	_, err = proxy.Inspect(t.Context(), "mock_delete_item")
	testkit.Contains(t, fmt.Sprint(err), "excludeTools")
}

func TestOpenRefusesBadOptions(t *testing.T) {
	funcs := greeter().Funcs
	for want, options := range map[string]pith.Options{
		"is no level":              {Level: "tiny"},
		"not a compression mode":   {Mode: "zip"},
		"whole number of tokens":   {Budget: -1},
		"does not exist":           {ConfigFile: filepath.Join(t.TempDir(), "none.json")},
		"no Name":                  over(pith.Server{Command: "x"}),
		"exactly one of":           over(pith.Server{Name: "a", Command: "x", Funcs: funcs}),
		"starts with http":         over(pith.Server{Name: "a", URL: "ftp://127.0.0.1"}),
		"was not found":            over(pith.Server{Name: "a", Command: "no-such-program"}),
		"two servers":              over(greeter(), greeter()),
		"two functions":            over(pith.Server{Name: "a", Funcs: slices.Concat(funcs, funcs)}),
		"needs a Name and a Run":   over(pith.Server{Name: "a", Funcs: []pith.Func{{Name: "f"}}}),
		"InputSchema is not":       over(pith.Server{Name: "a", Funcs: []pith.Func{{Name: "f", Run: funcs[0].Run, InputSchema: []byte("{")}}}),
		"both have tools named a_": {Level: pith.LevelHigh, Servers: []pith.Server{{Name: "a", Funcs: funcs}, {Name: "A", Funcs: funcs}}},
	} {
		_, err := pith.Open(t.Context(), options)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestConfigFile(t *testing.T) {
	file, program := filepath.Join(t.TempDir(), "servers.json"), mock(t).Command
	text := fmt.Sprintf("\ufeff{ // ours\r\n"+`"mcpServers": {"mock": {"command": "mockserver"}, "hello": {"command": "replaced"}}, "searchPath": %q,
		"settings": {"exposure": "full", "compress": "off"}, "policies": {"hello:*": "smart"}}`, filepath.Dir(program))
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	proxy := open(t, pith.Options{ConfigFile: file, Servers: []pith.Server{greeter()}})
	if !slices.ContainsFunc(must(proxy.Tools(t.Context())), func(tool pith.Tool) bool { return tool.Name == "hello_greet" }) {
		t.Error("the file's exposure does not hold")
	}
	if result := call(t, proxy, "mock_rows", `{"n":500}`); !json.Valid([]byte(result.Text())) || result.Handle() != "" {
		t.Errorf("the file's mode does not hold: %.200s", result.JSON)
	}
	if call(t, open(t, pith.Options{ConfigFile: file, Mode: pith.ModeSmart}), "mock_rows", `{"n":500}`).Handle() == "" {
		t.Error("the option does not override the file")
	}
}

func TestStateDirOutlivesTheProxy(t *testing.T) {
	options := pith.Options{StateDir: t.TempDir(), Servers: []pith.Server{mock(t), greeter()}}
	first := open(t, options)
	original := call(t, first, "pith_call", `{"tool":"rows","arguments":{"n":500},"raw":true}`)
	view := must(first.Compress(t.Context(), original))
	first.Close()

	options.Servers[1].Funcs[0].Name = "salute"
	second := open(t, options)
	if got := must(second.Retrieve(t.Context(), view.Handle(), pith.Part{})); string(got.JSON) != string(original.JSON) {
		t.Errorf("the original came back as %.200s", got.JSON)
	}
	testkit.Contains(t, must(second.Retrieve(t.Context(), view.Handle(), pith.Part{Grep: "failed"})).Text(), "Order 333")
	testkit.Contains(t, must(second.Search(t.Context(), "greet a person", 1))[0].Name, "hello_salute")
	_, err := open(t, pith.Options{}).Retrieve(t.Context(), view.Handle(), pith.Part{})
	testkit.Contains(t, fmt.Sprint(err), "no original")
	_, err = second.Compress(t.Context(), pith.Result{JSON: []byte(`{"rows":[]}`)})
	testkit.Contains(t, fmt.Sprint(err), "TextResult")
}

func oneFunc(run func(context.Context, json.RawMessage) (pith.Result, error)) pith.Server {
	return pith.Server{Name: "go", Funcs: []pith.Func{{Name: "f", Run: run, InputSchema: []byte(`{"type":"object","properties":{"n":{"type":"integer"}}}`)}}}
}

func TestFuncs(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	server := oneFunc(func(_ context.Context, arguments json.RawMessage) (pith.Result, error) {
		switch string(arguments) {
		case `{"n":1}`:
			return pith.Result{}, errors.New("out of tea")
		case `{"n":2}`:
			panic("spilled")
		case `{"n":3}`:
			return pith.Result{JSON: []byte("tea")}, nil
		case `{"n":4}`:
			<-release
		case `{"n":5}`:
			return pith.Result{}, nil
		}
		return pith.TextResult(string(arguments)), nil
	})
	server.Timeout = 500 * time.Millisecond
	proxy := open(t, over(server))
	for arguments, want := range map[string][]string{
		"":          {`"text":"{}"`},
		`{"n":"9"}`: {`{\"n\":9}`},
		`{"n":1}`:   {"out of tea", "isError"},
		`{"n":2}`:   {"panicked: spilled", "isError"},
		`{"n":3}`:   {"not an MCP CallToolResult", "isError"},
		`{"n":4}`:   {"timeout", "isError"},
		`{"n":5}`:   {`{"content":[]}`},
	} {
		testkit.Contains(t, string(call(t, proxy, "go_f", arguments).JSON), want...)
	}
}

func TestASlowFuncHoldsUpNoOtherRequest(t *testing.T) {
	started, cancelled := make(chan struct{}), make(chan struct{})
	session, served := connect(t, open(t, over(oneFunc(func(ctx context.Context, arguments json.RawMessage) (pith.Result, error) {
		if string(arguments) == `{"n":1}` {
			close(started)
			<-ctx.Done()
			close(cancelled)
		}
		return pith.Result{JSON: []byte("{\n\"content\": []\n}")}, nil
	}))))
	quick := &mcp.CallToolParams{Name: "go_f"}
	must(session.CallTool(t.Context(), quick))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "go_f", Arguments: map[string]int{"n": 1}})
	}()
	<-started
	must(session.CallTool(t.Context(), quick))
	cancel()
	<-cancelled
	if session.Close(); <-served != nil {
		t.Error("the end of the input is an error")
	}
}

func TestConcurrentCallsKeepTheirAnswers(t *testing.T) {
	proxy := open(t, over(mock(t), greeter()))
	var callers sync.WaitGroup
	for i := range 8 {
		session, _ := connect(t, proxy)
		callers.Go(func() {
			for j := range 10 {
				text := fmt.Sprintf("<%d.%d>", i, j)
				testkit.Contains(t, call(t, proxy, "mock_say", `{"text":"`+text+`"}`).Text(), text)
				testkit.Contains(t, call(t, proxy, "hello_greet", `{"name":"`+text+`"}`).Text(), text)
				testkit.Contains(t, must(proxy.Search(t.Context(), "sleep", 1))[0].Name, "mock_sleep")
				result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "mock_say", Arguments: map[string]string{"text": text}}))
				testkit.Contains(t, result.Content[0].(*mcp.TextContent).Text, text)
			}
		})
	}
	callers.Wait()
}

func TestContextsEndWaits(t *testing.T) {
	proxy := open(t, pith.Options{Level: pith.LevelMedium, Servers: []pith.Server{mock(t, "-delay", "1h")}})
	for name, wait := range map[string]func(context.Context) error{
		"Tools":        func(ctx context.Context) error { _, err := proxy.Tools(ctx); return err },
		"Instructions": func(ctx context.Context) error { _, err := proxy.Instructions(ctx); return err },
		"Search":       func(ctx context.Context) error { _, err := proxy.Search(ctx, "say", 1); return err },
		"Inspect":      func(ctx context.Context) error { _, err := proxy.Inspect(ctx, "say"); return err },
		"Call":         func(ctx context.Context) error { _, err := proxy.Call(ctx, "say", nil); return err },
		"Serve":        func(ctx context.Context) error { r, _ := io.Pipe(); return proxy.Serve(ctx, r, io.Discard) },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if err := wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s gave %v", name, err)
		}
		cancel()
	}
}

func TestCloseLeavesNothing(t *testing.T) {
	child, home := mock(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PITH_HOME", home)
	t.Chdir(home)
	remote := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(remote, &mcp.Tool{Name: "ping"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong"}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil))
	defer web.Close()
	before := runtime.NumGoroutine()

	started := make(chan struct{})
	proxy := open(t, over(child, pith.Server{Name: "web", URL: web.URL}, oneFunc(func(ctx context.Context, _ json.RawMessage) (pith.Result, error) {
		close(started)
		<-ctx.Done()
		return pith.Result{}, ctx.Err()
	})))
	testkit.Contains(t, call(t, proxy, "web_ping", "").Text(), "pong")
	must(proxy.Retrieve(t.Context(), call(t, proxy, "mock_rows", `{"n":500}`).Handle(), pith.Part{Limit: 1}))
	var pid int
	must(fmt.Sscanf(call(t, proxy, "mock_whoami", "").Text(), "pid=%d", &pid))
	process := must(os.FindProcess(pid))
	_, served := connect(t, proxy)
	called := make(chan error)
	go func() { _, err := proxy.Call(t.Context(), "go_f", nil); called <- err }()
	<-started

	proxy.Close()
	if process.Kill() == nil {
		t.Error("the server was still running")
	}
	_, later := proxy.Tools(t.Context())
	for _, err := range []error{<-called, <-served, later} {
		if !errors.Is(err, pith.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
	for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if stacks := make([]byte, 1<<20); time.Now().After(deadline) {
			t.Fatalf("goroutines are left:\n%s", stacks[:runtime.Stack(stacks, true)])
		}
	}
	if written := must(os.ReadDir(home)); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}
