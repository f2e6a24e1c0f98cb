package wrapper

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/testkit"
)

func TestFilesystemServer(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	session, ctx := connectSDK(t, "", nil, testkit.Tool(t, "mcp-server-filesystem"), folder), t.Context()
	path := testkit.Quote(filepath.Join(folder, "note.json"))
	testkit.Contains(t, show(session.ListTools(ctx, nil)), "read_text_file(path")
	testkit.Contains(t, show(session.CallTool(ctx, sdkInvocation("write_file", `{"path":`+path+`,"content":"{\"id\": 9007199254740993}"}`))), "Successfully")
	testkit.Contains(t, show(session.CallTool(ctx, sdkInvocation("edit_file", `{"path":`+path+`,"edits":"[{\"oldText\":\"id\",\"newText\":\"key\"}]"}`))), "diff")
	testkit.Contains(t, read(filepath.Join(folder, "note.json")), `{"key": 9007199254740993}`)
	testkit.Contains(t, show(session.CallTool(ctx, sdkInvocation("read_text_file", `{"path":7}`))), `"isError":true`, "-32602", `\"properties\": {`)
}

func TestMemoryServer(t *testing.T) {
	t.Parallel()
	h := wrap(t, testkit.Tool(t, "mcp-server-memory"), "--toonify", "-e", "MEMORY_FILE_PATH="+filepath.Join(t.TempDir(), "memory.jsonl"))
	invoke(h, "create_entities", `{"entities":[{"name":"tea","entityType":"drink","observations":["green","hot"]}]}`)
	graph := invoke(h, "read_graph", "{}")
	testkit.Contains(t, graph.Text(), "entities[1]", "observations[2]: green,hot")
	testkit.Lacks(t, string(graph.Result), "structuredContent")
}

func TestEverythingServerAnswersAsItDoesDirectly(t *testing.T) {
	t.Parallel()
	program := testkit.Tool(t, "mcp-server-everything")
	direct, wrapped := testkit.Connect(t, exec.Command(program)), wrap(t, program)
	same := func(want, got testkit.Message) {
		t.Helper()
		if want.Result == nil || string(want.Result) != string(got.Result) {
			t.Errorf("got  %.400s%s\nwant %.400s%s", got.Result, got.Error, want.Result, want.Error)
		}
	}
	for tool, input := range map[string]string{
		"get-tiny-image": "{}", "get-sum": `{"a":0.1,"b":2}`, "get-resource-links": `{"count":3}`, "get-structured-content": `{"location":"Chicago"}`,
		"get-annotated-message": `{"messageType":"error","includeImage":true}`,
	} {
		same(direct.Call(tool, input), invoke(wrapped, tool, input))
	}
	for method, params := range map[string]string{
		"prompts/list": "{}", "prompts/get": `{"name":"args-prompt","arguments":{"city":"Oslo"}}`, "resources/templates/list": "{}",
		"resources/read":      `{"uri":"demo://resource/static/document/architecture.md"}`,
		"completion/complete": `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`,
	} {
		same(direct.Request(method, params), wrapped.Request(method, params))
	}
}

//nolint:staticcheck // sampling and logging are deprecated, and hosts still use them
func TestEverythingServerReachesTheHost(t *testing.T) {
	t.Parallel()
	var heard testkit.Buffer
	session, ctx := connectSDK(t, "2025-11-25", &mcp.ClientOptions{
		LoggingMessageHandler:       func(context.Context, *mcp.LoggingMessageRequest) { fmt.Fprint(&heard, "log ") },
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { fmt.Fprint(&heard, "progress ") },
		ResourceUpdatedHandler:      func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { fmt.Fprint(&heard, "update ") },
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: "sampled by the host"}}, nil
		},
	}, testkit.Tool(t, "mcp-server-everything")), t.Context()
	testkit.Contains(t, show(session.InitializeResult(), nil), `"instructions":"#`)
	testkit.Contains(t, show(session.CallTool(ctx, sdkInvocation("trigger-sampling-request", `{"prompt":"hi"}`))), "sampled by the host")
	testkit.Contains(t, show(session.CallTool(ctx, sdkInvocation("trigger-elicitation-request", "{}"))), "There is no tool") // the host cannot be asked
	if err := session.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: "debug"}); err != nil {
		t.Fatal(err)
	}
	if err := session.Subscribe(ctx, &mcp.SubscribeParams{URI: "demo://resource/dynamic/text/1"}); err != nil {
		t.Fatal(err)
	}
	long := sdkInvocation("trigger-long-running-operation", `{"duration":0.1,"steps":2}`)
	long.Meta = mcp.Meta{"progressToken": 1}
	for _, call := range []*mcp.CallToolParams{long, sdkInvocation("toggle-subscriber-updates", "{}")} {
		testkit.Lacks(t, show(session.CallTool(ctx, call)), "rror")
	}
	testkit.Eventually(t, "a log, progress and an update", func() bool {
		text := heard.String()
		return strings.Contains(text, "log") && strings.Count(text, "progress") == 2 && strings.Contains(text, "update")
	})
}
