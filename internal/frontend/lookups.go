package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/agent/skills"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/usage"
	"github.com/pith/pith/internal/tool/signature"
)

const (
	// DefaultHits is how many hits a search gives unless it is told.
	DefaultHits = 5
	maxHits     = 50
	// maxManifest is the size beyond which hosts cut a result.
	maxManifest = 40_000
)

// lookupInput is the union of the inputs of the hub's own tools.
type lookupInput struct {
	Query  string `json:"query"`
	Task   string `json:"task"`
	Tool   string `json:"tool"`
	Server string `json:"server"`
	Limit  int    `json:"limit"`
	K      int    `json:"k"`
}

// lookUp runs one of the hub's tools that calls no server's, and counts its cost.
func (h *Hub) lookUp(ctx context.Context, caller wire.Caller, name string, arguments rawjson.Object) (*wire.Message, error) {
	if name == "retrieve" {
		return retrieve(ctx, h.Gateway, arguments)
	}
	tool := ownTool{}
	for _, candidate := range append(ownTools(), ownTool{name: "resolve_skills", properties: `"task":{"type":"string"},"k":{"type":"integer"}`, required: "task"}) {
		if candidate.name == name {
			tool = candidate
		}
	}
	input, err := decode[lookupInput](tool, arguments)
	if err != nil {
		return nil, err
	}
	result, err := h.answer(ctx, caller, name, input)
	if err != nil {
		result = wire.FailedResult(err)
	}
	h.Gateway.Record(usage.Event{Kind: usage.Lookup, Sent: shrink.Cost(result.Object)})
	return wire.Result(result), nil
}

func (h *Hub) answer(ctx context.Context, caller wire.Caller, name string, input lookupInput) (wire.Body, error) {
	servers := h.Gateway.Servers()
	var scope *gateway.Server
	if input.Server != "" {
		var err error
		if scope, err = h.Gateway.Server(input.Server); err != nil {
			return wire.Body{}, err
		}
		servers = []*gateway.Server{scope}
	}
	var text string
	var err error
	switch name {
	case "search":
		h.Gateway.AwaitBriefly(ctx, caller, servers, gateway.NeedTools)
		text = h.search(ctx, input, scope) + gaps(servers)
	case "manifest":
		h.Gateway.AwaitBriefly(ctx, caller, servers, gateway.NeedTools)
		text = h.manifest(servers) + gaps(servers)
	case "inspect":
		text, err = h.inspect(ctx, caller, input)
	case "usage":
		text, err = h.usage(ctx)
	default:
		return h.status(ctx, name, input, servers)
	}
	return wire.TextResult(strings.TrimSpace(text)), err
}

// gaps says which servers an answer could not cover.
func gaps(servers []*gateway.Server) string {
	var starting, broken []string
	for _, server := range servers {
		if err := server.Absence(); errors.Is(err, gateway.ErrStarting) {
			starting = append(starting, server.Name)
		} else if err != nil {
			broken = append(broken, hint.Line(err))
		}
	}
	text := ""
	if starting != nil {
		text += "\nStill starting, so not included; ask again soon: " + phrase.Abridge(starting, 20)
	}
	if broken != nil {
		text += "\nNot included: " + phrase.Abridge(broken, 5)
	}
	return text
}

// skills returns an empty catalog beside an error, since tools are still worth finding.
func (h *Hub) skills() (known *skills.Catalog, err error) {
	if h.Skills != nil {
		known, err = h.Skills()
	}
	if known == nil {
		known = new(skills.Catalog)
	}
	return known, err
}

func (h *Hub) search(ctx context.Context, input lookupInput, scope *gateway.Server) string {
	index := h.Gateway.Index()
	known, _ := h.skills()
	hits := index.Search(gateway.Query{Text: input.Query, Server: scope, Skills: known.Skills, Limit: min(cmp.Or(max(input.Limit, 0), DefaultHits), maxHits)})
	if len(hits) == 0 {
		return Miss(index, input.Query, scope, h.Identity.Name+"_manifest")
	}
	if hits[0].Skill != nil {
		_ = known.Count(ctx, *hits[0].Skill) // a count is not worth failing for
	}
	return Hits(hits, h.Identity.Name+"_inspect")
}

// Hits words the result of a search: the best hit in full, so that it can be
// called at once, and the others in a line each.
func Hits(hits []gateway.Hit, inspectWith string) string {
	var text strings.Builder
	for i, hit := range hits {
		if i == 1 {
			fmt.Fprintf(&text, "\nAlso (details: %s):\n", inspectWith)
		}
		switch {
		case hit.Skill != nil && i == 0:
			fmt.Fprintf(&text, "%s (skill; read it with %s or at %s): %s\n", hit.Skill.Name, inspectWith, hit.Skill.Path, hit.Skill.Description)
		case hit.Skill != nil:
			fmt.Fprintf(&text, "%s (skill): %s\n", hit.Skill.Name, Summary(hit.Skill.Description))
		case i == 0:
			fmt.Fprintln(&text, Signature(hit.Entry))
		default:
			fmt.Fprintln(&text, strings.TrimSuffix(hit.Name+readOnlyMark(hit.Entry)+": "+Summary(hit.Tool.Description()), ": "))
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Miss words a search that found nothing.
func Miss(index *gateway.Index, query string, scope *gateway.Server, listWith string) string {
	if near := index.Near(query, scope, DefaultHits); len(near) > 0 {
		return fmt.Sprintf("No tool matches %q. Near names: %s", query, strings.Join(gateway.Names(near), ", "))
	}
	return fmt.Sprintf("No tool matches %q. Try other words, or list the names with %s.", query, listWith)
}

// Summary returns a description's first sentence, short enough for a line.
func Summary(description string) string {
	const longest = 160
	if sentence := []rune(signature.Sentence(description)); len(sentence) > longest {
		return string(sentence[:longest]) + "…"
	}
	return signature.Sentence(description)
}

// Signature returns all that is needed to call a tool.
func Signature(entry gateway.Entry) string {
	text := strings.TrimRight(signature.Render(entry.Name, entry.Tool.Description(), entry.Tool.InputSchema()), "\n")
	if entry.Tool.ReadOnly() {
		text += "\n(read-only)"
	}
	return text
}

func readOnlyMark(entry gateway.Entry) string {
	if entry.Tool.ReadOnly() {
		return " (read-only)"
	}
	return ""
}

// Manifest lists the names of the servers' tools, a line for each server.
func Manifest(servers []*gateway.Server) string {
	var text strings.Builder
	for _, server := range servers {
		if server.Catalog() == nil {
			continue
		}
		tools := server.Tools()
		fmt.Fprintf(&text, "%s (%d):", server.Name, len(tools))
		for _, tool := range tools {
			if strings.ContainsFunc(tool.Name, func(r rune) bool { return r <= ' ' || r == '"' }) {
				fmt.Fprintf(&text, " %q", tool.Name)
			} else {
				text.WriteString(" " + tool.Name)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func (h *Hub) manifest(servers []*gateway.Server) string {
	text := Manifest(servers)
	if len(servers) == 0 {
		return h.Instructions()
	}
	if len(text) <= maxManifest || len(servers) == 1 {
		return text + "Call one as server_tool."
	}
	counts := make([]string, len(servers))
	for i, server := range servers {
		counts[i] = fmt.Sprintf("%s (%d)", server.Name, len(server.Tools()))
	}
	return "Too many tools to list at once; give a server. " + strings.Join(counts, ", ")
}

func (h *Hub) inspect(ctx context.Context, caller wire.Caller, input lookupInput) (string, error) {
	target, err := h.Gateway.Resolve(ctx, gateway.Lookup{Server: input.Server, Tool: input.Tool, Caller: caller})
	if err == nil {
		return Signature(h.Gateway.Index().Entry(target)), nil
	}
	known, _ := h.skills()
	skill, notSkill := known.Find(input.Tool)
	if errors.As(notSkill, new(skills.Problem)) && input.Server == "" {
		return "", notSkill
	} else if notSkill != nil || input.Server != "" {
		return "", err
	}
	text, err := skill.Text()
	if err == nil {
		_ = known.Count(ctx, skill) // a count is not worth failing for
	}
	return fmt.Sprintf("Skill at %s\n\n%s", skill.Path, text), err
}

func (h *Hub) usage(ctx context.Context) (string, error) {
	totals, err := h.Gateway.Totals(ctx)
	if err != nil {
		return "", err
	}
	saved, verdict := totals.All.Saved(), "saved about %d"
	if saved < 0 {
		saved, verdict = -saved, "cost about %d more"
	}
	since := "so far"
	if !totals.Since.IsZero() {
		since = "since " + totals.Since.Local().Format(time.DateOnly)
	}
	return fmt.Sprintf("%s "+verdict+" tokens on %s %s (estimated, net of its own searches and retrievals)%s; compression: %s.",
		h.Identity.Name, saved, phrase.Count(int(totals.All.Calls), "result"), since, h.listingChange(), h.Gateway.Config().Settings.Compress), nil
}
