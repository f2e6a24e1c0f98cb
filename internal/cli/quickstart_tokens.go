package cli

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/takeover"
	"github.com/pith/pith/internal/config"
)

// count sets the tokens of each agent whose listing the change alters. Servers
// that were not checked cost the same before and after, and are left out.
func (c *checkup) count(change *takeover.Change) {
	earlier, err := config.Load(config.Options{Dir: c.dir})
	if err != nil {
		return
	}
	for _, file := range change.Files {
		agent, err := hosts.Find(file.Agent)
		if i := slices.IndexFunc(change.Files, func(f *takeover.Outcome) bool { return f.Agent == file.Agent }); change.Files[i] != file || file.Gateway == "" || err != nil {
			continue
		}
		directUnless := func(state string) func(string) bool {
			return func(server string) bool {
				entry, ok := c.entryFor(change, file.Agent, server)
				return ok && entry.State != state
			}
		}
		before, after := directUnless(takeover.Restored), directUnless(takeover.Moved)
		tokens := takeover.Tokens{After: gatewayTokens(change.Config, file.Agent, agent, c.dir, after)}
		if file.Gateway != takeover.Added {
			tokens.Before = gatewayTokens(earlier, file.Agent, agent, c.dir, before)
		}
		for name, direct := range directTokens(change.Config, file.Agent, agent, c.dir) {
			if before(name) {
				tokens.Before += direct
			}
			if after(name) {
				tokens.After += direct
			}
		}
		if tokens.Before != tokens.After {
			file.Tokens = &tokens
		}
	}
}

// entryFor returns the checked entry of that name that the agent loads here.
func (c *checkup) entryFor(change *takeover.Change, agent, name string) (found takeover.Server, ok bool) {
	for _, file := range change.Files {
		for _, entry := range file.Servers {
			here := entry.Project == "" && !ok || entry.Project != "" && hosts.SameFile(entry.Project, c.dir)
			if file.Agent == agent && entry.Name == name && entry.Reason == "" && here {
				found, ok = entry, true
			}
		}
	}
	return found, ok
}

func printTokens(w io.Writer, change *takeover.Change) {
	if !slices.ContainsFunc(change.Files, func(file *takeover.Outcome) bool { return file.Tokens != nil }) {
		return
	}
	fmt.Fprintln(w, "\nTokens per turn for the tool list (o200k_base; servers that pith did not check are left out):")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, file := range change.Files {
		if t := file.Tokens; t != nil {
			verdict := fmt.Sprintf("%d more", t.After-t.Before)
			if t.After < t.Before {
				verdict = fmt.Sprintf("%d%% fewer", 100*(t.Before-t.After)/t.Before)
			}
			if agent, _ := hosts.Find(file.Agent); agent.Defers {
				verdict += " (it loads schemas on demand by itself)"
			}
			fmt.Fprintf(table, "  %s\tbefore %d\tafter %d\t%s\n", file.Label, t.Before, t.After, verdict)
		}
	}
	_ = table.Flush()
	fmt.Fprintln(w)
}
