// Package gateway tests pith serve through the built binary.
package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/testkit"
)

// place is a scratch home with a config.
type place struct {
	t    *testing.T
	home string
	env  []string
}

// newPlace makes the test parallel, and configures servers, which are members of mcpServers.
func newPlace(t *testing.T, servers ...string) *place {
	t.Parallel()
	p := &place{t: t, home: t.TempDir(), env: []string{"PITH_NO_DAEMON=1"}}
	p.configure(servers...)
	return p
}

// mock defines a mockserver that keeps a journal. fields are further members of its entry.
func mock(name, fields string, flags ...string) string {
	args, _ := json.Marshal(append([]string{"-journal", name + "-journal", "-label", name}, flags...))
	return testkit.Quote(name) + `:{"command":"mockserver","args":` + string(args) + strings.TrimSuffix(","+fields, ",") + "}"
}

// scripted defines a server that a shell line starts, so that a test can change it behind one definition.
func scripted(name, line string) string {
	return testkit.Quote(name) + `:{"command":"sh","args":["-c",` + testkit.Quote(line) + `]}`
}

func (p *place) configure(servers ...string) {
	p.write(".pith/config.json", `{"mcpServers":{`+strings.Join(servers, ",")+`}}`)
	time.Sleep(2 * time.Millisecond) // a gateway looks at its config once a millisecond at most
}

func (p *place) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.home, name)
	must(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(p.t, os.WriteFile(path+".new", []byte(text), 0o600))
	must(p.t, os.Rename(path+".new", path))
}

// writeTools writes a catalog for mockserver. Each tool is its name, and then any further members.
func (p *place) writeTools(file string, tools ...string) {
	for i, tool := range tools {
		name, rest, _ := strings.Cut(tool, ",")
		tools[i] = `{"name":` + testkit.Quote(name) + `,"inputSchema":{"type":"object"}` + strings.TrimSuffix(","+rest, ",") + "}"
	}
	p.write(file, `{"tools":[`+strings.Join(tools, ",")+`]}`)
}

func (p *place) journal(server string) string {
	data, _ := os.ReadFile(filepath.Join(p.home, server+"-journal")) // none until it has run
	return string(data)
}

func (p *place) starts(server string) int { return strings.Count("\n"+p.journal(server), "\nstart ") }

func (p *place) calls(server string) int { return strings.Count(p.journal(server), `"tools/call"`) }

func (p *place) command(args ...string) *exec.Cmd {
	cmd := testkit.Pith(p.t, p.home, args...)
	cmd.Env = append(cmd.Env, p.env...)
	return cmd
}

// run returns the output of a command that must succeed.
func (p *place) run(args ...string) string {
	p.t.Helper()
	cmd, stderr := p.command(args...), new(strings.Builder)
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("pith %v: %v\n%s", args, err, stderr)
	}
	return string(out)
}

// raw connects a host that shows the bytes.
func (p *place) raw(args ...string) *testkit.Host {
	p.t.Helper()
	return testkit.Connect(p.t, p.command(append([]string{"serve"}, args...)...))
}

// client is the official SDK's.
type client struct {
	*mcp.ClientSession
	t                            *testing.T
	stderr                       testkit.Buffer
	toolChanges, resourceChanges atomic.Int32
}

func (p *place) serve(args ...string) *client {
	p.t.Helper()
	return connect(p.t, p.command(append([]string{"serve"}, args...)...))
}

func connect(t *testing.T, cmd *exec.Cmd) *client {
	t.Helper()
	c := &client{t: t}
	cmd.Stderr = &c.stderr
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { c.toolChanges.Add(1) },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { c.resourceChanges.Add(1) },
	}).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, &c.stderr)
	}
	t.Cleanup(func() {
		if c.Close(); t.Failed() && c.stderr.String() != "" || strings.Contains(c.stderr.String(), "DATA RACE") {
			t.Errorf("stderr:\n%.6000s", &c.stderr)
		}
	})
	return c
}

// try returns a call's text blocks, or the text of its failure.
func (c *client) try(tool, arguments string) (blocks []string, failed bool) {
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return []string{err.Error()}, true
	}
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			blocks = append(blocks, text.Text)
		}
	}
	return blocks, result.IsError
}

// call returns the text of a call that must succeed and hold each of wants.
func (c *client) call(tool, arguments string, wants ...string) string {
	c.t.Helper()
	return c.expect(false, tool, arguments, wants)
}

// refused is call for one that must fail.
func (c *client) refused(tool, arguments string, wants ...string) string {
	c.t.Helper()
	return c.expect(true, tool, arguments, wants)
}

func (c *client) expect(failure bool, tool, arguments string, wants []string) string {
	c.t.Helper()
	blocks, failed := c.try(tool, arguments)
	text := strings.Join(blocks, "\n")
	if failed != failure {
		c.t.Fatalf("%s %.300s: failed is %v:\n%.2000s", tool, arguments, failed, text)
	}
	testkit.Contains(c.t, text, wants...)
	return text
}

func (c *client) tools() map[string]*mcp.Tool {
	c.t.Helper()
	tools := map[string]*mcp.Tool{}
	for tool, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		tools[tool.Name] = tool
	}
	return tools
}

// via is the input of pith_call.
func via(tool, arguments string) string {
	return fmt.Sprintf(`{"tool":%s,"arguments":%s}`, testkit.Quote(tool), arguments)
}

func textInput(text string) string { return `{"text":` + testkit.Quote(text) + `}` }

var handlePattern = regexp.MustCompile(`_retrieve handle=([A-Za-z0-9]+)`)

func handleIn(t *testing.T, view string) string {
	t.Helper()
	found := handlePattern.FindStringSubmatch(view[strings.LastIndex(strings.TrimSpace(view), "\n")+1:])
	if found == nil {
		t.Fatalf("no handle in the last line of:\n%.2000s", view)
	}
	return found[1]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.500v, want %.500v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
