//go:build linux

package soak

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pith/pith/internal/testkit"
)

// memoryCap is far less than the messages below would take if they were kept.
const memoryCap = 768 << 20

func capMemory(t *testing.T, h *testkit.Host) {
	t.Helper()
	if err := unix.Prlimit(h.Cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
		t.Fatal(err)
	}
}

func gigabyte(w io.Writer) {
	for range 1024 {
		if _, err := io.WriteString(w, strings.Repeat("x", 1<<20)); err != nil {
			return
		}
	}
}

func refuses(t *testing.T, response testkit.Message, limit string) {
	t.Helper()
	if !response.Failed() || !strings.Contains(response.Text(), limit) {
		t.Errorf("want a refusal that names %q, got %.300s", limit, response.Text())
	}
}

func TestLimitsOnStdio(t *testing.T) {
	testkit.SkipHeavy(t)
	home := t.TempDir()
	configure(t, home, 1, "")
	h := testkit.Connect(t, testkit.Pith(t, home, "serve"))
	first := h.Call("s0_whoami", "{}").Text() // the server starts without the cap
	capMemory(t, h)

	fmt.Fprint(h.Stdin, `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"s0_say","arguments":{"text":"`)
	gigabyte(h.Stdin)
	h.Write(`"}},"id":"huge"}`)
	refuses(t, h.Response(`"huge"`), "256 MiB")
	refuses(t, h.Call("s0_big", `{"n":270000000}`), "256 MiB")
	refuses(t, h.Call("s0_deep", `{"n":5000000}`), "10,000")
	refuses(t, h.Call("s0_echo", `{"options":`+strings.Repeat("[", 5_000_000)+strings.Repeat("]", 5_000_000)+`}`), "10,000")
	for _, filter := range []string{"[repeat(.)]", "def f: [f]; f", "last(repeat(1))"} {
		refuses(t, h.Call("pith_call", `{"tool":"s0_rows","arguments":{"n":3},"jq":"`+filter+`"}`), "jq")
	}
	if last := h.Call("s0_whoami", "{}").Text(); last != first {
		t.Errorf("the server was %s and is now %s", first, last)
	}
}

func TestLimitsOnHTTP(t *testing.T) {
	testkit.SkipHeavy(t)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, id, _ := strings.Cut(string(body), `"id":`)
		id, _, _ = strings.Cut(id, ",")
		switch name := r.Header.Get("Mcp-Name"); name {
		case "json", "events":
			if name == "events" {
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, "data: ")
			}
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":`, id, `,"result":{"text":"`)
			gigabyte(w)
			fmt.Fprint(w, "\"}}\n\n")
		default:
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":`, id, `,"result":{"supportedVersions":["2026-07-28"],"tools":[{"name":"json"},{"name":"events"},{"name":"small"}]}}`)
		}
	}))
	defer remote.Close()
	h := testkit.Connect(t, testkit.Pith(t, t.TempDir(), remote.URL))
	capMemory(t, h)
	refuses(t, h.Call("json", "{}"), "256 MiB")
	refuses(t, h.Call("events", "{}"), "256 MiB")
	if after := h.Call("small", "{}"); after.Failed() {
		t.Errorf("afterwards: %s", after.Text())
	}
}
