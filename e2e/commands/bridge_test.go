//go:build unix

package commands

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// bridge is what the private file of a running bridge says.
type bridge struct{ Address, Token, path string }

func (s shell) bridge(name string) (b bridge) {
	files := must(filepath.Glob(filepath.Join(s.home, ".pith", "bridges", name, "*.json")))
	if len(files) != 1 || json.Unmarshal(must(os.ReadFile(files[0])), &b) != nil {
		s.t.Fatalf("the bridges of %s are %q", name, files)
	}
	b.path = files[0]
	return b
}

func (b bridge) post(body string, adjust func(*http.Request)) (status int, text string) {
	request := must(http.NewRequest(http.MethodPost, "http://"+b.Address+"/exec", strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+b.Token)
	adjust(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestTheOneToolExplainsTheCommand(t *testing.T) {
	s := newShell(t)
	host := s.cliMode(`{"mcpServers": {"Wiki": {"command": "mockserver", "excludeTools": ["delete_*"]}}}`)
	var list struct {
		Tools []struct{ Name, Description string }
	}
	if _ = json.Unmarshal(host.Request("tools/list", "{}").Result, &list); len(list.Tools) != 1 || list.Tools[0].Name != "wiki_help" ||
		!strings.Contains(list.Tools[0].Description, filepath.Join(s.home, "wiki")+" SUBCOMMAND") {
		t.Fatalf("it lists %+v", list)
	}
	s.expect(0, host.Call("wiki_help", "{}").Text(), "wiki", "--help")
	s.expect(2, "no subcommand", "wiki", "delete_item", "--id", "1")
	if answer := host.Call("say", `{"text":"a"}`); !answer.Failed() || !strings.Contains(answer.Text(), "wiki_help") {
		t.Errorf("a direct call gave %s", answer.Result)
	}
	s.expect(0, "added", "wiki", "add-tool", "--text", "lateTool")
	s.expect(0, "lateTool", "wiki", "late-tool")
	if listed := host.Request("tools/list", "{}").Result; !strings.Contains(string(listed), "late-tool") {
		t.Errorf("it lists %s", listed)
	}
}

func TestTheBridgeIsGuarded(t *testing.T) {
	s := newShell(t)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(free.Addr().String())
	args := []string{"--cli-mode", "--cli-port", port, "-n", "wiki", "-e", "API_TOKEN=hunter2hunter2", "--", "mockserver", "-journal", "journal"}
	if output, err := testkit.Pith(t, s.home, args...).CombinedOutput(); err == nil || !strings.Contains(string(output), "another --cli-port") || s.read("wiki") != "" {
		t.Errorf("on a busy port: %v, %s", err, output)
	}
	free.Close()
	s.cliMode(args[1:]...)
	b := s.bridge("wiki")
	if b.Address != "127.0.0.1:"+port || must(os.Stat(b.path)).Mode().Perm() != 0o600 || must(os.Stat(filepath.Dir(b.path))).Mode().Perm() != 0o700 {
		t.Errorf("the bridge is at %s, or its file is not private", b.Address)
	}
	if script := s.read("wiki"); strings.Count(script, "\n") != 2 || strings.Contains(script, b.Token) || strings.Contains(script, "hunter2") {
		t.Errorf("the script is %q", script)
	}

	const call = `{"argv":["say","--text","hello"]}`
	for name, refused := range map[string]struct {
		status int
		adjust func(*http.Request)
	}{
		"no token":    {401, func(r *http.Request) { r.Header.Del("Authorization") }},
		"wrong token": {401, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+b.Token[1:]) }},
		"host":        {403, func(r *http.Request) { r.Host = "other.example:" + port }},
		"origin":      {403, func(r *http.Request) { r.Header.Set("Origin", "https://other.example") }},
		"null origin": {403, func(r *http.Request) { r.Header.Set("Origin", "null") }},
	} {
		if status, text := b.post(call, refused.adjust); status != refused.status {
			t.Errorf("%s: %d %s", name, status, text)
		}
	}
	if strings.Contains(s.read("journal"), "tools/call") {
		t.Error("a refused call ran")
	}
	for body, want := range map[string]int{call: 200, `{"argv":`: 400, `{"command":"other","argv":[]}`: 400, `{"argv":["raw-error","--text","{}"]}`: 422} {
		if status, text := b.post(body, func(*http.Request) {}); status != want {
			t.Errorf("%s: %d %s", body, status, text)
		}
	}
	s.expectHealthy(b)
}

func (s shell) expectHealthy(b bridge) {
	response, err := http.Get("http://" + b.Address + "/health")
	if err != nil {
		s.t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		s.t.Errorf("/health: %s", response.Status)
	}
}

func TestACommandReachesItsOwnAgentsInstance(t *testing.T) {
	s := newShell(t)
	// An agent is a shell that starts pith, and runs the command when it is told to.
	const agent = `exec 3<&0
WHO=$1 pith --cli-mode -n wiki mockserver <&3 &
read go <$1.go
sh -c './wiki whoami --text WHO' >$1.out 2>&1
wait`
	for _, who := range []string{"first", "second"} {
		if err := syscall.Mkfifo(filepath.Join(s.home, who+".go"), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", agent, "sh", who)
		cmd.Env, cmd.Dir = testkit.Env(t, s.home), s.home
		testkit.Connect(t, cmd)
	}
	for _, who := range []string{"first", "second"} {
		must(os.OpenFile(filepath.Join(s.home, who+".go"), os.O_WRONLY, 0)).Close()
		s.await(who+".out", "\n")
		if output := s.read(who + ".out"); !strings.Contains(output, "value="+who) {
			t.Errorf("the %s agent got %s", who, output)
		}
	}
	s.expect(0, "value=second", "wiki", "whoami", "--text", "WHO") // from outside both, the newest
}

func TestTheCommandOutlivesOneOfTwoInstances(t *testing.T) {
	s := newShell(t)
	older, newer := s.cliMode("-n", "wiki", "-e", "WHO=older", "mockserver"), s.cliMode("-n", "wiki", "mockserver")
	newer.Close()
	s.expect(0, "value=older", "wiki", "whoami", "--text", "WHO")
	older.Close()
	s.expect(1, "has stopped", "wiki", "--help")
	if left := must(os.ReadDir(filepath.Join(s.home, ".pith", "bridges", "wiki"))); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestAKilledPith(t *testing.T) {
	s := newShell(t)
	host := s.cliMode("-n", "wiki", "--", "mockserver", "-journal", "journal")
	b := s.bridge("wiki")
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		s.expect(1, "may have taken effect", "wiki", "sleep", "--n", "60000")
	}()
	s.await("journal", "tools/call")
	if err := host.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-answered
	host.Close()

	// Whoever has its port now must hear nothing.
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a stranger got the call") }))
	defer stranger.Close()
	moved := strings.Replace(string(must(os.ReadFile(b.path))), b.Address, stranger.Listener.Addr().String(), 1)
	if err := os.WriteFile(b.path, []byte(moved), 0o600); err != nil {
		t.Fatal(err)
	}
	s.expect(1, "has stopped", "wiki", "say", "--text", "a")
	if _, err := os.Stat(b.path); err == nil {
		t.Error("the dead bridge's file stays")
	}
}

func TestAnInterruptedCommandCancelsItsCall(t *testing.T) {
	s := newShell(t)
	s.cliMode("-n", "wiki", "--", "mockserver", "-journal", "journal")
	cmd := s.command("wiki", "sleep", "--n", "60000")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.await("journal", "tools/call")
	if cmd.Process.Signal(syscall.SIGTERM) != nil || cmd.Wait() == nil {
		t.Error("the command did not fail")
	}
	s.await("journal", "notifications/cancelled")
}

func TestInputIsNeverAltered(t *testing.T) {
	s := newShell(t)
	s.cliMode("-n", "wiki", "mockserver")
	s.expect(2, "not UTF-8", "wiki", "say", "--text", "caf\xe9")
	const text = "a\n\"b\" $(c) `d` \\ 世界 * "
	s.expect(0, text+"\n", "wiki", "say", "--text", text)
	utf16 := "\xff\xfe" + strings.Join(strings.Split(`{"text":"wide"}`, ""), "\x00") + "\x00"
	for input, want := range map[string]string{utf16: "wide\n", "\ufeff{\r\n\"text\": \"marked\"}\r\n": "marked\n", "{\"text\":\"\xe9\"}": "not UTF-8"} {
		cmd := s.command("wiki", "say", "--json", "-")
		cmd.Stdin = strings.NewReader(input)
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("%q gave %q", input, output)
		}
	}
}

func TestARealServer(t *testing.T) {
	s := newShell(t)
	s.cliMode("-n", "files", "--", testkit.Tool(t, "node"), testkit.Tool(t, "mcp-server-filesystem"), s.home)
	note := filepath.Join(s.home, "note.txt")
	s.expect(0, "note.txt", "files", "write-file", "--path", note, "--content", "007\ntrue")
	s.expect(0, "+false", "files", "edit-file", "--path", note, "--edits", `{"oldText":"true","newText":"false"}`, "--dry-run")
	s.expect(0, "true\n", "files", "read_text_file", "--path="+note, "--tail", "1")
	s.expect(1, "ENOENT", "files", "read-text-file", "--path", note+".gone")
}
