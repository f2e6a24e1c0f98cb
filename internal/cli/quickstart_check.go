package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/takeover"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// checkup is what quickstart learnt by connecting to the servers.
type checkup struct {
	dir     string
	results map[string]probeResult // by entryKey
}

func entryKey(entry takeover.Server) string {
	return string(rawjson.Marshal([]string{entry.Name, entry.Project, string(rawjson.Marshal(entry.Definition))}))
}

// checkServers connects to every server that a change would have the gateway
// offer, under the agent's name for it, by which its catalog is cached.
func (a *cli) checkServers(ctx context.Context, change *takeover.Change, dir string) *checkup {
	var servers []config.Server
	include := func(s config.Server) int {
		i := slices.IndexFunc(servers, func(other config.Server) bool { return reflect.DeepEqual(other, s) })
		if i < 0 {
			i, servers = len(servers), append(servers, s)
		}
		return i
	}
	entries := map[string]int{}
	for _, file := range change.Files {
		for _, entry := range file.Servers {
			s, err := change.Config.Server(entry.InPith)
			if err != nil || entry.Reason != "" || s.Disabled || file.Agent == mcptoon { // its servers are in no agent's file
				continue
			}
			if s.Name = entry.Name; entry.Project != "" && !hosts.SameFile(entry.Project, dir) && s.Type == config.Stdio && !filepath.IsAbs(s.Cwd) {
				s.Cwd = filepath.Join(entry.Project, s.Cwd) // where its agent would start the gateway
			}
			entries[entryKey(entry)] = include(s)
		}
	}
	inAgents := len(servers)
	for _, s := range change.Config.Servers {
		if !s.Disabled && s.ImportedFrom == "" {
			include(s)
		}
	}
	results := a.probe(ctx, servers)
	for _, result := range results[inAgents:] {
		if result.Err != nil && ctx.Err() == nil {
			a.warn(result.Err)
		}
	}
	c := &checkup{dir: dir, results: map[string]probeResult{}}
	for key, i := range entries {
		c.results[key] = results[i]
	}
	return c
}

// objection says why an agent's entry must stay direct, or returns "".
func (c *checkup) objection(entry takeover.Server) string {
	result, checked := c.results[entryKey(entry)]
	switch {
	case !checked:
		return "it changed during the check; run pith quickstart again"
	case result.Err != nil:
		return "it does not connect through pith: " + strings.ReplaceAll(hint.Text(result.Err), "\n", "\n    ")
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
				direct := c.results[entryKey(entry)].Tokens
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
