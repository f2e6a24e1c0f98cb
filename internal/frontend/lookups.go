package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/agent/skills"
	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/usage"
	"github.com/pith/pith/internal/tool/schema"
	"github.com/pith/pith/internal/tool/signature"
)

const (
	// DefaultHits is how many hits a search gives unless it is told.
	DefaultHits = 5
	maxHits     = 50
	// maxManifest is the size beyond which hosts cut a result.
	maxManifest = 40_000
)

// lookup is the input of any of the gateway's tools that calls no server's.
type lookup struct {
	Query  string `json:"query"`
	Task   string `json:"task"`
	Tool   string `json:"tool"`
	Server string `json:"server"`
	Limit  int    `json:"limit"`
	K      int    `json:"k"`

	caller  wire.Caller
	servers []*backend.Server // the one that it names, or all
}

// lookUp makes a tool's handler of answer, and counts what its answers cost.
func (f *Gateway) lookUp(answer func(context.Context, lookup) (wire.Body, error)) func(context.Context, ownCall) (gateway.Reply, error) {
	return func(ctx context.Context, call ownCall) (gateway.Reply, error) {
		input, err := decode[lookup](call)
		if err != nil {
			return gateway.Reply{}, err
		}
		var body wire.Body
		input.caller = call.Caller
		if input.servers, err = f.Scope(input.Server); err == nil {
			body, err = answer(ctx, input)
		}
		if err != nil {
			body = wire.FailedResult(err)
		}
		f.Results.Ledger.Record(usage.Event{Kind: usage.Lookup, Sent: shrink.Cost(body.Object)})
		return replyOf(body), nil
	}
}

func textAnswer(text string) (wire.Body, error) { return wire.TextResult(strings.TrimSpace(text)), nil }

// gaps says which servers an answer could not cover.
func gaps(servers []*backend.Server) string {
	var starting, broken []string
	for _, server := range servers {
		if err := server.Absence(); errors.Is(err, backend.ErrStarting) {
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

func (f *Gateway) search(ctx context.Context, input lookup) (wire.Body, error) {
	f.AwaitBriefly(ctx, input.caller, input.servers, backend.NeedTools)
	known, _ := f.skills(input.caller)
	query := gateway.Query{Text: input.Query, Skills: known.Skills, Limit: min(cmp.Or(max(input.Limit, 0), DefaultHits), maxHits)}
	if input.Server != "" {
		query.Server = input.servers[0]
	}
	hits := f.Index().Search(query)
	if len(hits) == 0 {
		return textAnswer(Miss(f.Index(), input.Query, query.Server, f.Identity.Name+"_manifest") + gaps(input.servers))
	}
	if hits[0].Skill != nil {
		_ = known.Count(ctx, *hits[0].Skill) // a count is not worth failing for
	}
	return textAnswer(Hits(hits, f.Identity.Name+"_inspect") + gaps(input.servers))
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
func Miss(index *gateway.Index, query string, scope *backend.Server, listWith string) string {
	if near := index.Near(query, scope, DefaultHits); len(near) > 0 {
		return fmt.Sprintf("No tool matches %q. Near names: %s", query, strings.Join(gateway.Names(near), ", "))
	}
	return fmt.Sprintf("No tool matches %q. Try other words, or list the names with %s.", query, listWith)
}

// Summary returns a description's first sentence, short enough for a line.
func Summary(description string) string {
	const longest = 160
	if sentence := []rune(schema.FirstSentence(description)); len(sentence) > longest {
		return string(sentence[:longest]) + "…"
	}
	return schema.FirstSentence(description)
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
func Manifest(servers []*backend.Server) string {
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

func (f *Gateway) manifest(ctx context.Context, input lookup) (wire.Body, error) {
	f.AwaitBriefly(ctx, input.caller, input.servers, backend.NeedTools)
	return textAnswer(f.toolNames(input.servers) + gaps(input.servers))
}

func (f *Gateway) toolNames(servers []*backend.Server) string {
	text := Manifest(servers)
	if len(servers) == 0 {
		return f.Instructions()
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

func (f *Gateway) inspect(ctx context.Context, input lookup) (wire.Body, error) {
	target, err := f.Resolve(ctx, gateway.Lookup{Server: input.Server, Tool: input.Tool, Caller: input.caller})
	if err == nil {
		return textAnswer(Signature(f.Index().Entry(target)))
	}
	known, _ := f.skills(input.caller)
	skill, notSkill := known.Find(input.Tool)
	if errors.As(notSkill, new(skills.Problem)) && input.Server == "" {
		return wire.Body{}, notSkill
	} else if notSkill != nil || input.Server != "" {
		return wire.Body{}, err
	}
	text, err := skill.Text()
	if err == nil {
		_ = known.Count(ctx, skill) // a count is not worth failing for
	}
	return wire.TextResult(strings.TrimSpace(fmt.Sprintf("Skill at %s\n\n%s", skill.Path, text))), err
}
