package hosts_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/agents"
)

var figures = flag.Bool("figures", false, "measure the figures of docs/performance.md, which takes minutes")

func eachForFigures(t *testing.T, measure func(*testing.T, host)) {
	if !*figures {
		t.Skip("runs with -figures")
	}
	for _, a := range hosts {
		t.Run(a.ID, func(t *testing.T) { measure(t, a) })
	}
}

func TestFiguresOfTheFirstRequest(t *testing.T) {
	eachForFigures(t, func(t *testing.T, a host) {
		for _, views := range []bool{true, false} { // a server with MCP App views stays direct
			servers := map[string]agents.Server{}
			for _, name := range []string{"filesystem", "memory", "playwright", "github", "slack"} {
				path := testkit.Corpus(t, "catalogs", name+".json")
				if !views {
					path = withoutViews(t, path)
				}
				servers[name] = agents.Server{Command: "mockserver", Args: []string{"-catalog", path}}
			}
			h := agents.NewHome(t, a.Agent, servers)
			direct := h.Run()
			quickstart := h.Pith("quickstart", "--yes")
			t.Logf("with views: %t; %d servers stay direct", views, strings.Count(quickstart, "stays direct"))
			compareFirst(t, direct, h.Run(), quickstart)
		}
	})
}

func withoutViews(t *testing.T, path string) string {
	data, _ := os.ReadFile(path)
	tools := rawjson.AsObject(data).Array("tools")
	for i, tool := range tools {
		tools[i] = rawjson.AsObject(tool).Without("_meta").JSON()
	}
	return writeCatalog(t, string(rawjson.Array(tools...)))
}

// treatment says what an agent did with a result, by what it sent in its place.
func treatment(sent string) string {
	switch {
	case strings.Contains(sent, "expected record"):
		return "refused"
	case strings.Contains(strings.ToLower(sent[:min(len(sent), 300)]), "saved to"):
		return "named as a file"
	}
	return "shown"
}

func TestFiguresOfResults(t *testing.T) {
	eachForFigures(t, func(t *testing.T, a host) {
		files, _ := filepath.Glob(filepath.Join(testkit.Corpus(t, "results"), "*.json"))
		files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "image") }) // its tokens are not text
		h := agents.NewHome(t, a.Agent, map[string]agents.Server{"m": {Command: "mockserver"}})
		a.setUp(h)
		sent := func(a host) (results []string) {
			for some := range slices.Chunk(files, 6) { // a longer conversation would be compacted
				var steps []agents.Step
				for _, file := range some {
					steps = append(steps, a.call("raw_file", `{"text":`+testkit.Quote(file)+`}`))
				}
				results = append(results, h.Run(steps...).Results...)
			}
			return results
		}
		direct := sent(host{})
		h.Pith("quickstart", "--yes")
		with := sent(a)
		sums := map[string][3]int{}
		for i, result := range direct {
			kind := treatment(result)
			if treatment(with[i]) != "shown" {
				t.Logf("with pith, %s is %s", filepath.Base(files[i]), treatment(with[i]))
			}
			sum := sums[kind]
			sums[kind] = [3]int{sum[0] + 1, sum[1] + tokens.Count(result), sum[2] + tokens.Count(with[i])}
		}
		for kind, sum := range sums {
			t.Logf("%d results %s by the agent: %d tokens directly, %d with pith", sum[0], kind, sum[1], sum[2])
		}
		if shown := sums["shown"]; shown[2] > shown[1] || slices.Contains(with, "") {
			t.Errorf("the results grew, or one is missing")
		}
		t.Logf("pith report: %s", rawjson.Minify(rawjson.AsObject(rawjson.Value(h.Pith("report", "--json"))).Get("agents")))
	})
}
