//go:build linux || darwin

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func unchecked() error { return nil }

func TestABorrowedFileKeepsItsLinksAndAttributes(t *testing.T) {
	dir := t.TempDir()
	linked, other, marked := filepath.Join(dir, "linked"), filepath.Join(dir, "other"), filepath.Join(dir, "marked")
	if err := errors.Join(os.WriteFile(linked, []byte("a long text"), 0o600), os.Link(linked, other), os.WriteFile(marked, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	err := WriteLike(linked, linked, []byte("short"), 0o600, unchecked)
	if got, _ := os.ReadFile(other); err != nil || string(got) != "short" {
		t.Errorf("its other name has %q, %v", got, err)
	}
	if err := unix.Setxattr(marked, "user.note", []byte("mine"), 0); err != nil {
		t.Skip("this file system has no extended attributes")
	}
	err = WriteLike(marked, marked, []byte("new"), 0o600, unchecked)
	note := make([]byte, len("mine"))
	if _, _ = unix.Getxattr(marked, "user.note", note); err != nil || string(note) != "mine" {
		t.Errorf("its attribute is %q, %v", note, err)
	}
}
