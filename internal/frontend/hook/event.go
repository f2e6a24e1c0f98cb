package hook

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/wire"
)

// event is a finished call of an MCP tool, as the agent reports it.
type event struct {
	id, session, transcriptPath, cwd, permissionMode string
	// subagent is empty in the main conversation, which may still have an agentType.
	subagent, agentType string

	name, server, tool string
	arguments          rawjson.Value
	duration           time.Duration
	failed             bool
	// response is a list of blocks, or a string: a structured result, or the pointer to a saved one.
	response rawjson.Value
	savedTo  string
}

func toolPrefix(server string) string { return "mcp__" + config.SafeName(server) + "__" }

// parseEvent returns nil for an event that is not about an MCP tool.
func parseEvent(input []byte) (*event, error) {
	fields, err := rawjson.ParseObject(input)
	if err != nil {
		return nil, err
	}
	milliseconds, _ := strconv.Atoi(string(fields.Get("duration_ms")))
	e := &event{
		id: fields.Text("tool_use_id"), session: fields.Text("session_id"), transcriptPath: fields.Text("transcript_path"),
		cwd: fields.Text("cwd"), permissionMode: fields.Text("permission_mode"), subagent: fields.Text("agent_id"), agentType: fields.Text("agent_type"),
		name: fields.Text("tool_name"), arguments: fields.Get("tool_input"), duration: time.Duration(milliseconds) * time.Millisecond,
		response: fields.Get("tool_response"),
	}
	switch cmp.Or(fields.Text("hook_event_name"), "PostToolUse") {
	case "PostToolUse":
	case "PostToolUseFailure":
		e.failed, e.response = true, rawjson.Quote(fields.Text("error"))
	default:
		return nil, nil
	}
	rest, isMCP := strings.CutPrefix(e.name, "mcp__")
	e.server, e.tool, _ = strings.Cut(rest, "__")
	if server := fields.Object("mcp_server").Text("name"); strings.HasPrefix(e.name, toolPrefix(server)) {
		e.server, e.tool = server, e.name[len(toolPrefix(server)):]
	}
	if kind := e.response.Kind(); !isMCP || e.tool == "" || kind != '[' && kind != '"' {
		return nil, nil
	}
	if strings.HasPrefix(string(e.response[:min(len(e.response), 20)]), `"Error: result (`) {
		line, _, _ := strings.Cut(rawjson.Unquote(e.response), "\n")
		_, path, _ := strings.Cut(line, " has been saved to ")
		e.savedTo = strings.TrimSuffix(path, ".")
	}
	return e, nil
}

func textContent(text string) rawjson.Value { return wire.TextResult(text).Get("content") }

// content returns the response as a list of blocks. The agent writes text as MCP does.
func (e *event) content() rawjson.Value {
	if e.response.Kind() == '[' {
		return e.response
	}
	return textContent(rawjson.Unquote(e.response))
}

// folder is where the agent keeps the session's subagents and saved results.
func (e *event) folder() string { return strings.TrimSuffix(e.transcriptPath, ".jsonl") }

// transcript returns the file of the caller's own conversation.
func (e *event) transcript() string {
	if e.subagent == "" {
		return e.transcriptPath
	}
	return filepath.Join(e.folder(), "subagents", "agent-"+e.subagent+".jsonl")
}

var errForeignFile = errors.New("not a file in which the agent saved this tool's result")

// savedContent reads the result that a pointer names. A server can imitate the
// pointer, so it must lead, by no link, into the session's own folder of results,
// and not to another tool's file there, which a hook may have kept from the model.
func (e *event) savedContent() (rawjson.Value, error) {
	dir, name := filepath.Join(e.folder(), "tool-results"), filepath.Base(e.savedTo)
	others := strings.HasPrefix(name, "mcp-") && !strings.HasPrefix(name, "mcp-"+config.SafeName(e.server)+"-"+e.tool+"-")
	if !filepath.IsAbs(dir) || filepath.FromSlash(e.savedTo) != filepath.Join(dir, name) || others {
		return nil, errForeignFile
	}
	var info os.FileInfo
	for _, path := range []string{e.folder(), dir, e.savedTo} {
		if info, _ = os.Lstat(path); info == nil || !info.IsDir() && !info.Mode().IsRegular() {
			return nil, errForeignFile
		}
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) || info.Size() > wire.MaxMessage {
		return nil, cmp.Or(err, errForeignFile)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	if strings.Contains(rawjson.Unquote(e.response), "\nFormat: JSON array") {
		blocks, _ := rawjson.ParseArray(data)
		if blocks != nil && !slices.ContainsFunc(blocks, func(block rawjson.Value) bool { return rawjson.AsObject(block).Text("type") != "text" }) {
			return rawjson.Minify(data), nil
		}
	}
	return textContent(string(data)), nil
}
