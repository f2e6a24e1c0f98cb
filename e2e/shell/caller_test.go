//go:build unix

package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// shell runs a script in the user's home, and returns its output.
func (u user) shell(script string) string {
	u.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Env, cmd.Dir = testkit.Env(u.t, u.home), u.home
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestTheDaemonFollowsAPathToWhereItLeadsNow(t *testing.T) {
	u := newUser(t)
	u.shell(`pith add here -- mockserver -journal calls; mkdir A C proj; ln -s A cur`)
	for _, step := range []struct{ change, from, want string }{
		{"true", "cur", "A/calls"},
		{"ln -sfn C cur", "cur", "C/calls"},
		{"true", "proj", "proj/calls"},
		{"mv proj proj.bak; mkdir proj", "proj", "proj/calls"},
		{"rm -r proj; mkdir proj", "proj", "proj/calls"},
	} {
		if got := u.shell(step.change + `; (cd ` + step.from + `; pith call here say --text "<$$>" >/dev/null 2>&1); grep -l "<$$>" A/* C/* proj*/* 2>/dev/null || true`); got != step.want {
			t.Errorf("after %s, the call from %s reached %q, want %s", step.change, step.from, got, step.want)
		}
	}

	u.shell(`for v in v1 v2; do printf '#!/bin/sh\nexec mockserver %s\n' $v > $v; chmod +x $v; done; ln -s v1 server; pith add linked -- ./server`)
	u.prints("call linked whoami", `"v1"`)
	u.shell("ln -sf v2 server")
	u.prints("call linked whoami", `"v2"`)
}

func TestAServerHasItsCallersUmask(t *testing.T) {
	u := newUser(t)
	u.run("add", "masked", "--", "sh", "-c", `exec mockserver "$(umask)"`)
	for _, mask := range []string{"022", "077", "000", "022"} {
		if got := u.shell("umask " + mask + "; pith call masked whoami"); !strings.Contains(got, mask+`"]`) {
			t.Errorf("with umask %s: %s", mask, got)
		}
	}
}
