package main

import "os/exec"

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

// timed returns the measurement of one call, in milliseconds.
func (p *peer) timed(params, want string) func() float64 {
	return func() float64 {
		return milliseconds(func() {
			p.send("tools/call", params)
			p.receive(want)
		})
	}
}
