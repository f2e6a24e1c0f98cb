package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEditsFollowTheFile(t *testing.T) {
	add := func(d *Document) error {
		_, err := d.SetServer(Server{Name: "b", Command: "b"})
		return err
	}
	for _, c := range []struct {
		before, after string
		change        func(*Document) error
	}{
		{`{"servers": {"a": 1}}`, `{"servers": {"a": 1, "b": {"command": "b"}}}`, add},
		{`{"servers": {"b": 1}, "mcpServers": {}}`, `{"servers": {"b": {"command": "b"}}, "mcpServers": {}}`, add},
		{`{"mcpServers": null}`, `{"mcpServers": {"b": {"command": "b"}}}`, add},
		{`{"servers": {"b": 1}, "mcpServers": {"b": 2}}`, `{"servers": {}, "mcpServers": {}}`, func(d *Document) error { return d.RemoveServer("b") }},
		{"\uFEFF{\"Settings\": {\"Budget\": 1 /* why */}}\r\n", "\uFEFF{\"Settings\": {\"Budget\": 500 /* why */}}\r\n", func(d *Document) error { return d.SetSetting("budget", "500") }},
	} {
		_, opts := scratch(t)
		write(t, Path(opts.Home), c.before)
		must(t, Edit(t.Context(), opts.Home, c.change))
		if got, _ := os.ReadFile(Path(opts.Home)); string(got) != c.after {
			t.Errorf("%s became %s", c.before, got)
		}
	}
}

func TestAnEditorsSaveIsNotOverwritten(t *testing.T) {
	_, opts := scratch(t)
	write(t, Path(opts.Home), "{}")
	err := Edit(t.Context(), opts.Home, func(d *Document) error {
		write(t, Path(opts.Home), "{} // saved meanwhile")
		return d.SetSetting("footer", "off")
	})
	if got, _ := os.ReadFile(Path(opts.Home)); err == nil || !strings.Contains(string(got), "meanwhile") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestEditWritesThroughALink(t *testing.T) {
	user, opts := scratch(t)
	dotfile := filepath.Join(user, "dotfiles", "pith.json")
	write(t, dotfile, "{}")
	must(t, os.Mkdir(opts.Home, 0o700))
	must(t, os.Symlink(dotfile, Path(opts.Home)))
	must(t, Edit(t.Context(), opts.Home, func(d *Document) error { return d.SetSetting("footer", "off") }))
	if got, _ := os.ReadFile(dotfile); !strings.Contains(string(got), "footer") {
		t.Errorf("the linked file holds %s", got)
	}
}
