// Package config reads and edits pith's server definitions and settings.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Transport says how a server is reached.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	SSE   Transport = "sse"
)

// Server is one server's definition as the user wrote it: variables in it are
// not expanded.
type Server struct {
	Name         string            `json:"-"`
	Type         Transport         `json:"type,omitempty"`
	Command      string            `json:"command,omitempty"`
	Args         []string          `json:"args,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	Cwd          string            `json:"cwd,omitempty"`
	URL          string            `json:"url,omitempty"`
	Headers      map[string]string `json:"headers,omitempty"`
	OAuth        OAuth             `json:"oauth,omitzero"`
	Description  string            `json:"description,omitempty"`
	IncludeTools []string          `json:"includeTools,omitempty"`
	ExcludeTools []string          `json:"excludeTools,omitempty"`
	Timeout      float64           `json:"timeout,omitzero"` // seconds
	Disabled     bool              `json:"disabled,omitzero"`
}

// OAuth holds what a login needs beyond what the server announces.
type OAuth struct {
	ClientID          string   `json:"clientId,omitempty"`
	ClientSecret      string   `json:"clientSecret,omitempty"`
	ClientMetadataURL string   `json:"clientMetadataUrl,omitempty"`
	Grant             string   `json:"grant,omitempty"` // "client_credentials", or empty for a browser login
	Scopes            []string `json:"scopes,omitempty"`
	CallbackPort      int      `json:"callbackPort,omitzero"`
}

// Home returns the folder that holds pith's state.
func Home() string {
	userHome, _ := os.UserHomeDir() // without one, state goes under the current folder
	return cmp.Or(os.Getenv("PITH_HOME"), filepath.Join(userHome, ".pith"))
}

// Getenv reads a PITH_ variable, and falls back to its MCPTOON_ counterpart.
func Getenv(name string) string {
	return cmp.Or(os.Getenv(name), os.Getenv("MCPTOON_"+strings.TrimPrefix(name, "PITH_")))
}
