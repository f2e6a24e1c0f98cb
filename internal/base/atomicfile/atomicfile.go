// Package atomicfile is pith's one writer of whole files, and its lock
// between processes.
package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// TempPrefix starts the name of a file that is still being written.
const TempPrefix = ".pith-tmp-"

// Write replaces the file at path with data, so that a reader or a crash sees
// the old content or the new and nothing between. It writes through a symlink.
func Write(path string, data []byte, mode fs.FileMode) error {
	return WriteIf(path, data, mode, func() error { return nil })
}

// WriteIf is Write, but calls check just before the file is replaced, and
// leaves the file alone if check fails.
func WriteIf(path string, data []byte, mode fs.FileMode, check func() error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), TempPrefix)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	for _, step := range []func() error{
		func() error { _, err := temp.Write(data); return err },
		func() error { return temp.Chmod(mode) },
		temp.Sync,
		temp.Close,
		check,
		func() error { return robustio.Rename(temp.Name(), path) }, // Windows refuses while anybody reads the file
	} {
		if err := step(); err != nil {
			return fmt.Errorf("write %s: %w", path, err)
		}
	}
	return nil
}

// WritePrivate writes a file of pith's own state, making its folders, for the
// user's eyes only.
func WritePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Write(path, data, 0o600)
}

// Lock waits for the exclusive lock held in the file at path. The system
// releases it if the process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.Canceled) {
		return nil, context.Cause(ctx) // an interruption, and no fault of the lock's
	} else if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}
