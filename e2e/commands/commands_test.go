//go:build unix

// Package commands tests the shell commands that CLI mode and pith shim write.
package commands

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pith/pith/internal/testkit"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Scripts(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PITH_PROGRAM", testkit.Binary(t, "pith"))
			env.Setenv("BIN", filepath.Join(env.WorkDir, "home", ".local", "bin"))
			env.Setenv("PATH", env.Getenv("BIN")+":"+env.Getenv("PATH"))
			env.Defer(func() {
				stop := exec.Command(testkit.Binary(t, "pith"), "daemon", "stop")
				stop.Env = env.Vars
				_ = stop.Run() // most scripts start none
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "agent": agent},
	})
}

// exits CODE COMMAND… is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", append([]string{"-c", `want=$1; shift; "$@"; test $? = $want`, "sh"}, args...)...))
}

// agent ARGS… runs pith as an agent would until the script ends, and waits until it answers.
func agent(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command(ts.Getenv("PITH_PROGRAM"), args...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "PATH", "TMPDIR", "GORACE", "PITH_NO_KEYRING"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	var stderr testkit.Buffer
	cmd.Stderr = &stderr
	ts.Check(cmd.Start())
	ts.Defer(func() { stdin.Close(); _ = cmd.Wait() })
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if _, err := stdout.Read(make([]byte, 1024)); err != nil {
		_ = cmd.Wait()
		ts.Fatalf("pith ended: %s", &stderr)
	}
}

// shell is a scratch home, in which CLI mode writes its commands.
type shell struct {
	t    *testing.T
	home string
}

func newShell(t *testing.T) shell {
	t.Parallel()
	return shell{t, t.TempDir()}
}

func (s shell) cliMode(args ...string) *testkit.Host {
	return testkit.Connect(s.t, testkit.Pith(s.t, s.home, append([]string{"--cli-mode"}, args...)...))
}

func (s shell) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.home, name), args...)
	cmd.Env, cmd.Dir = testkit.Env(s.t, s.home), s.home
	return cmd
}

// expect runs a command, and checks its exit code and a part of its output.
func (s shell) expect(code int, part, name string, args ...string) {
	s.t.Helper()
	cmd := s.command(name, args...)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), part) {
		s.t.Errorf("%s %q: %v, want exit %d and %q in:\n%s", name, args, err, code, part, output)
	}
}

func (s shell) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.home, name)) // it may be yet to come
	return string(data)
}

func (s shell) await(name, part string) {
	s.t.Helper()
	testkit.Eventually(s.t, strconv.Quote(part)+" in "+name, func() bool { return strings.Contains(s.read(name), part) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
