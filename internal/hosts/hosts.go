// Package hosts knows the agents that host MCP servers: where each keeps its
// files, and what the entries in them mean. Every difference between agents is
// data in one table.
package hosts

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Agent is one row of the table.
type Agent struct {
	ID   string // as given to --agent
	Name string

	signs    []string // any of these exists where the agent is installed
	skills   []string // the user's skill folders that it reads, its own first
	commands string   // its folder of flat NAME.md commands
}

// Find returns the agent with the given ID or name, in any letter case.
func Find(name string) (Agent, error) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	var ids []string
	for _, agent := range Agents() {
		if strings.EqualFold(plain(name), plain(agent.ID)) || strings.EqualFold(plain(name), plain(agent.Name)) {
			return agent, nil
		}
		ids = append(ids, agent.ID)
	}
	return Agent{}, fmt.Errorf("there is no agent %q\nhint: the agents are %s", name, strings.Join(ids, ", "))
}

// Machine is where agents are looked for.
type Machine struct {
	OS     string // as runtime.GOOS
	Home   string
	Dir    string // the current project
	Getenv func(string) string
}

// ThisMachine returns the machine that pith runs on.
func ThisMachine() (Machine, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Machine{}, err
	}
	dir, err := os.Getwd()
	return Machine{OS: runtime.GOOS, Home: home, Dir: dir, Getenv: os.Getenv}, err
}

// Installed reports whether the agent has left its folder or file on the machine.
func (m Machine) Installed(agent Agent) bool {
	return slices.ContainsFunc(agent.signs, func(sign string) bool { return len(m.existing(sign)) > 0 })
}

// SkillDirs returns the user's folders in which the agent looks for
// NAME/SKILL.md, the preferred one first. They need not exist.
func (m Machine) SkillDirs(agent Agent) []string {
	var dirs []string
	for _, dir := range agent.skills {
		dirs = append(dirs, m.path(dir))
	}
	return dirs
}

// CommandDir returns the agent's folder of flat NAME.md commands, or "".
func (m Machine) CommandDir(agent Agent) string { return m.path(agent.commands) }

// path resolves a path from the table, or returns "" if it does not apply here.
// It may start with "OS:". ~ is the home folder, ${APP} the system's folder for
// settings, and ${NAME|fallback} a variable.
func (m Machine) path(pattern string) string {
	if system, rest, ok := strings.Cut(pattern, ":"); ok {
		if system != m.OS {
			return ""
		}
		pattern = rest
	}
	inHome := func(path string) string {
		if rest, ok := strings.CutPrefix(path, "~"); ok {
			return m.Home + rest
		}
		return path
	}
	path := inHome(os.Expand(pattern, func(name string) string {
		if name == "APP" {
			return cmp.Or(m.path("darwin:~/Library/Application Support"), m.path("windows:${APPDATA|~/AppData/Roaming}"), m.path("${XDG_CONFIG_HOME|~/.config}"))
		}
		name, fallback, _ := strings.Cut(name, "|")
		return cmp.Or(m.Getenv(name), fallback)
	}))
	if path != "" {
		path, _ = filepath.Abs(path) // fails only without a working folder, which ThisMachine has found
	}
	return path
}

// existing returns what exists at a path from the table, which may hold one *.
func (m Machine) existing(pattern string) []string {
	path := m.path(pattern)
	star := strings.LastIndex(path, "*")
	if star < 0 {
		if _, err := os.Lstat(path); err != nil {
			return nil
		}
		return []string{path}
	}
	// The folders above the * are the user's, and may hold any character.
	dir := filepath.Dir(path[:star+1])
	matches, _ := fs.Glob(os.DirFS(dir), filepath.ToSlash(path[len(dir)+1:]))
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
