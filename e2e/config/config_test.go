// Package config_test drives the commands that edit the config and read the
// store, and puts one state folder under many processes.
package config_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/testkit"
)

func TestScripts(t *testing.T) {
	testkit.Scripts(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// keep FILE stores a result as a call would, and sets $HANDLE.
		"keep": func(ts *testscript.TestScript, _ bool, args []string) {
			result := bytes.TrimSpace([]byte(ts.ReadFile(args[0])))
			originals := store.NewDisk(filepath.Join(ts.Getenv("HOME"), ".pith", "originals"), store.Limits{MaxBytes: store.DefaultMaxBytes})
			ts.Check(originals.Put(context.Background(), store.Original{Handle: store.Handle(result), Server: "ci", Tool: "jobs", Result: result}))
			ts.Setenv("HANDLE", store.Handle(result))
		},
		"exits": testkit.Exits,
		// private PATH... checks that only the user can read each path.
		"private": func(ts *testscript.TestScript, _ bool, args []string) {
			for _, path := range args {
				info, err := os.Stat(ts.MkAbs(path))
				if ts.Check(err); info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
					ts.Fatalf("%s has mode %v", path, info.Mode())
				}
			}
		},
	}})
}
