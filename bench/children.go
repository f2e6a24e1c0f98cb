package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// filters measures what the child process adds to a call with a filter.
func (r *rig) filters() {
	r.pith("echo", "add", "e", "--force", "--", r.echo())
	p := connect(r.command("echo", "pith", "serve"), gatewayParams)
	defer p.close()
	times := inTurns(301,
		runTime(func() *exec.Cmd { return r.command("none", "empty") }, ""),
		p.timed(`{"name":"pith_call","arguments":{"tool":"e_echo","arguments":{"text":"hello"},"jq":"$text | ascii_upcase"}}`, "HELLO"))
	r.figures = append(r.figures, figure{name: "Small call with a jq filter, gateway", unit: "ms", value: times[1], baseline: reading{"empty Go program", times[0]}})
}

// scripts measures a script's start, and its calls beside those of a host.
func (r *rig) scripts() {
	const calls = 2000
	r.pith("scripts", "add", "e", "--", r.echo())
	r.pith("scripts", "config", "set", "scripts", "on")
	r.pith("scripts", "config", "set", "scriptCalls", strconv.Itoa(calls))
	check(os.WriteFile(filepath.Join(r.dir, "trivial.js"), []byte(`return "hello"`), 0o600))
	p := connect(r.command("scripts", "pith", "serve"), gatewayParams)
	defer p.close()
	script := func(code string) func() float64 {
		return p.timed(fmt.Sprintf(`{"name":"pith_run","arguments":{"code":%q}}`, code+`; return "hello"`), `"hello"`)
	}
	starts := inTurns(201, runTime(func() *exec.Cmd { return r.command("none", "empty") }, ""), script(""),
		runTime(func() *exec.Cmd { return r.command("scripts", "pith", "run", filepath.Join(r.dir, "trivial.js")) }, "hello"))
	plain := p.timed(p.small(), `"hello"`)
	loops := inTurns(21, script(fmt.Sprintf(`for (let i = 0; i < %d; i++) await tools.e.echo({text: "hello"})`, calls)), func() (total float64) {
		for range calls {
			total += plain()
		}
		return total
	})
	empty := reading{"empty Go program", starts[0]}
	r.figures = append(r.figures,
		figure{name: "Trivial script, gateway", unit: "ms", value: starts[1], baseline: empty},
		figure{name: "Trivial script, pith run", unit: "ms", value: starts[2], baseline: empty},
		figure{name: "Small call from a script", unit: "µs", value: (loops[0] - starts[1]) * 1e3 / calls, baseline: reading{"plain call", loops[1] * 1e3 / calls}})
}

// timed returns the measurement of one call, in milliseconds.
func (p *peer) timed(params, want string) func() float64 {
	return func() float64 {
		return milliseconds(func() {
			p.send("tools/call", params)
			p.receive(want)
		})
	}
}
