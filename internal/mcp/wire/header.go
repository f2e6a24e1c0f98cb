package wire

import (
	"encoding/base64"
	"strings"
)

// The HTTP headers of MCP.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// NameOf returns what a modern request mirrors in its Mcp-Name header.
func NameOf(m *Message) (name string, needed bool) {
	switch m.Method {
	case ReadResource:
		return m.Body.Text("uri"), true
	case GetTask, UpdateTask, CancelTask:
		return m.Body.Text("taskId"), true
	}
	return m.Body.Text("name"), m.Method == CallTool || m.Method == GetPrompt
}

// EncodeHeader makes any text safe as the value of a mirrored header.
func EncodeHeader(text string) string {
	if isPlain(text) && !isEncoded(text) && text == strings.Trim(text, " ") {
		return text
	}
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
}

// DecodeHeader undoes EncodeHeader.
func DecodeHeader(value string) (text string, ok bool) {
	if !isEncoded(value) {
		return value, isPlain(strings.ReplaceAll(value, "\t", " "))
	}
	decoded, err := base64.StdEncoding.DecodeString(value[len(encodedPrefix) : len(value)-len(encodedSuffix)])
	return string(decoded), err == nil
}

func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func isEncoded(value string) bool {
	rest, ok := strings.CutPrefix(value, encodedPrefix)
	return ok && strings.HasSuffix(rest, encodedSuffix)
}
