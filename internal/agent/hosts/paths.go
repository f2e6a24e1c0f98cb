package hosts

import (
	"cmp"
	"slices"
)

// WithHook returns the agent that pith hook answers.
func WithHook() Agent {
	agents := Agents()
	return agents[slices.IndexFunc(agents, func(agent Agent) bool { return agent.hookFile != "" })]
}

// ConfigPath returns the first of the user's files that hold the agent's servers.
func (m Machine) ConfigPath(agent Agent) string { return m.path(agent.files[0].path) }

// ManagedDir returns the folder in which an administrator sets up the agent of WithHook.
func (m Machine) ManagedDir() string {
	return cmp.Or(m.path("darwin:/Library/Application Support/ClaudeCode"), m.path("windows:${ProgramFiles|~}/ClaudeCode"), "/etc/claude-code")
}
