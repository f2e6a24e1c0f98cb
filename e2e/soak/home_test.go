//go:build linux

package soak

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pith/pith/internal/testkit"
)

var handleIn = regexp.MustCompile(`pith_retrieve handle=(\w+)`)

// life runs one pith until it is killed, and reports each answer to rows(n).
func life(cmd *exec.Cmd, random *rand.Rand, answered func(n int, text string)) error {
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _ = cmd.Wait() }() // it was killed
	for lines, left := bufio.NewReader(out), 1+random.IntN(8); ; left-- {
		if left == 0 { // somewhere in the calls that follow
			time.AfterFunc(time.Duration(random.IntN(20_000))*time.Microsecond, func() { _ = cmd.Process.Kill() })
		}
		n := 400 + random.IntN(150)
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s%d_rows","arguments":{"n":%d}}}`+"\n", random.IntN(2), n)
		var m testkit.Message
		if line, err := lines.ReadBytes('\n'); err != nil || json.Unmarshal(line, &m) != nil {
			return nil
		}
		answered(n, m.Text())
	}
}

// limited runs cmd with a cap on the size of files, which fails writes part-way as a full disk does.
func limited(cmd *exec.Cmd, blocks int) *exec.Cmd {
	cmd.Args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, blocks), "sh"}, cmd.Args...)
	cmd.Path = "/bin/sh"
	return cmd
}

func TestEightProcessesOnOneHome(t *testing.T) {
	testkit.SkipHeavy(t) // the race detector sees nothing between processes
	for _, disk := range []string{"with failing writes", "on a full disk"} {
		t.Run(disk, func(t *testing.T) {
			home := t.TempDir()
			if disk == "on a full disk" {
				if err := syscall.Mount("tmpfs", home, "tmpfs", 0, "size=700k"); err != nil {
					t.Skipf("a small disk cannot be mounted: %v", err)
				}
				defer func() { _ = syscall.Unmount(home, syscall.MNT_DETACH) }()
			}
			shareHome(t, home, disk == "with failing writes")
		})
	}
}

func shareHome(t *testing.T, home string, capFiles bool) {
	config := filepath.Join(home, ".pith", "config.json")
	configure(t, home, 2, "")
	text, _ := os.ReadFile(config)
	if err := os.WriteFile(config, regexp.MustCompile(`"-journal","[^"]*",`).ReplaceAll(text, nil), 0o600); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	handles, whole := map[string]int{}, map[int]string{}
	var workers sync.WaitGroup
	for worker := range 8 {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(3, uint64(worker)))
			for round := range 4 {
				cmd := testkit.Pith(t, home, "serve")
				if capFiles && (worker+round)%3 == 0 {
					cmd = limited(cmd, 1+random.IntN(30))
				}
				setting := testkit.Pith(t, home, "policy", "set", "s0", fmt.Sprint("tool", worker), "raw")
				if setting.Start() == nil && round > 0 {
					time.AfterFunc(time.Duration(random.IntN(40))*time.Millisecond, func() { _ = setting.Process.Kill() })
				}
				err := life(cmd, random, func(n int, text string) {
					mu.Lock()
					defer mu.Unlock()
					if found := handleIn.FindStringSubmatch(text); found != nil {
						handles[found[1]] = n
					} else {
						whole[n] = text
					}
				})
				if _ = setting.Wait(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	workers.Wait()
	if t.Logf("%d handles were handed out, and %d results went out whole", len(handles), len(whole)); len(handles) == 0 || len(whole) == 0 {
		t.Fatal("the run did not cover both")
	}

	direct := testkit.Connect(t, exec.Command(testkit.Binary(t, "mockserver")))
	original := func(n int) string { return direct.Call("rows", fmt.Sprintf(`{"n":%d}`, n)).Text() }
	for n, text := range whole {
		if text != original(n) {
			t.Fatalf("a result with no handle is not whole: %.300s", text)
		}
	}
	for handle, n := range handles {
		if got, err := testkit.Pith(t, home, "retrieve", handle).Output(); err != nil || string(got) != original(n) {
			t.Fatalf("handle %s gave %.100s, %v", handle, got, err)
		}
	}
	for _, command := range []string{"policy list", "retrieve --list", "manifest", "report"} {
		var stderr strings.Builder
		cmd := testkit.Pith(t, home, strings.Fields(command)...)
		if cmd.Stderr = &stderr; cmd.Run() != nil || strings.Contains(stderr.String(), "warning") {
			t.Errorf("pith %s: %s", command, &stderr)
		}
	}
	_ = filepath.WalkDir(filepath.Join(home, ".pith"), func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
		if data, _ := os.ReadFile(path); strings.Contains(path, "catalogs") && strings.HasSuffix(path, ".json") && !json.Valid(data) {
			t.Errorf("%s is corrupt", path)
		}
		return nil
	})
}
