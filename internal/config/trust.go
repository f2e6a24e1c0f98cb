package config

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

// A project file comes with a clone, so it is read only up to this size.
const maxProjectFile = 4 << 20

// ProjectFile is a config that a project brings along.
type ProjectFile struct {
	Path    string // with the folder's links resolved
	Trusted bool   // whether this very content was trusted at this path
	Changed bool   // whether other content was
	data    []byte
}

// ProjectFiles returns the project files in dir, the one that wins last.
func ProjectFiles(home, dir string) ([]ProjectFile, error) {
	c := newConfig()
	files := c.projectFiles(home, dir)
	if len(c.Warnings) > 0 {
		return nil, c.Warnings[0]
	}
	return files, nil
}

// projectFiles only warns, since a folder that one merely stands in must not
// be able to stop pith.
func (c *Config) projectFiles(home, dir string) (files []ProjectFile) {
	for _, name := range []string{".mcptoon.toml", ".mcptoon.json", ".pith.json"} {
		path, _ := filepath.Abs(filepath.Join(dir, name))
		info, _ := os.Stat(path)
		if c.stamps[path] = info; info == nil {
			continue
		}
		if !info.Mode().IsRegular() || info.Size() > maxProjectFile {
			c.warn(path, fmt.Errorf("ignored: not a regular file of at most %d MiB", maxProjectFile>>20))
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			c.warn(path, fmt.Errorf("ignored: %w", err))
			continue
		}
		if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(resolved, name)
		}
		files = append(files, ProjectFile{Path: path, data: data})
	}
	if len(files) == 0 {
		return nil
	}
	record, err := c.readDocument(trustPath(home))
	if err != nil {
		c.Warnings = append(c.Warnings, err)
	}
	hashes := record.Object("files")
	for i, file := range files {
		files[i].Trusted = hashes.Text(file.Path) == file.hash()
		files[i].Changed = hashes.Has(file.Path) && !files[i].Trusted
	}
	return files
}

func (c *Config) mergeProject(home, dir string) error {
	for _, file := range c.projectFiles(home, dir) {
		if !file.Trusted {
			why := "it can start programs and is not trusted"
			if file.Changed {
				why = "it has changed since it was trusted"
			}
			c.warn(file.Path, hint.Errorf("ignored, because %s", why).Hintf("read it, then run pith trust in that folder"))
			continue
		}
		document, err := decode(file.Path, file.data)
		if err != nil {
			return err
		}
		c.merge(file.Path, document)
	}
	return nil
}

// Over returns the config as it would be with the file laid over base's servers.
// Its warnings and sources are those of the file alone.
func (f ProjectFile) Over(base []Server) (*Config, error) {
	document, err := decode(f.Path, f.data)
	if err != nil {
		return nil, err
	}
	c := newConfig()
	for _, s := range base {
		c.Servers, c.sources[s.Name] = append(c.Servers, s), ""
	}
	c.merge(f.Path, document)
	return c, nil
}

func (f ProjectFile) hash() string {
	sum := sha256.Sum256(f.data)
	return hex.EncodeToString(sum[:])
}

// SetTrust records the content that was read from files, or forgets the files.
func SetTrust(ctx context.Context, home string, files []ProjectFile, trusted bool) error {
	unlock, err := lock(ctx, home)
	if err != nil {
		return err
	}
	defer unlock()
	record, err := newConfig().readDocument(trustPath(home))
	if err != nil {
		return err
	}
	hashes := record.Object("files")
	for _, file := range files {
		if hashes = hashes.Without(file.Path); trusted {
			hashes = hashes.With(file.Path, rawjson.Quote(file.hash()))
		}
	}
	record = record.With("version", rawjson.Value(strconv.Itoa(formatVersion))).With("files", hashes.JSON())
	return atomicfile.WritePrivate(trustPath(home), append(rawjson.Indent(record.JSON()), '\n'))
}

func trustPath(home string) string { return filepath.Join(home, "trust.json") }
