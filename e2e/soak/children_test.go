//go:build linux

package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/testkit"
)

// work makes calls that need a child of pith's own or the store, and that end in each way.
func (h *host) work(random *rand.Rand, from, to int, handle string) {
	for id := from; id < to; id++ {
		text := fmt.Sprintf("call-%d.", id)
		script := func(code string) [2]string {
			return [2]string{"pith_run", `{"code":` + testkit.Quote(strings.ReplaceAll(code, "TEXT", testkit.Quote(text))) + `}`}
		}
		filter := func(jq string) [2]string {
			return [2]string{"pith_retrieve", fmt.Sprintf(`{"handle":%q,"jq":%q}`, handle, jq)}
		}
		endless := [][2]string{script(`for (;;) {}`), script(`await tools.s0.sleep({n: 60000})`), filter(`last(repeat(1))`)}
		if roll := random.IntN(8 * len(endless)); roll < len(endless) {
			h.mu.Lock()
			h.cancelled[id] = true
			h.mu.Unlock()
			h.send(id, endless[roll][0], endless[roll][1])
			defer h.cancel(id) // by then it runs
			continue
		}
		calls := [][2]string{
			script(`return await tools.s0.set_value({text: TEXT})`),
			script(`return (await Promise.all([1, 2, 3].map(n => tools.s1.rows({n: n * 100})))).length`),
			script(`tools.s1.say({text: TEXT}); throw new Error("early")`),
			script(`const f = () => 1 + f(); f()`),
			filter(`map(.id) | length`),
			filter(`error("no")`),
			{"pith_call", `{"tool":"s1/rows","arguments":{"n":300},"jq":".[7]"}`},
			{"pith_call", fmt.Sprintf(`{"tool":"s0/set_value","arguments":{"text":{"$from":%q,"jq":%q}}}`, handle, testkit.Quote(text))},
		}
		h.reserve()
		call := calls[random.IntN(len(calls))]
		h.send(id, call[0], call[1])
	}
	h.drain()
}

// hooks runs Claude Code's hook on the same home, and returns how many results it shortened.
func hooks(t *testing.T, home string, count int) (shortened int) {
	for n := range count {
		rows := make([]string, 400+n)
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"id": %d, "title": "Order %d"}`, i, i*7919)
		}
		cmd := testkit.Pith(t, home, "hook")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":"PostToolUse","tool_name":"mcp__shop__list","tool_input":{},`+
			`"tool_response":[{"type":"text","text":%q}],"tool_use_id":"call_%d"}`, home, "["+strings.Join(rows, ", ")+"]", n))
		if out, err := cmd.Output(); err != nil {
			t.Errorf("the hook: %v", err)
		} else if bytes.Contains(out, []byte("updatedToolOutput")) {
			shortened++
		}
	}
	return shortened
}

func TestFiltersScriptsHooksAndTheLogLeaveNothing(t *testing.T) {
	const servers, round = 2, 25
	rounds := 20
	if testkit.UnderRace() || testing.Short() {
		rounds = 5
	}
	home := t.TempDir()
	configure(t, home, servers, "")
	for name, text := range map[string]string{".claude.json": `{"mcpServers":{"pith":{"command":"pith","args":["serve"]}}}`, ".claude/settings.json": `{"permissions":{"allow":["mcp__pith__pith_retrieve"]}}`} {
		if err := atomicfile.WritePrivate(filepath.Join(home, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	run := func(args ...string) []byte {
		out, err := testkit.Pith(t, home, args...).Output()
		if err != nil {
			t.Fatalf("pith %v: %v", args, err)
		}
		return out
	}
	run("config", "set", "scripts", "on")
	handle := string(handleIn.FindSubmatch(run("call", "--no-daemon", "s1", "rows", "--n", "300", "--store"))[1])

	h, stderr := serve(t, home, 8)
	var hooked sync.WaitGroup
	shortened := 0
	hooked.Go(func() { shortened = hooks(t, home, 3*rounds) })
	random, calls := rand.New(rand.NewPCG(5, 6)), rounds*round
	var early footprint
	for i := range rounds {
		if h.work(random, i*round, (i+1)*round, handle); i == rounds/5 {
			early = h.settled(calls, servers)
		}
	}
	late := h.settled(calls+servers, servers)
	hooked.Wait()
	_ = h.cmd.Process.Signal(syscall.SIGABRT) // Go then lists every goroutine
	_ = h.cmd.Wait()
	goroutines := strings.Count(stderr.String(), "\ngoroutine ")
	t.Logf("%d of %d calls succeeded and %d were cancelled; after a fifth %+v, at the end %+v and %d goroutines", h.succeeded, calls, len(h.cancelled), early, late, goroutines)
	if late.descriptors > early.descriptors+4 || goroutines > 6*servers+70 || !testkit.UnderRace() && late.kilobytes > early.kilobytes+16_000 {
		t.Error("pith has grown")
	}
	if h.succeeded < calls/3 || shortened != 3*rounds || strings.Contains(stderr.String(), "DATA RACE") {
		t.Errorf("too few calls succeeded, the hook shortened only %d results, or there was a race", shortened)
	}

	var log []struct {
		Server, Tool, Outcome string
	}
	if err := json.Unmarshal(run("log", "--json"), &log); err != nil {
		t.Fatal(err)
	}
	logged := map[string]int{}
	for _, entry := range log {
		logged[entry.Server+"/"+entry.Tool+" "+entry.Outcome]++
	}
	journal, _ := os.ReadFile(filepath.Join(home, "s0.journal"))
	if writes := bytes.Count(journal, []byte(`"name":"set_value"`)); writes == 0 || logged["s0/set_value ok"] != writes || logged["shop/list ok"] != 3*rounds {
		t.Errorf("the server got %d writes and the hook %d results, but the log holds %v", writes, 3*rounds, logged)
	}
	_ = filepath.WalkDir(home, func(path string, _ fs.DirEntry, _ error) error {
		if strings.Contains(strings.TrimPrefix(path, home), "tmp") {
			t.Errorf("%s was left behind", path)
		}
		return nil
	})
}

// settled waits until pith's own children have ended by themselves, and then measures it.
func (h *host) settled(firstID, servers int) footprint {
	testkit.Eventually(h.t, "the end of every filter and script", func() bool { return len(children(h.cmd.Process.Pid)) == servers })
	return h.atRest(firstID, servers)
}
