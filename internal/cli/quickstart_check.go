package cli

import (
	"context"
	"path/filepath"
	"strings"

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
	included := map[string]int{}
	include := func(s config.Server) int {
		key := entryKey(takeover.Server{Name: s.Name, Definition: s})
		if _, seen := included[key]; !seen {
			included[key], servers = len(servers), append(servers, s)
		}
		return included[key]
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
	ofAgents := map[string]bool{}
	for _, s := range servers[:inAgents] {
		ofAgents[s.Name] = true
	}
	results := a.probe(ctx, config.KeepKeysApart(servers, servers), func(s config.Server) bool { return ofAgents[s.Name] })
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
	return entry.Objection(result.Catalog)
}
