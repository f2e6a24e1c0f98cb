//go:build linux

// Package soak holds the tests that wear pith out: many calls among failing
// servers, many processes on one home, and messages beyond the limits.
package soak

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pith/pith/internal/testkit"
)

// configure writes a config of mock servers s0, s1, … that journal to home.
func configure(t *testing.T, home string, servers int, extra string) {
	t.Helper()
	var entries []string
	for i := range servers {
		entries = append(entries, fmt.Sprintf(`"s%d":{"command":"mockserver","args":["-journal","s%d.journal","-era",%q]%s}`, i, i, []string{"legacy", "modern"}[i%2], extra))
	}
	if err := os.Mkdir(filepath.Join(home, ".pith"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, ".pith", "config.json"), []byte(`{"mcpServers":{`+strings.Join(entries, ",")+`}}`), 0o600); err != nil {
		t.Fatal(err)
	}
}

func status(pid int, field string) int {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(data), field+":")
	value, _ := strconv.Atoi(append(strings.Fields(rest), "")[0])
	return value
}

func children(pid int) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if child, err := strconv.Atoi(entry.Name()); err == nil && status(child, "PPid") == pid {
			pids = append(pids, child)
		}
	}
	return pids
}

// host counts every answer that each call gets.
type host struct {
	t     *testing.T
	cmd   *exec.Cmd
	in    io.WriteCloser
	room  chan struct{} // bounds the calls in flight
	pause sync.Mutex    // held while it does not read

	mu        sync.Mutex
	answers   map[int]int
	cancelled map[int]bool
	succeeded int
}

func serve(t *testing.T, home string, inFlight int) (h *host, stderr *testkit.Buffer) {
	h = &host{t: t, cmd: testkit.Pith(t, home, "serve"), room: make(chan struct{}, inFlight), answers: map[int]int{}, cancelled: map[int]bool{}}
	h.in, _ = h.cmd.StdinPipe()
	out, _ := h.cmd.StdoutPipe()
	stderr = new(testkit.Buffer)
	h.cmd.Stderr = stderr
	if err := h.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.cmd.Process.Kill() }) // if the test ends early
	go h.read(out)
	return h, stderr
}

var marker = regexp.MustCompile(`call-(\d+)\.`)

func (h *host) read(out io.Reader) {
	for lines := bufio.NewReaderSize(out, 1<<20); ; {
		h.pause.Lock()
		h.pause.Unlock() //nolint:staticcheck // only waits for the pause to end
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var m testkit.Message
		if err := json.Unmarshal(line, &m); err != nil {
			h.t.Errorf("pith wrote %.200s: %v", line, err)
		}
		id, err := strconv.Atoi(string(m.ID))
		if err != nil {
			continue
		}
		ok := !m.Failed()
		if found := marker.FindSubmatch(line); ok && found != nil && string(found[1]) != string(m.ID) {
			h.t.Errorf("call %d got the answer %.200s", id, line)
		}
		h.mu.Lock()
		if h.answers[id]++; ok {
			h.succeeded++
		}
		waited := h.answers[id] == 1 && !h.cancelled[id]
		h.mu.Unlock()
		if waited {
			<-h.room
		}
	}
}

func (h *host) send(id int, tool, arguments string) {
	fmt.Fprintf(h.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, arguments)
}

func (h *host) call(id int, server, tool string, n int) {
	h.send(id, "pith_call", fmt.Sprintf(`{"tool":"%s_%s","arguments":{"text":"call-%d.","n":%d}}`, server, tool, id, n))
}

func (h *host) cancel(id int) {
	fmt.Fprintf(h.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
}

func (h *host) reserve() {
	select {
	case h.room <- struct{}{}:
	case <-time.After(time.Minute):
		h.t.Fatal("calls went unanswered")
	}
}

// drain waits until every call that was not cancelled has its answer.
func (h *host) drain() {
	for range cap(h.room) {
		h.reserve()
	}
	for range cap(h.room) {
		<-h.room
	}
}

func (h *host) storm(random *rand.Rand, from, to, servers int) {
	for id := from; id < to; id++ {
		server, roll := fmt.Sprint("s", random.IntN(servers)), random.IntN(10_000)
		if roll < 200 {
			h.mu.Lock()
			h.cancelled[id] = true
			h.mu.Unlock()
			h.call(id, server, "sleep", random.IntN(5))
			h.cancel(id)
			continue
		}
		h.reserve()
		switch roll -= 200; {
		case roll < 1:
			h.call(id, server, "hang", 0)
		case roll < 3:
			h.pause.Lock()
			time.AfterFunc(100*time.Millisecond, h.pause.Unlock)
			h.call(id, server, "big", 2_000_000)
		case roll < 13:
			h.call(id, server, "die", 0)
		case roll < 18:
			if running := children(h.cmd.Process.Pid); running != nil {
				_ = syscall.Kill(running[random.IntN(len(running))], syscall.SIGKILL) // it may just have died
			}
			h.call(id, server, "say", 0)
		case roll < 40:
			h.call(id, server, "print", 3000) // garbage on stdout, a flood on stderr
		case roll < 60:
			h.call(id, server, "rows", 300)
		case roll < 600:
			h.call(id, server, "sleep", random.IntN(10))
		default:
			h.call(id, server, "say", 0)
		}
	}
	h.drain()
}

type footprint struct{ descriptors, children, kilobytes int }

// atRest measures pith with each server started afresh and nothing in flight.
func (h *host) atRest(firstID, servers int) footprint {
	pid := h.cmd.Process.Pid
	for _, child := range children(pid) {
		_ = syscall.Kill(child, syscall.SIGKILL) // some hang
	}
	time.Sleep(time.Second)
	for i := range servers {
		h.reserve()
		h.call(firstID+i, fmt.Sprint("s", i), "say", 0)
	}
	h.drain()
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return footprint{len(descriptors), len(children(pid)), status(pid, "RssAnon")}
}

func TestMixedCallsAmongFailingServers(t *testing.T) {
	const servers = 20
	calls := 100_000
	if testkit.UnderRace() || testing.Short() {
		calls = 5000
	}
	home := t.TempDir()
	configure(t, home, servers, `,"timeout":1`)
	h, stderr := serve(t, home, 2000)

	random := rand.New(rand.NewPCG(1, 2))
	h.storm(random, 0, calls/5, servers)
	early := h.atRest(calls, servers)
	h.storm(random, calls/5, calls, servers)
	late := h.atRest(calls+servers, servers)
	running := children(h.cmd.Process.Pid)

	// SIGABRT makes Go list every goroutine.
	_ = h.cmd.Process.Signal(syscall.SIGABRT)
	_ = h.cmd.Wait()
	goroutines := strings.Count(stderr.String(), "\ngoroutine ")
	t.Logf("%d of %d calls succeeded and %d were cancelled; after a fifth %+v, at the end %+v and %d goroutines", h.succeeded, calls, len(h.cancelled), early, late, goroutines)
	if late.children != servers || late.descriptors > early.descriptors+4 || goroutines == 0 || goroutines > 6*servers+70 || !testkit.UnderRace() && late.kilobytes > early.kilobytes+16_000 {
		t.Error("pith has grown")
	}
	if h.succeeded < calls/3 || strings.Contains(stderr.String(), "DATA RACE") {
		t.Errorf("too few calls succeeded, or there was a race:\n%.3000s", stderr.String()[max(0, strings.Index(stderr.String(), "DATA RACE")):])
	}
	for id := range calls {
		if got := h.answers[id]; got > 1 || got == 0 && !h.cancelled[id] {
			t.Fatalf("call %d got %d answers", id, got)
		}
	}
	received := map[string]bool{}
	journals, _ := filepath.Glob(filepath.Join(home, "*.journal"))
	for _, journal := range journals {
		text, _ := os.ReadFile(journal)
		for _, call := range marker.FindAllString(string(text), -1) {
			if received[call] {
				t.Fatalf("%s was sent twice", call)
			}
			received[call] = true
		}
	}
	if len(received) < h.succeeded {
		t.Errorf("the journals hold only %d calls", len(received))
	}
	for _, child := range running {
		testkit.Eventually(t, "the servers' end", func() bool { return status(child, "VmRSS") == 0 })
	}
}
