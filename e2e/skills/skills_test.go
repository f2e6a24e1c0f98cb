// Package skills_test runs pith skills as a user would.
package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pith/pith/internal/testkit"
)

func writeSkill(dir, description, rest string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	text := fmt.Sprintf("---\nname: %s\ndescription: %s\n%s---\n", filepath.Base(dir), description, rest)
	return os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o644)
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	// skill DIR DESCRIPTION [VERSION] writes a skill.
	"skill": func(ts *testscript.TestScript, _ bool, args []string) {
		var version string
		if len(args) > 2 {
			version = "version: " + args[2] + "\n"
		}
		ts.Check(writeSkill(ts.MkAbs(args[0]), args[1], version))
	},
	// islink PATH checks that PATH is a link, broken or not.
	"islink": func(ts *testscript.TestScript, negated bool, args []string) {
		if _, err := os.Readlink(ts.MkAbs(args[0])); (err != nil) != negated {
			ts.Fatalf("readlink: %v", err)
		}
	},
	// only GLOB sets $FOUND to the one match.
	"only": func(ts *testscript.TestScript, _ bool, args []string) {
		matches, _ := filepath.Glob(ts.MkAbs(args[0]))
		if len(matches) != 1 {
			ts.Fatalf("matches: %q", matches)
		}
		ts.Setenv("FOUND", matches[0])
	},
}

func TestScripts(t *testing.T) {
	testkit.Scripts(t, testscript.Params{Dir: "testdata", Cmds: commands})
}
