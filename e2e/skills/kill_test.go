package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/testkit"
)

func TestAPlainSyncFinishesAKilledOne(t *testing.T) {
	t.Parallel()
	const count = 200
	home := t.TempDir()
	source, view := filepath.Join(home, "source"), filepath.Join(home, "view")
	for i := range count {
		check(t, writeSkill(filepath.Join(source, fmt.Sprint("s", i)), "first", ""))
	}
	cmd := testkit.Pith(t, home, "skills", "sync", source, view, "--copy")
	check(t, cmd.Start())
	testkit.Eventually(t, "the first copy", func() bool {
		_, err := os.Stat(filepath.Join(view, "s0"))
		return err == nil
	})
	_ = cmd.Process.Kill() // on a fast machine it may have finished
	_ = cmd.Wait()
	check(t, writeSkill(filepath.Join(view, atomicfile.TempPrefix+"1", "new"), "half made", ""))

	run(t, home, "skills", "sync")
	entries, err := os.ReadDir(view)
	check(t, err)
	if len(entries) != count || !entries[count-1].IsDir() {
		t.Errorf("the view holds %v", entries)
	}
	// A copy made before the kill is known as pith's own.
	check(t, writeSkill(filepath.Join(source, "s0"), "second", ""))
	if out := run(t, home, "skills", "sync"); !strings.HasPrefix(out, "copy ") {
		t.Errorf("the next sync did this: %s", out)
	}
}
