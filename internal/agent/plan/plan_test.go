package plan

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func put(t *testing.T, path, text string) File {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	file, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAnotherWriterIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	absent, _ := Read(path)
	read := put(t, path, "old")
	put(t, path, "theirs")
	for _, step := range []Step{Write{File: absent, New: []byte("ours")}, Write{File: read, New: []byte("ours")}, Remove{read}} {
		if err := step.Apply(); !errors.Is(err, ErrChanged) {
			t.Errorf("%s: %v", step, err)
		}
		if data, _ := os.ReadFile(path); string(data) != "theirs" {
			t.Fatalf("%s left %q", step, data)
		}
	}
}

func TestAFailureStopsItsSequenceAlone(t *testing.T) {
	var ran string
	step := func(name string, err error) Step { return Do(name, func() error { ran += name; return err }) }
	done, err := Plan{Sequence{step("a", os.ErrClosed), step("b", nil)}, step("c", nil)}.Apply(t.Context())
	if ran != "ac" || len(done) != 1 || !errors.Is(err, os.ErrClosed) {
		t.Errorf("ran %q, done %v, error %v", ran, done, err)
	}
}

func TestPrintMasksAndWritesNothing(t *testing.T) {
	file := put(t, filepath.Join(t.TempDir(), "config"), "secret\nold\n")
	mask := func(text []byte) string { return strings.ReplaceAll(string(text), "secret", "***") }
	var out strings.Builder
	Plan{Sequence{Do("prepare", nil), Write{File: file, New: []byte("secret\nnew\n"), Mask: mask}}}.Print(&out)
	if got := out.String(); !strings.HasPrefix(got, "prepare\nedit ") || !strings.HasSuffix(got, " ***\n-old\n+new\n") {
		t.Errorf("printed %q", got)
	}
	if err := file.unchanged(); err != nil {
		t.Error(err)
	}
}
