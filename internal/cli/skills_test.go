package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSkillFindings(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "PITH_HOME", "PITH_SKILLS_ROOTS", "PITH_SKILLS_VIEWS", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLINE_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	for dir, text := range map[string]string{
		"a":       "---\nname: a\ndescription: one\n---\n",
		"group/a": "---\nname: a\ndescription: another\n---\n",
		"bad":     "---\nname: [\n---\n",
	} {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(home, dir, "SKILL.md"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("gone", filepath.Join(home, "link")); err != nil {
		t.Skip(err)
	}
	got := new(cli).skillFindings()
	want := [][2]string{{statusOK, "1 in the catalog"}, {statusWarning, "broken link"}, {statusWarning, "duplicate"}, {statusFault, "SKILL.md:2"}}
	if len(got) != len(want) {
		t.Fatalf("got %+v", got)
	}
	for i, finding := range got {
		if finding.Status != want[i][0] || !strings.Contains(finding.Detail, want[i][1]) {
			t.Errorf("got %+v, want %q", finding, want[i])
		}
	}
}
