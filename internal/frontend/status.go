package frontend

import (
	"cmp"
	"context"
	"errors"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
)

// The unlisted tools answer programs as well as models, in mcptoon's shapes.

type serverStatus struct {
	Name      string           `json:"name"`
	Transport config.Transport `json:"transport"`
	ToolCount int              `json:"toolCount"`
	Loaded    bool             `json:"loaded"`
	Running   bool             `json:"running"`
	Error     string           `json:"error,omitempty"`
}

type skillEntry struct {
	Slug  string  `json:"slug"`
	Score float64 `json:"score,omitzero"`
	Desc  string  `json:"desc"`
	Path  string  `json:"path,omitempty"`
}

func (h *Hub) status(ctx context.Context, name string, input lookupInput, servers []*gateway.Server) (wire.Body, error) {
	switch name {
	case "servers":
		return structured(struct {
			Servers    []serverStatus `json:"servers"`
			Configured int            `json:"configured"`
		}{statuses(servers), len(servers)}), nil
	case "health":
		status := "ok"
		for _, server := range statuses(servers) {
			if server.Error != "" {
				status = "degraded"
			}
		}
		return structured(struct {
			Status  string `json:"status"`
			Version string `json:"version"`
			Servers int    `json:"serversConfigured"`
			Tools   int    `json:"toolsIndexed"`
		}{status, h.Identity.Version, len(servers), len(h.Gateway.Index().Entries)}), nil
	}
	var entries []skillEntry
	known, err := h.skills()
	if err != nil {
		return wire.Body{}, err
	}
	if name == "skills" {
		var problems []string
		for _, problem := range known.Problems {
			if problem.Serious {
				problems = append(problems, hint.Text(problem))
			}
		}
		for _, skill := range known.Skills {
			entries = append(entries, skillEntry{Slug: skill.Name, Desc: skill.Description})
		}
		return structured(struct {
			Skills   []skillEntry `json:"skills"`
			Total    int          `json:"totalSkills"`
			Problems []string     `json:"problems,omitempty"`
		}{entries, len(entries), problems}), nil
	}
	k := cmp.Or(max(input.K, 0), DefaultHits)
	for i, hit := range known.Resolve(input.Task, k) {
		if entries = append(entries, skillEntry{hit.Name, hit.Score, hit.Description, hit.Path}); i == 0 {
			_ = known.Count(ctx, hit.Skill) // a count is not worth failing for
		}
	}
	return structured(struct {
		Query     string       `json:"query"`
		K         int          `json:"k"`
		Shortlist []skillEntry `json:"shortlist"`
	}{input.Task, k, entries}), nil
}

func statuses(servers []*gateway.Server) []serverStatus {
	all := make([]serverStatus, len(servers))
	for i, server := range servers {
		all[i] = serverStatus{Name: server.Name, Transport: server.Type, ToolCount: len(server.Tools()), Loaded: server.Catalog() != nil, Running: server.Running()}
		if err := server.Fault(); err != nil && !errors.Is(err, gateway.ErrStarting) {
			all[i].Error = hint.Line(err)
		}
	}
	return all
}

func structured[T any](value T) wire.Body {
	encoded := rawjson.Marshal(value)
	return wire.BodyOf(wire.TextResult(string(encoded)).With("structuredContent", encoded))
}
