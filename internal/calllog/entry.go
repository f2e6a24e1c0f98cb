// Package calllog records every call of a server's tool: who made it, with what
// arguments, and how it ended. It holds no results, and masks secrets.
package calllog

import (
	"strconv"
	"time"

	"github.com/pith/pith/internal/base/rawjson"
)

// Outcome says how a call ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "error"   // the server answered with one
	Refused Outcome = "refused" // pith did not send it
	Unknown Outcome = "unknown" // it was sent, or about to be, and no answer is on record
	Asked   Outcome = "asked"   // the server wants input, and the call goes on in a later entry
	Changed Outcome = "changed" // no call: the server describes the tool differently
)

// The kinds of access.
const (
	Read  = "read"
	Write = "write"
)

// Entry is one call. A later entry with the same ID replaces it.
type Entry struct {
	ID      string    `json:"id,omitzero"`
	Time    time.Time `json:"time,omitzero"`
	Agent   string    `json:"agent,omitzero"`
	Project string    `json:"project,omitzero"`
	Server  string    `json:"server,omitzero"`
	Tool    string    `json:"tool"`
	// Access is empty where the tool is not known.
	Access    string        `json:"access,omitzero"`
	Arguments rawjson.Value `json:"arguments,omitzero"`
	Outcome   Outcome       `json:"outcome"`
	// Rule is the limit or check that refused the call.
	Rule string `json:"rule,omitzero"`
	// Detail is pith's own reason for a call without an answer, or the difference in a changed tool.
	Detail       string  `json:"detail,omitzero"`
	Milliseconds float64 `json:"durationMs,omitzero"`
	TokensBefore int     `json:"tokensBefore,omitzero"`
	TokensAfter  int     `json:"tokensAfter,omitzero"`
	Handle       string  `json:"handle,omitzero"`
	Script       string  `json:"script,omitzero"`
	// Afterwards says that pith saw the call only once it had run.
	Afterwards bool `json:"seenAfterwards,omitzero"`
}

// appendJSON writes by hand, because the JSON package's first use of a type would be a tenth of a shell call.
func (e *Entry) appendJSON(line []byte) []byte {
	line = append(e.Time.UTC().AppendFormat(append(line, `{"time":"`...), time.RFC3339Nano), '"')
	key := func(name string) []byte { return append(append(append(line, `,"`...), name...), `":`...) }
	for _, text := range [...][2]string{
		{"id", e.ID}, {"agent", e.Agent}, {"project", e.Project}, {"server", e.Server}, {"tool", e.Tool}, {"access", e.Access},
		{"outcome", string(e.Outcome)}, {"rule", e.Rule}, {"detail", e.Detail}, {"handle", e.Handle}, {"script", e.Script},
	} {
		if text[1] != "" {
			line = rawjson.AppendQuote(key(text[0]), text[1])
		}
	}
	if e.Arguments != nil {
		line = append(key("arguments"), e.Arguments...)
	}
	line = strconv.AppendFloat(key("durationMs"), e.Milliseconds, 'f', -1, 64)
	line = strconv.AppendInt(key("tokensBefore"), int64(e.TokensBefore), 10)
	line = strconv.AppendInt(key("tokensAfter"), int64(e.TokensAfter), 10)
	if e.Afterwards {
		line = append(key("seenAfterwards"), "true"...)
	}
	return append(line, "}\n"...)
}
