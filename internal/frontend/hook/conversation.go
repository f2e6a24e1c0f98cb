package hook

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result"
)

// conversation is what the hook remembers of a session, or of one of its
// subagents, from one process to the next. Losing it costs only a saving.
type conversation struct {
	Recent result.Recent `json:"recent"`
	// Read is how many bytes of the transcript the rest reflects.
	Read int64 `json:"read"`
	// Loaded and Deferred are the retrieve tools that the model is offered.
	Loaded   []string `json:"loaded"`
	Deferred []string `json:"deferred"`
	// Complete says that the transcript records both kinds, so that the model has no other.
	Complete bool `json:"complete"`
}

const (
	idleAge   = 24 * time.Hour // after which a conversation is forgotten
	maxClaims = 4096           // bytes
)

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

// edit replaces the content of one of the hook's files. None is worth the wait for a sync.
func edit(ctx context.Context, home, name string, change func([]byte) []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	path := filepath.Join(home, "hook", name)
	unlock, err := atomicfile.Lock(ctx, filepath.Join(home, "hook", "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	} else if len(old) == 0 {
		sweep(filepath.Dir(path))
	}
	data := change(old)
	if _, err := file.WriteAt(data, 0); err != nil || len(data) >= len(old) {
		return err
	}
	return file.Truncate(int64(len(data)))
}

func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" && time.Since(info.ModTime()) > idleAge {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next sweep tries again
		}
	}
}

// claim reports whether this is the first hook to see the call.
func claim(ctx context.Context, home string, e *event) bool {
	first, line := true, []byte(digest(e.session, e.subagent, e.id)+"\n")
	if e.id != "" {
		_ = edit(ctx, home, "calls", func(seen []byte) []byte { // in doubt, the call counts
			if first = !bytes.Contains(seen, line); !first {
				return seen
			}
			return append(seen[max(0, len(seen)-maxClaims):], line...)
		})
	}
	return first
}

// update loads the conversation of an event into c, and stores it after change.
func update(ctx context.Context, home string, e *event, c *conversation, change func()) error {
	return edit(ctx, home, digest(e.session, e.subagent)+".json", func(data []byte) []byte {
		if json.Unmarshal(data, c) != nil {
			*c = conversation{}
		}
		change()
		return rawjson.Marshal(c)
	})
}

// catchUp reads what the agent has added to the transcript. Its format is the
// agent's own business, so nothing depends on finding anything there.
func (c *conversation) catchUp(transcript string) {
	info, err := os.Stat(transcript)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(transcript)
	if err != nil {
		return
	}
	defer file.Close()
	if info.Size() < c.Read { // it was rewritten
		*c = conversation{}
	}
	for lines := bufio.NewReaderSize(io.NewSectionReader(file, c.Read, info.Size()-c.Read), 256<<10); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil { // a line without its end is still being written
			return
		}
		c.Read += int64(len(line))
		if slices.ContainsFunc([]string{`compact_boundary"`, `"deferred_tools_delta"`, `"api-request-shape"`}, func(mark string) bool { return bytes.Contains(line, []byte(mark)) }) {
			c.note(rawjson.AsObject(line))
		}
	}
}

func (c *conversation) note(record rawjson.Object) {
	retrievers := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, "__"+retrieveTool) })
	}
	switch delta := record.Object("attachment"); {
	case record.Text("type") == "system" && strings.HasSuffix(record.Text("subtype"), "compact_boundary"):
		c.Recent = nil
	case delta.Text("type") == "deferred_tools_delta":
		removed := hosts.Texts(delta.Get("removedNames"))
		c.Deferred = slices.DeleteFunc(slices.Concat(c.Deferred, retrievers(hosts.Texts(delta.Get("addedNames")))), func(name string) bool { return slices.Contains(removed, name) })
		c.Deferred = slices.Compact(slices.Sorted(slices.Values(c.Deferred)))
	case record.Text("type") == "api-request-shape" && record.Object("shape").Has("tools"):
		var names []string
		for _, tool := range record.Object("shape").Array("tools") {
			names = append(names, rawjson.AsObject(tool).Text("name"))
		}
		if c.Loaded, c.Complete = retrievers(names), true; !slices.Contains(names, "ToolSearch") {
			c.Deferred = nil
		}
	}
}
