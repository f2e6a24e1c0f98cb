package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/hosts"
	"github.com/pith/pith/internal/takeover"
)

// checkup is what quickstart learnt by connecting to the servers.
type checkup struct {
	dir     string
	results map[string]probeResult // by pith's name
	entries map[string]string      // an agent's entry to pith's name
}

func entryKey(entry takeover.Server) string {
	return entry.Project + " " + entry.Definition.Fingerprint()
}

// checkServers connects to every server that a change would have the gateway offer.
func (a *app) checkServers(ctx context.Context, change *takeover.Change, dir string) *checkup {
	c := &checkup{dir: dir, results: map[string]probeResult{}, entries: map[string]string{}}
	projects := map[string]string{}
	for _, file := range change.Files {
		for _, entry := range file.Servers {
			if entry.InPith != "" && entry.Reason == "" {
				c.entries[entryKey(entry)] = entry.InPith
				if project, seen := projects[entry.InPith]; !seen || project != "" {
					projects[entry.InPith] = entry.Project
				}
			}
		}
	}
	var servers []config.Server
	for _, s := range change.Config.Servers {
		project, entered := projects[s.Name]
		if s.Disabled || !entered && s.ImportedFrom != "" {
			continue
		}
		if project != "" && !hosts.SameFile(project, dir) && s.Type == config.Stdio && !filepath.IsAbs(s.Cwd) {
			s.Cwd = filepath.Join(project, s.Cwd) // where its agent would start the gateway
		}
		servers = append(servers, s)
	}
	for _, result := range a.probe(ctx, servers) {
		c.results[result.Server.Name] = result
		if _, entered := projects[result.Server.Name]; result.Err != nil && !entered && ctx.Err() == nil {
			fmt.Fprintln(a.stderr, "warning:", result.Err)
		}
	}
	return c
}

// objection says why an agent's entry must stay direct, or returns "".
func (c *checkup) objection(entry takeover.Server) string {
	result, checked := c.results[c.entries[entryKey(entry)]]
	switch {
	case !checked:
		return "it appeared after the check; run pith quickstart again"
	case result.Err != nil:
		return "it does not connect through pith: " + strings.ReplaceAll(result.Err.Error(), "\n", "\n    ")
	}
	return ""
}

// count sets the tokens of each agent whose listing the change alters. Servers
// that were not checked cost the same before and after, and are left out.
func (c *checkup) count(change *takeover.Change) {
	for _, file := range change.Files {
		if i := slices.IndexFunc(change.Files, func(f *takeover.Outcome) bool { return f.Agent == file.Agent }); change.Files[i] != file || file.Gateway == "" {
			continue
		}
		offered := takeover.Offered(change.Config, file.Agent, c.dir)
		tokens := takeover.Tokens{After: gatewayTokens(offered, change.Config.Settings)}
		if file.Gateway != takeover.Added {
			tokens.Before = tokens.After
		}
		for _, s := range offered {
			if entry, ok := c.entryFor(change, file.Agent, s.Name); ok {
				direct := c.results[entry.InPith].Tokens
				if tokens.Before += direct; entry.State != takeover.Moved {
					tokens.After += direct
				}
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
			fmt.Fprintf(table, "  %s\tbefore %d\tafter %d\t%s\n", file.Label, t.Before, t.After, verdict)
		}
	}
	_ = table.Flush()
	fmt.Fprintln(w)
}
