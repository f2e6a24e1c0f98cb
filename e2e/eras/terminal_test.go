//go:build unix

package eras

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/peer"
)

// converse runs cmd on a terminal. The script alternates what to wait for and what to type.
func converse(t *testing.T, cmd *exec.Cmd, script ...string) string {
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Skipf("no terminal can be opened: %v", err)
	}
	defer terminal.Close()
	screen, ended := new(testkit.Buffer), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(screen, terminal) // it ends with an error on Linux
	}()
	defer func() {
		if t.Failed() {
			t.Log(screen)
		}
	}()
	for read := 0; len(script) > 0; script = script[2:] {
		testkit.Eventually(t, script[0], func() bool { return strings.Contains(screen.String()[read:], script[0]) })
		read = len(screen.String())
		if _, err := io.WriteString(terminal, script[1]); err != nil {
			t.Fatal(err)
		}
	}
	if <-ended; cmd.Wait() != nil {
		t.Errorf("it exited with %v", cmd.ProcessState)
	}
	return screen.String()
}

func TestCallAsksInATerminal(t *testing.T) {
	t.Parallel()
	for _, era := range []string{peer.Old, peer.New} {
		for _, flag := range []string{"--no-daemon", "--no-daemon=false"} {
			t.Run(era+flag, func(t *testing.T) {
				t.Parallel()
				home := testkit.HomeWith(t, `"peer":`+peer.Stdio(t, era))
				t.Cleanup(func() { _ = testkit.Pith(t, home, "daemon", "stop").Run() })
				ask := func(kinds string) *exec.Cmd {
					return testkit.Pith(t, home, "call", flag, "peer", "ask", `{"tag":"Who are you?","ask":[`+kinds+`]}`)
				}
				screen := converse(t, ask(`"form","url","form"`),
					"name (string): ", "Zoë \"Z\"\n", "age (integer; optional): ", "old\n", "age (integer; optional): ", "36\n",
					`"green" for Sencha, "black" for Assam; default "green"): `, "\n", `"s" for Small, "l" for Large; optional): `, "\n",
					"Done? [y/N] ", "n\n",
					"name (string): ", "\x04")
				for _, part := range []string{"Who are you?", "That does not fit.", "https://example.com/consent", `accept map[age:36 name:Zoë "Z" tea:green]`, "decline map[", "cancel map["} {
					wantIn(t, screen, part)
				}

				var stderr strings.Builder
				unattended := ask(`"form"`)
				unattended.Stderr = &stderr
				stdout, err := unattended.Output()
				if err != nil {
					t.Error(err)
				}
				wantIn(t, string(stdout), "decline map[")
				wantIn(t, stderr.String(), "no terminal")
			})
		}
	}
}
