package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/takeover"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
)

// scriptFindings says which script tools the agents with a gateway get, and how to change that.
func scriptFindings(cfg *config.Config, machine hosts.Machine, selectors []string) (findings []finding) {
	if cfg.Settings.Scripts == "off" {
		return []finding{{"scripts", statusOK, "off, so no agent is offered pith_run and the shell has no pith run", "pith config set scripts auto turns them on"}}
	}
	var agents [][]string // those of each finding
	for _, selector := range selectors {
		agent, err := hosts.Find(selector)
		if err != nil {
			continue
		}
		watch := machine.Watch(selector)
		limit := func(tool string) (string, error) { return watch.Limit("pith_" + tool) }
		noWrites, noReads := frontend.WhyNoScripts(cfg.Settings.Scripts, false, limit), frontend.WhyNoScripts(cfg.Settings.Scripts, true, limit)
		found := finding{"scripts", statusOK, "pith_run and pith_run_readonly are offered", "pith config set scripts off withdraws them"}
		switch {
		case !slices.ContainsFunc(takeover.Offered(cfg, selector, machine.Dir), func(server config.Server) bool { return !server.Disabled }):
			found.Detail, found.Hint = "neither pith_run nor pith_run_readonly is offered, as the gateway has no server", "pith add gives it one"
		case noWrites != nil && noReads != nil:
			found.Detail, found.Hint = fmt.Sprintf("neither pith_run nor pith_run_readonly is offered, as %v and %v", noWrites, noReads), hint.Of(noWrites)
		case noWrites != nil:
			found.Detail, found.Hint = fmt.Sprintf("pith_run_readonly is offered but not pith_run, as %v", noWrites), hint.Of(noWrites)
		case noReads != nil:
			found.Detail, found.Hint = fmt.Sprintf("pith_run is offered but not pith_run_readonly, as %v", noReads), hint.Of(noReads)
		}
		at := slices.Index(findings, found)
		if at < 0 {
			at, findings, agents = len(findings), append(findings, found), append(agents, nil)
		}
		if !slices.Contains(agents[at], agent.Name) {
			agents[at] = append(agents[at], agent.Name)
		}
	}
	for i := range findings {
		findings[i].Detail = "in " + strings.Join(agents[i], ", ") + ", " + findings[i].Detail
	}
	if findings == nil {
		return []finding{{"scripts", statusOK, cfg.Settings.Scripts + ", and no agent has the gateway", "with auto, pith_run needs an agent whose rules pith can read; pith config set scripts on|off overrides that"}}
	}
	return findings
}

// printScripts is quickstart's account of the same.
func printScripts(w io.Writer, machine hosts.Machine, change *takeover.Change) {
	var selectors []string
	for _, file := range change.Files {
		if file.Gateway != "" && file.Gateway != takeover.Removed && file.Error == "" {
			selectors = append(selectors, file.Agent)
		}
	}
	if selectors == nil {
		return
	}
	for _, found := range scriptFindings(change.Config, machine, selectors) {
		fmt.Fprintf(w, "Scripts: %s; %s.\n", found.Detail, found.Hint)
	}
}
