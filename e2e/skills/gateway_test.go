package skills_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// run returns the standard output of a pith command that must succeed.
func run(t *testing.T, home string, args ...string) string {
	t.Helper()
	cmd, stderr := testkit.Pith(t, home, args...), new(strings.Builder)
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("pith %s: %v: %s", args, err, stderr)
	}
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hits(t *testing.T, home string) map[string]int {
	t.Helper()
	var listing struct {
		Skills []struct {
			Name string
			Hits int
		}
	}
	check(t, json.Unmarshal([]byte(run(t, home, "skills", "list", "--usage", "--json")), &listing))
	counts := map[string]int{}
	for _, skill := range listing.Skills {
		counts[skill.Name] = skill.Hits
	}
	return counts
}

// serveSkills starts the gateway with two skills that are in no agent's folder.
func serveSkills(t *testing.T) (host *testkit.Host, home, library string) {
	t.Helper()
	home = t.TempDir()
	library = filepath.Join(home, ".pith", "skills")
	check(t, writeSkill(filepath.Join(library, "pdf-forms"), "Fill in the fields of PDF forms", "license: Unlicense\n"))
	check(t, writeSkill(filepath.Join(library, "slides"), "Make a deck, and export it as a PDF", ""))
	run(t, home, "add", "mock", "--", testkit.Binary(t, "mockserver"))
	return testkit.Connect(t, testkit.Pith(t, home, "serve")), home, library
}

func TestAgentsReachSkillsThroughTheGateway(t *testing.T) {
	t.Parallel()
	host, home, library := serveSkills(t)
	if listed := string(host.Request("tools/list", "{}").Result); strings.Contains(listed, "pdf-forms") {
		t.Errorf("a skill costs tokens before it is needed: %s", listed)
	}
	path := filepath.Join(library, "pdf-forms", "SKILL.md")
	quotedPath := testkit.Quote(path)
	want := map[string]int{"pdf-forms": 0, "slides": 0}
	for _, route := range []struct {
		tool, arguments string
		hits            int
		answer          []string
	}{
		{"pith_search", `{"query":"fill a pdf form"}`, 1, []string{"pdf-forms", path, "Fill in the fields", "slides"}},
		{"pith_inspect", `{"tool":"pdf-forms"}`, 1, []string{path, "license: Unlicense"}},
		{"pith_skills", `{}`, 0, []string{"pdf-forms", "Fill in the fields", "slides"}},
		{"pith_resolve_skills", `{"task":"fill a pdf form"}`, 1, []string{"pdf-forms", quotedPath, "slides"}},
		{"mcptoon_resolve_skills", `{"task":"fill a pdf form","k":1}`, 1, []string{"pdf-forms"}},
	} {
		wrapped := `{"tool":"` + route.tool + `","arguments":` + route.arguments + `}`
		for tool, arguments := range map[string]string{route.tool: route.arguments, "pith_call": wrapped, "pith_call_readonly": wrapped} {
			answer := host.Call(tool, arguments)
			for _, part := range route.answer {
				if answer.Failed() || !strings.Contains(answer.Text(), part) {
					t.Errorf("%s %s lacks %q: %s", tool, arguments, part, answer.Text())
				}
			}
			want["pdf-forms"] += route.hits
		}
	}
	// The shell counts as the gateway does: the best match alone.
	run(t, home, "skills", "resolve", "fill a pdf form")
	want["pdf-forms"]++
	if got := hits(t, home); !maps.Equal(got, want) {
		t.Errorf("hits are %v, want %v", got, want)
	}
}

func TestTheGatewayFollowsEdits(t *testing.T) {
	t.Parallel()
	host, home, library := serveSkills(t)
	for _, word := range []string{"zebras", "llamas", "otters"} { // of one size, within one second
		check(t, writeSkill(filepath.Join(library, "zoo"), "Feed the "+word, ""))
		if answer := host.Call("pith_search", `{"query":"`+word+`"}`).Text(); !strings.Contains(answer, "Feed the "+word) {
			t.Errorf("after an edit to %s: %s", word, answer)
		}
	}
	check(t, os.WriteFile(filepath.Join(library, "zoo", "SKILL.md"), []byte("---\nname: [\n---\n"), 0o644))
	run(t, home, "skills", "remove", "slides")
	if answer := host.Call("pith_skills", `{}`).Text(); !strings.Contains(answer, "pdf-forms") || strings.Contains(answer, "slides") {
		t.Errorf("after a removal, beside a broken skill: %s", answer)
	}
	for _, name := range []string{"slides", "../skills/pdf-forms", filepath.Join(library, "pdf-forms")} {
		if answer := host.Call("pith_inspect", `{"tool":`+testkit.Quote(name)+`}`); !answer.Failed() {
			t.Errorf("%s was read: %s", name, answer.Text())
		}
	}
}
