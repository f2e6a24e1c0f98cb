// Package shell tests the commands that search and call tools, and their daemon.
package shell

import (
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
			env.Setenv("PITH_NO_DAEMON", "1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": testkit.Exits,
			// last NAME sets a variable to the last line of stdout.
			"last": func(ts *testscript.TestScript, _ bool, args []string) {
				text := strings.TrimSpace(ts.ReadFile("stdout"))
				ts.Setenv(args[0], text[strings.LastIndex(text, "\n")+1:])
			},
		},
	})
}
