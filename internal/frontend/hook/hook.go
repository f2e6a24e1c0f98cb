// Package hook is Claude Code's PostToolUse hook: it replaces the result of an
// MCP tool that the agent called directly with pith's view of it.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/calllog"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/tool/catalog"
)

// smallResult is the size in bytes below which no view would differ, so that
// the agent's settings and transcript need not be read.
const smallResult = 1024

// Hook answers one event.
type Hook struct {
	Machine hosts.Machine
	// Home is pith's state folder.
	Home string
	// AgentArgs is the agent's command line, where it can be known.
	AgentArgs []string
	// Open returns the presenter for a project. The hook closes it.
	Open func(project string) (*result.Presenter, error)
}

// Answer returns what the hook prints for an event, or nil to let the result stand.
func (h Hook) Answer(ctx context.Context, input []byte) ([]byte, error) {
	e, err := parseEvent(input)
	if err != nil || e == nil {
		return nil, err
	}
	h.Machine.Dir = cmp.Or(h.Machine.Getenv("CLAUDE_PROJECT_DIR"), e.cwd, h.Machine.Dir)
	s := openSession(h.Machine, e.cwd, h.AgentArgs)
	if frontend.IsOwnName(e.tool) || s.isPith(e.server) || s.yieldsToSettings() {
		return nil, nil
	}
	results, err := h.Open(h.Machine.Dir)
	if err != nil {
		return nil, err
	}
	defer results.Close()
	log := &calllog.Log{Home: h.Home, Config: results.Config, Project: h.Machine.Dir, Servers: s.definitions}
	defer log.Flush()
	if !claim(ctx, h.Home, e) { // the hook is installed twice; both give the same view
		results.Ledger, log = nil, nil
	}

	entry := calllog.Entry{
		Time: time.Now().Add(-e.duration), Agent: s.agent.ID, Server: e.server, Tool: e.tool, Arguments: e.arguments,
		Outcome: calllog.OK, Milliseconds: float64(e.duration.Milliseconds()), Afterwards: true,
		Access: s.access(results.Config(), e, h.Home),
	}
	options, content := result.Options{Mode: shrink.Off, Agent: s.agent.ID, Cap: s.agent.Cap}, e.content()
	if e.failed {
		entry.Outcome = calllog.Failed
	} else if len(e.response) >= smallResult || e.savedTo != "" {
		if options.Mode, entry.Detail = s.mode(results.Config(), e); options.Mode != shrink.Off {
			content = h.prepare(ctx, s, e, results, &options)
		}
	}
	call := result.Call{Server: e.server, Tool: e.tool, Arguments: rawjson.AsObject(e.arguments)}
	view := results.Present(ctx, call, wire.BodyOf(rawjson.Object{{Name: "content", Value: content}}), options)
	entry.TokensBefore, entry.TokensAfter = view.TokensBefore, view.TokensBefore
	defer func() { log.Record(entry) }()
	// Of a view beyond its cap, the agent would save a copy in place of the original.
	if view.Outcome == shrink.Unchanged || !result.Fits(view.Body.Object, s.agent.Cap) {
		return nil, nil
	}
	entry.TokensAfter, entry.Handle = view.TokensAfter, view.Handle
	return fmt.Appendf(nil, `{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":%s}}`+"\n", []byte(view.Body.Get("content"))), nil
}

// importedAs returns pith's name for one of the agent's servers, or "".
func (s *session) importedAs(cfg *config.Config, server string) string {
	imported := cfg.Agents[s.agent.ID]
	return cmp.Or(imported.Projects[s.machine.Dir][server], imported.Servers[server])
}

// access says whether the tool reads or writes, as its server was last listed, or returns "".
func (s *session) access(cfg *config.Config, e *event, home string) string {
	at := slices.IndexFunc(cfg.Servers, func(server config.Server) bool { return server.Name == s.importedAs(cfg, e.server) })
	if at < 0 || cfg.Settings.Log == "off" {
		return ""
	}
	server := cfg.Servers[at]
	server.Name = e.server
	readOnly, known := server.Mark(e.tool)
	if !known {
		tool := catalog.FileOf(home, server).Load().Tool(e.tool)
		if tool == nil {
			return ""
		}
		readOnly = tool.ReadOnly()
	}
	if readOnly {
		return calllog.Read
	}
	return calllog.Write
}

// mode returns how the user wants the tool's results shown, or says why this one must stay whole.
func (s *session) mode(cfg *config.Config, e *event) (_ shrink.Mode, reason string) {
	// A policy may have pith's name for the server, and characters that the agent has replaced in the tool's.
	alias, server, tool := s.importedAs(cfg, e.server), e.server, e.tool
	for _, policy := range cfg.Policies() {
		forTool := policy.Tool != "*" && config.SafeName(policy.Tool) == e.tool
		if policy.Server == alias && (forTool || policy.Tool == "*") {
			server = alias
		}
		if forTool && slices.Contains([]string{e.server, alias, "*"}, policy.Server) {
			tool = policy.Tool
		}
	}
	mode, err := shrink.ParseMode(cfg.Mode(server, tool))
	if err != nil || mode == shrink.Off {
		return shrink.Off, ""
	}
	if rival := s.rival(e); rival != "" {
		return shrink.Off, "not shortened: " + rival
	}
	return mode, ""
}

// prepare returns the whole content of a large result, and lets it be cut only for a caller that can get the rest.
func (h Hook) prepare(ctx context.Context, s *session, e *event, results *result.Presenter, options *result.Options) rawjson.Value {
	var past conversation
	_ = update(ctx, h.Home, e, &past, func() { past.catchUp(e.transcript()) }) // without it, the settings decide
	if s.canRetrieve(e, past, h.Home) {
		results.Dedupe, results.Repeats = true, func(handle string) (repeats bool) {
			err := update(ctx, h.Home, e, &past, func() { repeats = past.Recent.Repeats(handle, e.id) })
			return repeats && err == nil
		}
	} else if options.Mode == shrink.Smart {
		options.Mode = shrink.Lossless
	}
	if e.savedTo == "" {
		return e.content()
	}
	saved, err := e.savedContent()
	if err != nil {
		options.Mode = shrink.Off
		return e.content()
	}
	return saved
}
