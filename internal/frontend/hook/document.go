package hook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/rawjson"
)

// document is one of the agent's files. One that does not exist has no values and no error.
type document struct {
	path   string
	values rawjson.Object
	err    error
	// managed settings are an administrator's. distant ones may not be in force, so they can only restrict.
	managed, distant bool
}

// read never opens a pipe, on which it would wait.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err == nil && !info.Mode().IsRegular():
		return nil, fs.ErrInvalid
	}
	return os.ReadFile(path)
}

func readJSON(path string) document {
	data, err := read(path)
	if data == nil {
		return document{path: path, err: err}
	}
	return decode(path, data)
}

func decode(path string, data []byte) document {
	values, err := rawjson.ParseObject(data)
	if err != nil {
		values, err = hosts.Decode(path, data) // slower, and forgiving
	}
	return document{path: path, values: values, err: err}
}

func readFrontMatter(path string) document {
	d := document{path: path}
	data, err := read(path)
	if d.err = err; err == nil {
		d.values, d.err = hosts.FrontMatter(path, data)
	}
	return d
}

// filesIn returns the files with a suffix, through links and down to a depth. The folder of a skill holds no other.
func filesIn(path, suffix string, depth int) (files []string) {
	if strings.HasSuffix(path, suffix) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == suffix }) {
		return []string{filepath.Join(path, suffix)}
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, suffix) || depth > 1 && !entry.Type().IsRegular() && name != ".git" && name != "node_modules" {
			files = append(files, filesIn(filepath.Join(path, name), suffix, depth-1)...)
		}
	}
	return files
}
