package pith_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/testkit"
)

func TestAQuestionReachesTheClientThatCalled(t *testing.T) {
	remote := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(remote, &mcp.Tool{Name: "ask"}, func(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		answer, err := request.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Go on?", RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}}})
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer.Action}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil))
	t.Cleanup(web.Close)
	proxy := open(t, over(pith.Server{Name: "web", URL: web.URL}))
	if result := call(t, proxy, "web_ask", ""); !result.IsError() {
		t.Errorf("with nobody to ask, it gave %s", result.JSON)
	}
	for _, action := range []string{"decline", "cancel"} {
		near, far := net.Pipe()
		go func() { _ = proxy.Serve(t.Context(), far, far) }()
		client := mcp.NewClient(&mcp.Implementation{Name: action}, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: action}, nil
			},
		})
		session := must(client.Connect(t.Context(), &mcp.IOTransport{Reader: near, Writer: near}, nil))
		defer session.Close()
		testkit.Contains(t, must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "web_ask"})).Content[0].(*mcp.TextContent).Text, action)
	}
}

func TestPipedRequestsAreAnsweredAndServersHeard(t *testing.T) {
	var stderr, out testkit.Buffer
	proxy := open(t, pith.Options{Stderr: &stderr, Servers: []pith.Server{mock(t)}})
	must(proxy.Inspect(t.Context(), "mock_print"))
	in := strings.NewReader(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"mock_print","arguments":{"text":"aside\n","n":1}}}`)
	if err := proxy.Serve(t.Context(), in, &out); err != nil {
		t.Fatal(err)
	}
	testkit.Contains(t, out.String(), `"id":7`, "printed")
	testkit.Contains(t, stderr.String(), "[mock] aside")
}
