package skills

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pith/pith/internal/agent/hosts"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may choose another
	m.Run()
}

func runSync(t *testing.T, opts SyncOptions) *Change {
	t.Helper()
	opts.Home = "state"
	c, err := Sync(opts)
	check(t, err)
	_, err = c.Apply(t.Context())
	check(t, err)
	return c
}

// contents returns the text of every real file under a folder, sorted.
func contents(t failer, top string) (texts []string) {
	all, err := exactTree(top)
	check(t, err)
	for _, n := range all.nodes {
		if n.mode.IsRegular() {
			data, err := os.ReadFile(filepath.Join(top, n.path))
			check(t, err)
			texts = append(texts, string(data))
		}
	}
	return slices.Sorted(slices.Values(texts))
}

// Whatever links tie the source and the views together, a sync leaves the
// source as it was, loses no file, and has nothing to do the second time.
func TestSyncHarmsNothing(t *testing.T) {
	home := scratch(t)
	spots := []string{"s", "v", "w", "s/a", "s/b", "v/a", "v/b", "w/a", "v/a/a", "v/a/b", "s/a/x", "v/b/x", "s/g", "s/g/a"}
	spot := rapid.SampledFrom(spots)
	rapid.Check(t, func(r *rapid.T) {
		top, err := os.MkdirTemp(home, "")
		check(r, err)
		at := func(path string) string { return filepath.Join(top, "tree", path) }
		for i := range rapid.IntRange(2, 8).Draw(r, "entries") {
			path := at(spot.Draw(r, "path"))
			if occupied(path) || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
				continue
			}
			if rapid.IntRange(0, 2).Draw(r, "kind") == 0 {
				link(r, at(spot.Draw(r, "target")), path)
			} else {
				putSkill(r, path, fmt.Sprint("skill ", i))
			}
		}
		opts := SyncOptions{
			Source: Source{Home: filepath.Join(top, "state"), Dir: at(rapid.SampledFrom([]string{"s", "s", "v", "v/a"}).Draw(r, "source")), Archive: at("archive")},
			Views:  []string{at("v"), at(rapid.SampledFrom([]string{"w", "s", "s/a", "s/g"}).Draw(r, "view"))},
			Copy:   new(rapid.Bool().Draw(r, "copy")),
		}
		source := func() map[string]string {
			digests := map[string]string{}
			for _, skill := range scanRoots([]string{opts.Dir}, false, nil).files {
				digests[skill.Path], err = digestOf(skillTree, skill.dir())
				check(r, err)
			}
			return digests
		}
		before, files := source(), contents(r, at(""))
		c, err := Sync(opts)
		if err != nil {
			return
		}
		_, failed := c.Apply(t.Context())
		if after := source(); !maps.Equal(before, after) {
			r.Fatalf("%v changed the source from %v to %v", c.Plan, before, after)
		}
		for _, text := range files {
			if !slices.Contains(contents(r, at("")), text) {
				r.Fatalf("%v lost %q", c.Plan, text)
			}
		}
		if again, err := Sync(opts); failed == nil && err == nil && len(again.Plan) > 0 {
			r.Fatalf("after %v came %v", c.Plan, again.Plan)
		}
	})
}

func TestCover(t *testing.T) {
	home := scratch(t)
	p, err := findPlaces("")
	check(t, err)
	for _, test := range []struct{ agents, source, views, twice string }{
		{"codex", "", ".agents", ""},
		{"codex gemini zed cline roo cursor", "", ".agents", ""},
		{"claude-code vscode cursor opencode", "", ".claude", ""},
		{"claude-code codex", "", ".claude .agents", ""},
		{"claude-code codex vscode", "", ".claude .codex", ""},
		{"claude-code cursor zed", "", ".claude .agents", "Cursor"},
		{"cursor gemini", ".cursor", ".cursor .gemini", ""},
	} {
		readers, err := p.readers(strings.Fields(test.agents))
		check(t, err)
		views, twice := cover(readers, []string{filepath.Join(home, test.source, "skills")})
		for i, view := range views {
			views[i] = folderName(view)
		}
		if strings.Join(views, " ") != test.views || strings.Join(twice, " ") != test.twice {
			t.Errorf("%s: got %v, seen twice by %v", test.agents, views, twice)
		}
	}
}

func TestEachAgentSeesASkillOnce(t *testing.T) {
	scratch(t)
	putSkill(t, "src/a", "d")
	agents := []string{"claude-code", "codex", "vscode"}
	c := runSync(t, SyncOptions{Source: Source{Dir: "src"}, Agents: agents})
	for _, name := range agents {
		agent, _ := hosts.Find(name)
		seen := slices.DeleteFunc(c.machine.SkillDirs(agent), func(dir string) bool { return !isDir(filepath.Join(dir, "a")) })
		if len(seen) != 1 {
			t.Errorf("%s sees it in %v", name, seen)
		}
	}
}

func TestCheckViews(t *testing.T) {
	scratch(t)
	t.Setenv("PITH_SKILLS_ROOTS", "src")
	putSkill(t, "src/a", "d")
	putSkill(t, "src/b", "d")
	runSync(t, SyncOptions{Views: []string{".cursor/skills", ".agents/skills"}})
	check(t, os.RemoveAll("src/b"))
	problems, err := open(t).CheckViews()
	check(t, err)
	if len(problems) != 3 || !strings.Contains(problems[1].Message, "broken link") || problems[2].Message != "Cursor finds duplicates of a in these folders" {
		t.Errorf("got %v", problems)
	}
}

func TestCopyKeepsModesAndFollowsLinks(t *testing.T) {
	scratch(t)
	putSkill(t, "src/a", "d")
	put(t, "src/shared.txt", "shared")
	put(t, "src/a/.git/HEAD", "not copied")
	link(t, "../shared.txt", "src/a/shared.txt")
	link(t, ".", "src/a/loop")
	check(t, os.WriteFile("src/a/run.sh", nil, 0o700))
	runSync(t, SyncOptions{Source: Source{Dir: "src"}, Views: []string{"view"}, Copy: new(true)})
	copied, err := exactTree("view/a")
	check(t, err)
	if len(copied.nodes) != 4 || copied.nodes[2] != (node{"run.sh", 0o700}) || !copied.nodes[3].mode.IsRegular() {
		t.Errorf("got %v", copied.nodes)
	}
}

func TestArchiveOnAnotherDisk(t *testing.T) {
	scratch(t)
	other, err := os.MkdirTemp("/dev/shm", "")
	if err != nil {
		t.Skip("there is no second file system")
	}
	defer os.RemoveAll(other)
	putSkill(t, "a", "d")
	link(t, "SKILL.md", "a/alias")
	want, err := digestOf(exactTree, "a")
	check(t, err)
	check(t, move("a", filepath.Join(other, "removed", "a")))
	if got, err := digestOf(exactTree, filepath.Join(other, "removed", "a")); err != nil || got != want || occupied("a") {
		t.Errorf("the move changed the folder, or left it: %v", err)
	}
}
