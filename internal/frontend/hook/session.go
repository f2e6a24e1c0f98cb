package hook

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

// session is how the agent that runs the hook is set up. Only its servers are read for a small result.
type session struct {
	machine hosts.Machine
	agent   hosts.Agent
	args    []string
	// dirs are the project, the agent's working folder, and those above them.
	dirs []string

	servers  map[string]rawjson.Value
	disabled []string
	settings func() []document
	plugins  func() []installation
}

func openSession(machine hosts.Machine, cwd string, args []string) *session {
	s := &session{machine: machine, agent: hosts.WithHook(), args: args, dirs: []string{machine.Dir}, servers: map[string]rawjson.Value{}}
	s.settings, s.plugins = sync.OnceValue(s.readSettings), sync.OnceValue(s.findPlugins)
	for _, dir := range []string{machine.Dir, cwd} {
		for ; filepath.IsAbs(dir) && dir != machine.Home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if !slices.Contains(s.dirs, dir) {
				s.dirs = append(s.dirs, dir)
			}
		}
	}
	if !slices.Contains(args, "--strict-mcp-config") {
		user := readJSON(machine.ConfigPath(s.agent)).values
		addServers(s.servers, "", user)
		projects := user.Object("projects")
		for _, dir := range slices.Backward(s.dirs) {
			own := projects.Object(filepath.ToSlash(dir))
			addServers(s.servers, "", readJSON(filepath.Join(dir, ".mcp.json")).values)
			addServers(s.servers, "", own)
			s.disabled = slices.Concat(s.disabled, hosts.Texts(own.Get("disabledMcpServers")), hosts.Texts(own.Get("disabledMcpjsonServers")))
		}
	}
	for _, given := range s.flag("--mcp-config") {
		addServers(s.servers, "", s.inlineOrFile(given).values)
	}
	return s
}

func addServers(servers map[string]rawjson.Value, prefix string, file rawjson.Object) {
	for _, server := range file.Object("mcpServers") {
		servers[prefix+server.Name] = server.Value
	}
}

func launchOf(entry rawjson.Value) config.Server {
	fields := rawjson.AsObject(entry)
	return config.Server{Command: fields.Text("command"), Args: hosts.Texts(fields.Get("args"))}
}

// isPith reports whether a server is a gateway or a wrapper, whose results are views already, or meant to be whole.
func (s *session) isPith(server string) bool {
	entry, known := s.servers[server]
	if !known {
		return server == "pith" || config.SafeName(server) == "plugin_pith_pith"
	}
	return hosts.ProxyIn(launchOf(entry)) == "pith"
}

// definitions returns the agent's servers, for the sake of their secrets. pith may not have imported them all.
func (s *session) definitions() (all []config.Server) {
	for _, entry := range s.servers {
		fields, server := rawjson.AsObject(entry), launchOf(entry)
		server.URL, server.Env, server.Headers = fields.Text("url"), textsByName(fields.Object("env")), textsByName(fields.Object("headers"))
		all = append(all, server)
	}
	return all
}

func textsByName(members rawjson.Object) map[string]string {
	values := map[string]string{}
	for _, member := range members {
		values[member.Name] = rawjson.Unquote(member.Value)
	}
	return values
}

func (s *session) entrypoint() string { return s.machine.Getenv("CLAUDE_CODE_ENTRYPOINT") }

// flag returns the values of a flag on the agent's command line.
func (s *session) flag(names ...string) (values []string) {
	single := slices.Contains([]string{"--settings", "--managed-settings", "--agents", "--plugin-dir"}, names[0])
	taking := false
	for _, arg := range s.args {
		if name, value, joined := strings.Cut(arg, "="); strings.HasPrefix(arg, "-") {
			if taking = slices.Contains(names, name); taking && joined {
				values, taking = append(values, value), false
			}
		} else if taking {
			values, taking = append(values, arg), !single
		}
	}
	return values
}

// resolve returns a path from the agent's command line.
func (s *session) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.machine.Dir, path)
}

// inlineOrFile reads the value of a flag. The agent found the file, so one that is gone is an error.
func (s *session) inlineOrFile(given string) document {
	if strings.HasPrefix(strings.TrimSpace(given), "{") {
		return decode("the agent's command line", []byte(given))
	}
	d := readJSON(s.resolve(given))
	if d.values == nil && d.err == nil {
		d.err = fs.ErrNotExist
	}
	return d
}

func (s *session) userDir() string { return filepath.Dir(s.machine.HookPath(s.agent)) }

func (s *session) readSettings() (all []document) {
	add := func(d document, managed, distant bool) {
		d.managed, d.distant = managed, distant
		all = append(all, d)
	}
	for _, dir := range s.settingsDirs() {
		near := dir == s.userDir() || filepath.Dir(dir) == s.machine.Dir
		add(readJSON(filepath.Join(dir, "settings.json")), false, !near)
		add(readJSON(filepath.Join(dir, "settings.local.json")), false, !near || dir == s.userDir())
	}
	for _, given := range s.flag("--settings", "--managed-settings") {
		add(s.inlineOrFile(given), false, false)
	}
	dir := s.machine.ManagedDir()
	files := append(filesIn(filepath.Join(dir, "managed-settings.d"), ".json", 1), filepath.Join(dir, "managed-settings.json"), filepath.Join(s.userDir(), "remote-settings.json"))
	for _, file := range files {
		add(readJSON(file), true, false)
	}
	return all
}

func (s *session) settingsDirs() []string {
	dirs := []string{s.userDir()}
	for _, dir := range slices.Concat(s.dirs, s.flag("--add-dir")) {
		dirs = append(dirs, filepath.Join(s.resolve(dir), ".claude"))
	}
	return dirs
}

// components returns the files of the user's, the project's and the plugins' skills, commands or agents.
func (s *session) components(kind string) (files []string) {
	var places []string
	for _, dir := range append(s.settingsDirs(), filepath.Join(s.machine.ManagedDir(), ".claude")) {
		places = append(places, filepath.Join(dir, kind))
	}
	for _, p := range s.plugins() {
		places = append(places, p.places(kind)...)
	}
	suffix := ".md"
	if kind == "skills" {
		suffix = "SKILL.md"
	}
	for _, place := range slices.Compact(slices.Sorted(slices.Values(places))) {
		files = append(files, filesIn(place, suffix, 4)...)
	}
	return files
}
