//go:build unix

package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestANewInstanceIsAnnounced(t *testing.T) {
	u := newUser(t)
	warns := func(caller user, want string) {
		t.Helper()
		cmd, stderr := caller.command("call", "m", "say", "--text", "hi"), new(strings.Builder)
		cmd.Stderr = stderr
		if out, err := cmd.Output(); err != nil || string(out) != "hi\n" || (want == "") != (stderr.Len() == 0) ||
			want != "" && !strings.HasSuffix(stderr.String(), "new instance of m, without the state of earlier calls: "+want+"\n") {
			t.Errorf("got %q, %v and %q; want %q", out, err, stderr, want)
		}
	}
	warns(u, "")
	warns(u, "")
	elsewhere, otherwise := u, u
	elsewhere.dir, otherwise.env = "sub", []string{"TOKEN=a-secret-value"}
	if err := os.Mkdir(filepath.Join(u.home, "sub"), 0o700); err != nil {
		t.Fatal(err)
	}
	warns(otherwise, "the last one was started with another TOKEN")
	warns(otherwise, "")
	home, _ := filepath.EvalSymlinks(u.home)
	warns(elsewhere, "the last one serves calls from "+home)
	warns(u, "")
	_ = u.command("call", "m", "die").Run()
	warns(u, "the last one has ended")
	u.run("add", "m", "--force", "--", "mockserver")
	warns(u, "its definition has changed")
	pid := u.daemon().PID
	_ = syscall.Kill(pid, syscall.SIGKILL)
	u.awaitEnd(pid)
	warns(u, "the last one has ended, or is another daemon's")
	u.run("daemon", "stop")
	warns(u, "")
}

func TestADaemonThatDoesNotAnswer(t *testing.T) {
	u := newUser(t)
	long, stderr := u.startLongCall()
	pid := u.daemon().PID
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	silent := fmt.Sprintf("the daemon (pid %d) does not answer", pid)
	var callers sync.WaitGroup
	callers.Go(func() {
		if long.Wait() == nil || !strings.Contains(stderr.String(), silent+", so this call may have taken effect") {
			t.Errorf("the call in flight got: %s", stderr)
		}
	})
	callers.Go(func() {
		u.prints("call m say --text hi", silent+"\nhint: pith daemon stop ends it, and the next call starts another\nhi")
	})
	callers.Go(func() {
		if out, err := u.command("daemon", "status").CombinedOutput(); err == nil || !strings.Contains(string(out), silent) {
			t.Errorf("its status is %v: %s", err, out)
		}
	})
	callers.Wait()
	u.prints("daemon stop", fmt.Sprintf("(pid %d) did not answer, so it was killed", pid))
	u.awaitEnd(append(u.servers(), pid)...)
	u.prints("call m say --text again", "again")
}

func TestALongCallIsNoSilence(t *testing.T) {
	newUser(t).prints("call m sleep --n 6500 --text rested", "rested")
}

func TestStatusWhileServersStart(t *testing.T) {
	u := newUser(t)
	var callers sync.WaitGroup
	for i := range 8 {
		caller := u
		caller.env = []string{fmt.Sprint("CALLER=", i)}
		callers.Go(func() { caller.prints("call m say --text hi", "hi") })
		callers.Go(func() { u.prints("daemon status", "running") })
	}
	callers.Wait()
}
