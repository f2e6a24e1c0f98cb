package hosts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

const gatewayName = "pith"

// Program returns the path by which agents should start pith. It prefers the
// link on PATH to its target, which a package manager moves with each version.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if isTemporary(self) {
		return "", hint.Errorf("this pith runs from a temporary folder, where agents could not start it later").Hintf("install it, with go install or npm install -g, and run that")
	}
	for _, name := range []string{gatewayName, os.Args[0]} {
		if path, err := exec.LookPath(name); err == nil && programName(path) == gatewayName && SameFile(path, self) {
			return filepath.Abs(path)
		}
	}
	return self, nil
}

// isTemporary reports whether a path leads into the cache of go run or of npx.
func isTemporary(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(step string) bool {
		return step == "_npx" || compiled(`^go-build\d*$`).MatchString(step)
	})
}

// GatewayIn reads an entry of the form "pith serve", or "pith serve --agent
// SELECTOR" with any other flags. Flags without --agent make an entry the user's own.
func GatewayIn(entry rawjson.Value) (program, selector string, ok bool) {
	words := wordsOf(entry)
	if len(words) < 2 || words[1] != "serve" || ProxyIn(config.Server{Command: words[0], Args: words[1:]}) != gatewayName {
		return "", "", false
	}
	selector, _ = cutAgent(words[2:])
	return words[0], selector, selector != "" || len(words) == 2
}

func wordsOf(entry rawjson.Value) []string {
	fields := rawjson.AsObject(entry)
	return slices.Concat(texts(fields.Get("command")), texts(fields.Get("args")))
}

// cutAgent splits the flags of pith serve into the value of --agent and the rest.
func cutAgent(flags []string) (selector string, rest []string) {
	at := slices.Index(flags, "--agent")
	if at < 0 || at+1 == len(flags) {
		return "", flags
	}
	return flags[at+1], slices.Concat(flags[:at], flags[at+2:])
}

// addedFlags returns the flags that the user gave the file's gateway.
func (f *File) addedFlags() (flags []string) {
	if e := f.Gateway(); e != nil {
		_, flags = cutAgent(wordsOf(e.Value)[2:])
	}
	return flags
}

// IsGateway reports whether the entry starts pith's gateway.
func (e *Entry) IsGateway() bool {
	_, _, ok := GatewayIn(e.Value)
	return ok
}

// Gateway returns the file's gateway entry for all its projects, or nil.
func (f *File) Gateway() *Entry {
	for _, e := range f.Entries {
		if e.Project == f.Project && e.IsGateway() {
			return e
		}
	}
	return nil
}

// GatewayPath returns where the gateway's entry is, or else would go.
func (f *File) GatewayPath() []string {
	if e := f.Gateway(); e != nil {
		return e.Path
	}
	name := gatewayName
	for slices.ContainsFunc(f.Entries, func(e *Entry) bool { return e.Name() == name }) {
		name += "-gateway"
	}
	return append(slices.Clip(f.Agent.roots[0]), name)
}

// Barred says why the agent would not reach its servers through the gateway, or returns "".
func (f *File) Barred() string {
	path := f.GatewayPath()
	for _, r := range f.rules {
		if r.effect == deny && !r.shared && (r.project == "" || r.project == f.Project) && r.covers(path[len(path)-1]) {
			return r.String() + " shuts out the gateway"
		}
	}
	if e := f.Gateway(); e != nil && e.Server.Disabled {
		return "the gateway is switched off in " + f.Agent.Name
	}
	for _, flag := range f.addedFlags() {
		if name, _, _ := strings.Cut(flag, "="); name == "--servers" || name == "--listen" || name == "--http" {
			return "the gateway's entry has " + name + ", which may keep servers from " + f.Agent.Name
		}
	}
	return ""
}

// GatewayEntry returns the entry that starts program with env, so that it can
// run the given servers. It keeps what the user added to the present entry.
func (f *File) GatewayEntry(program string, env map[string]string, servers []config.Server) rawjson.Value {
	d := f.Agent.dialect
	var entry rawjson.Object
	if e := f.Gateway(); e != nil {
		entry = rawjson.AsObject(e.Value)
	} else if d.stdio != "" {
		entry = entry.With("type", rawjson.Quote(d.stdio))
	}
	if words := append([]string{program, "serve", "--agent", f.Selector}, f.addedFlags()...); d.commandList {
		entry = entry.With("command", rawjson.Marshal(words))
	} else {
		entry = entry.With("command", rawjson.Quote(program)).With("args", rawjson.Marshal(words[1:]))
	}
	if d.toolList != "" && !entry.Has(d.toolList) {
		entry = entry.With(d.toolList, rawjson.Array(rawjson.Quote("*")))
	}

	envKey := cmp.Or(d.env, "env")
	variables, listed := entry.Object(envKey), texts(entry.Get(d.forwardList))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = variables.With(name, rawjson.Quote(env[name]))
	}
	for _, name := range Variables(servers...) {
		switch {
		case variables.Has(name) || slices.Contains(listed, name):
		case name == "HOME" || name == "USERPROFILE" || name == "PATH": // every agent passes these on
		case d.forward != "":
			variables = variables.With(name, rawjson.Quote(fmt.Sprintf(d.forward, name)))
		case d.forwardList != "":
			entry = entry.With(d.forwardList, rawjson.Array(append(entry.Array(d.forwardList), rawjson.Quote(name))...))
		}
	}
	if len(variables) > 0 {
		entry = entry.With(envKey, variables.JSON())
	}

	// The agent must wait for the gateway as long as it did for the slowest server.
	own, _ := strconv.ParseFloat(string(entry.Get(d.timeout.key)), 64)
	for _, s := range servers {
		if wait := math.Ceil(s.Timeout * d.timeout.perSecond); d.timeout.standard > 0 && s.Timeout > d.timeout.standard && wait > own {
			entry, own = entry.With(d.timeout.key, rawjson.Marshal(wait)), wait
		}
	}
	return entry.JSON()
}
