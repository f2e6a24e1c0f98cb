package agents_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/testkit"
)

type home struct {
	*testing.T
	dir string
}

func newSampleHome(t *testing.T) home {
	h := home{t, t.TempDir()}
	if err := sampleHome(h.dir); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h home) command(args ...string) *exec.Cmd { return testkit.Pith(h, h.dir, args...) }

func (h home) run(args ...string) string {
	h.Helper()
	out, err := h.command(args...).CombinedOutput()
	if err != nil {
		h.Fatalf("pith %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (h home) snapshot() map[string]string {
	tree, err := snapshot(h.dir)
	if err != nil {
		h.Fatal(err)
	}
	return tree
}

// killAfter kills a command once it has saved the journal that many times, and
// reports whether it was still running.
func (h home) killAfter(saves int, args ...string) bool {
	journal := filepath.Join(h.dir, ".pith", "takeover.json")
	last, _ := os.ReadFile(journal)
	cmd := h.command(args...)
	if err := cmd.Start(); err != nil {
		h.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for saves > 0 && len(exited) == 0 {
		if now, _ := os.ReadFile(journal); len(now) != len(last) {
			last, saves = now, saves-1
		} else {
			time.Sleep(200 * time.Microsecond)
		}
	}
	_ = cmd.Process.Kill()
	return <-exited != nil
}

func TestAKillLeavesEachFileWholeAndRestoreAbleToFinish(t *testing.T) {
	t.Parallel()
	h := newSampleHome(t)
	takeOver := []string{"quickstart", "--no-check"}
	before := h.snapshot()
	h.run(takeOver...)
	after := h.snapshot()
	h.run("restore")
	kills := 0
	for _, saves := range []int{1, 2, 4, 7} {
		for _, args := range [][]string{takeOver, {"restore"}} {
			if args[0] == "restore" {
				h.run(takeOver...)
			}
			if h.killAfter(saves, args...) {
				kills++
			}
			for path, content := range h.snapshot() {
				if !slices.Contains([]string{before[path], after[path]}, content) && !strings.Contains(path, atomicfile.TempPrefix) {
					t.Fatalf("killing %s left %s as %q", args[0], path, content)
				}
			}
			h.run("restore")
			if paths := differences(before, h.snapshot()); len(paths) > 0 {
				t.Fatalf("after killing %s at save %d, restore left %v", args[0], saves, paths)
			}
		}
	}
	if kills == 0 {
		t.Error("every command ended before it could be killed")
	}
}

func TestCommandsAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	h := newSampleHome(t)
	before := h.snapshot()
	var running []*exec.Cmd
	for _, args := range [][]string{{"quickstart", "--no-check"}, {"sync"}, {"off"}, {"quickstart", "--no-check"}, {"restore"}} {
		cmd := h.command(args...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		running = append(running, cmd)
	}
	for _, cmd := range running {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %v", cmd.Args, err)
		}
	}
	h.run("restore")
	if paths := differences(before, h.snapshot()); len(paths) > 0 {
		t.Errorf("restore left %v", paths)
	}
}
