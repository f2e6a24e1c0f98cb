package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/rawjson"
)

// McptoonHome returns the folder in which mcptoon keeps its state.
func McptoonHome() string {
	if home := os.Getenv("MCPTOON_HOME"); home != "" {
		return home
	}
	userHome, _ := os.UserHomeDir()
	classic := filepath.Join(userHome, ".mcptoon")
	if xdg := os.Getenv("XDG_CONFIG_HOME"); xdg != "" {
		if modern := filepath.Join(xdg, "mcptoon"); exists(modern) || !exists(classic) {
			return modern
		}
	}
	return classic
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// layer is one file's top level, in the shape of pith's own config.
type layer struct {
	path     string
	document rawjson.Object
}

// mcptoonLayers reads mcptoon's files. pith never writes them.
func (c *Config) mcptoonLayers() ([]layer, error) {
	home := McptoonHome()
	var layers []layer
	for _, file := range []struct{ name, variable string }{
		{"config.toml", ""},
		{"config.json", "MCPTOON_CONFIG_FILE"},
		{"settings.json", "MCPTOON_SETTINGS_FILE"},
		{"compression.json", "MCPTOON_COMPRESSION_FILE"},
	} {
		path := cmp.Or(os.Getenv(file.variable), filepath.Join(home, file.name))
		document, err := c.readDocument(path)
		if err != nil {
			return nil, err
		}
		if file.name == "settings.json" {
			shared := slices.DeleteFunc(document, func(m rawjson.Member) bool {
				_, err := Defaults().Find(m.Name)
				return err != nil
			})
			document = rawjson.Object{{Name: settingsSection, Value: shared.JSON()}}
		}
		layers = append(layers, layer{path, document})
	}
	return layers, nil
}

func (c *Config) mergeMcptoon() error {
	layers, err := c.mcptoonLayers()
	for _, layer := range layers {
		c.merge(layer.path, layer.document)
	}
	return err
}
