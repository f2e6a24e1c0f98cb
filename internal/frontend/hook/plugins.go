package hook

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/rawjson"
)

// installation is a plugin that the session may have loaded.
type installation struct {
	root string
	// manifests are its own, and its entry in a marketplace, which may say the same things.
	manifests []document
}

func pluginAt(root string, entry ...document) installation {
	manifest := readJSON(filepath.Join(root, ".claude-plugin", "plugin.json"))
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		manifest.err = os.ErrInvalid // an archive
	}
	return installation{root, append([]document{manifest}, entry...)}
}

func (s *session) findPlugins() (plugins []installation) {
	dir := cmp.Or(s.machine.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(s.userDir(), "plugins"))
	installed, markets := readJSON(filepath.Join(dir, "installed_plugins.json")), readJSON(filepath.Join(dir, "known_marketplaces.json"))
	if installed.err != nil {
		return []installation{{dir, []document{installed}}}
	}
	enabled := map[string]bool{}
	for _, d := range s.settings() {
		for _, choice := range d.values.Object("enabledPlugins") {
			enabled[choice.Name] = enabled[choice.Name] || choice.Value.Kind() != 'f'
		}
	}
	for _, listed := range installed.values.Object("plugins") {
		if _, chosen := enabled[listed.Name]; !chosen {
			enabled[listed.Name] = slices.ContainsFunc(hosts.Items(listed.Value), func(install rawjson.Value) bool { return !rawjson.AsObject(install).Has("projectPath") })
		}
	}
	catalogs := map[string]document{}
	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		if !enabled[id] {
			continue
		}
		name, market, _ := strings.Cut(id, "@")
		location, entry := markets.values.Object(market).Text("installLocation"), document{}
		if _, read := catalogs[location]; !read && location != "" {
			catalogs[location] = readJSON(filepath.Join(location, ".claude-plugin", "marketplace.json"))
		}
		for _, item := range catalogs[location].values.Array("plugins") {
			if fields := rawjson.AsObject(item); fields.Text("name") == name {
				entry = document{path: catalogs[location].path, values: fields}
			}
		}
		for _, install := range hosts.Items(hosts.Lookup(installed.values, "plugins", id)) {
			plugins = append(plugins, pluginAt(rawjson.AsObject(install).Text("installPath"), entry))
		}
		if source := entry.values.Text("source"); source != "" { // it may run where its marketplace has it
			plugins = append(plugins, pluginAt(filepath.Join(location, source), entry))
		}
	}
	for _, root := range slices.Concat(s.flag("--plugin-dir"), filepath.SplitList(s.machine.Getenv("CLAUDE_CODE_PLUGIN_DIRS"))) {
		plugins = append(append(plugins, pluginAt(s.resolve(root))), pluginsIn(s.resolve(root))...)
	}
	for _, dir := range s.settingsDirs() {
		plugins = append(plugins, pluginsIn(filepath.Join(dir, "skills"))...)
	}
	return plugins
}

func pluginsIn(dir string) (plugins []installation) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), ".claude-plugin")); err == nil {
			plugins = append(plugins, pluginAt(filepath.Join(dir, entry.Name())))
		}
	}
	return plugins
}

// places returns the usual file or folder of a kind of component, and those that the manifests name.
func (p installation) places(kind string) []string {
	places := []string{filepath.Join(p.root, kind)}
	switch kind {
	case "hooks":
		places[0] = filepath.Join(places[0], "hooks.json")
	case "skills":
		places = append(places, filepath.Join(p.root, "SKILL.md"))
	}
	for _, manifest := range p.manifests {
		for _, path := range hosts.Texts(manifest.values.Get(kind)) {
			places = append(places, filepath.Join(p.root, path))
		}
	}
	return places
}

func (p installation) hooks() (all []document) {
	for _, path := range p.places("hooks") {
		all = append(all, readJSON(path))
	}
	for _, manifest := range p.manifests {
		all = append(all, document{path: manifest.path, err: manifest.err})
		for _, inline := range hosts.Items(manifest.values.Get("hooks")) {
			values := rawjson.AsObject(inline)
			if !values.Has("hooks") {
				values = values.With("hooks", inline)
			}
			all = append(all, document{path: manifest.path, values: values})
		}
	}
	return all
}

// pluginServers returns the plugins' servers, under the names that the agent gives them.
func (s *session) pluginServers() map[string]rawjson.Value {
	servers := map[string]rawjson.Value{}
	for _, p := range s.plugins() {
		if !slices.Contains(s.args, "--strict-mcp-config") {
			addServers(servers, "plugin:"+p.manifests[0].values.Text("name")+":", readJSON(filepath.Join(p.root, ".mcp.json")).values)
		}
	}
	return servers
}
