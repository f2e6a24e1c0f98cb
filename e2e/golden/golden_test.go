// Package golden freezes what people and models read, so that a change to it
// shows as a diff. go test ./e2e/golden -update rewrites the files.
package golden

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/cli"
	"github.com/pith/pith/internal/testkit"
)

const servers = `"mock":{"command":"mockserver","description":"A server for tests","excludeTools":["hang"]},
	"other":{"command":"mockserver","args":["-label","other"],"includeTools":["say","get_value"]}`

const faultyServers = servers + `,"off":{"command":"mockserver","disabled":true},
	"broken":{"command":"mockserver","args":["-fail","no licence"]},
	"missing":{"command":"no-such-program"},
	"slow":{"command":"mockserver","timeout":2}`

// listedHome returns a home whose catalogs are cached.
func listedHome(t *testing.T, servers string) string {
	home := testkit.HomeWith(t, servers)
	if output, err := testkit.Pith(t, home, "manifest").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return home
}

// steady replaces what differs from run to run.
func steady(t *testing.T, home, text string) string {
	text = strings.NewReplacer(home, "$HOME", testkit.Binary(t, ""), "$BIN").Replace(text)
	return regexp.MustCompile(`\d{4}-\d\d-\d\d`).ReplaceAllString(text, "DATE")
}

func TestHelp(t *testing.T) {
	var text strings.Builder
	home := t.TempDir()
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		output, err := testkit.Pith(t, home, append(strings.Fields(command.CommandPath())[1:], "--help")...).CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v", command.CommandPath(), err)
		}
		fmt.Fprintf(&text, "=== %s\n%s\n", command.CommandPath(), output)
		for _, sub := range command.Commands() {
			if !sub.Hidden && command.Name() != "completion" {
				visit(sub)
			}
		}
	}
	visit(cli.Root())
	testkit.Golden(t, "help", text.String())
}

func TestListings(t *testing.T) {
	home := listedHome(t, servers)
	var text strings.Builder
	show := func(title string, cmd *exec.Cmd) {
		host := testkit.StartHost(t, cmd)
		var greeting struct{ Instructions string }
		var list struct{ Tools []json.RawMessage }
		if json.Unmarshal(host.Initialize("2025-11-25").Result, &greeting) != nil || json.Unmarshal(host.Request("tools/list", "{}").Result, &list) != nil {
			t.Fatalf("%s lists nothing", title)
		}
		fmt.Fprintf(&text, "=== %s\n%s\n", title, greeting.Instructions)
		for _, tool := range list.Tools {
			fmt.Fprintf(&text, "%s\n", strings.ReplaceAll(string(tool), `\n`, "\n    "))
		}
		text.WriteString("\n")
		host.Close()
	}
	for _, words := range []string{
		"serve", "serve --no-prefix --servers other", "-c low mockserver", "-c medium mockserver", "-c high -n mock mockserver", "-c max mockserver",
		"--results smart -c max mockserver", "--cli-mode -n mock mockserver",
	} {
		show("pith "+words, testkit.Pith(t, home, strings.Fields(words)...))
	}
	for _, exposure := range []string{"compact", "full"} {
		if err := testkit.Pith(t, home, "config", "set", "exposure", exposure).Run(); err != nil {
			t.Fatal(err)
		}
		show("pith serve, exposure "+exposure, testkit.Pith(t, home, "serve"))
	}
	link := testkit.Pith(t, home, "serve", "--servers", "other")
	link.Args[0] = "mcptoon"
	show("mcptoon serve", link)
	testkit.Golden(t, "listings", steady(t, home, text.String()))
}

// script returns the lines of a file in testdata, but for empty ones and comments.
func script(t *testing.T, name string) (lines []string) {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestShell(t *testing.T) {
	home := listedHome(t, faultyServers)
	t.Cleanup(func() { _ = testkit.Pith(t, home, "daemon", "stop").Run() })
	var text strings.Builder
	for _, line := range script(t, "shell.txt") {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command("sh", "-c", line)
		cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = testkit.Env(t, home), home, &stdout, &stderr
		_ = cmd.Run() // its exit code is part of the text
		fmt.Fprintf(&text, "$ %s\n%s", line, &stdout)
		for line := range strings.Lines(stderr.String()) {
			text.WriteString("! " + line)
		}
		fmt.Fprintf(&text, "(exit %d)\n\n", cmd.ProcessState.ExitCode())
	}
	testkit.Golden(t, "shell", steady(t, home, text.String()))
}

func TestToolAnswers(t *testing.T) {
	home := listedHome(t, faultyServers)
	var text strings.Builder
	var host *testkit.Host
	handle := ""
	for _, line := range script(t, "tools.txt") {
		name, arguments, _ := strings.Cut(line, " ")
		if name == "pith" {
			host = testkit.Connect(t, testkit.Pith(t, home, strings.Fields(arguments)...))
			fmt.Fprintf(&text, "=== %s\n\n", line)
			continue
		}
		answer := host.Call(name, strings.ReplaceAll(arguments, "HANDLE", handle))
		if found := regexp.MustCompile(`handle=(\w+)`).FindStringSubmatch(answer.Text()); found != nil {
			handle = found[1]
		}
		fmt.Fprintf(&text, "> %s\n%s%s\n\n", line, map[bool]string{true: "(failed) "}[answer.Failed()], answer.Text())
	}
	testkit.Golden(t, "tools", steady(t, home, text.String()))
}
