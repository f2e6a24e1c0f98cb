package demo

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/result/tokens"
)

// The demo is only worth showing while ranking and views still tell its story.
func TestStoryHolds(t *testing.T) {
	r, err := Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(r.Index, " list_jobs(project,pipeline)") {
		t.Errorf("the index does not give the first call: %s", r.Index)
	}
	if !strings.Contains(r.Reference.Answer, " 240 lines") || r.Retyping.Pith*10 > r.Retyping.Direct {
		t.Errorf("the reference cost %+v, and gave: %s", r.Retyping, r.Reference.Answer)
	}
	if len(r.Log) != 2 || r.Log[0].Access != "read" || r.Log[1].Access != "write" || r.Log[1].Outcome != "ok" {
		t.Errorf("the log holds %+v, want a read and a write", r.Log)
	}
	if !strings.HasPrefix(r.Search.Answer, "tracker_create_issue(") {
		t.Errorf("the search did not lead to the tool that is called:\n%s", r.Search.Answer)
	}
	if !strings.Contains(r.Call.Answer, "payments-14,failed") {
		t.Errorf("the view hides the failed job:\n%s", r.Call.Answer)
	}
	if url := strings.TrimSpace(r.Retrieve.Answer); !strings.HasSuffix(url, "/jobs/5357") || strings.Contains(r.Call.Answer, url) {
		t.Errorf("the retrieval gave %q, want the failed job's URL, which the view left out", url)
	}
	if want := r.Catalog.Pith + tokens.Count(r.Search.Answer) + tokens.Count(r.Call.Answer) + tokens.Count(r.Retrieve.Answer) + r.Retyping.Pith + tokens.Count(r.Reference.Answer); r.Total.Pith != want {
		t.Errorf("the total with pith is %d, but what was shown counts %d", r.Total.Pith, want)
	}
	if r.Total.Pith*10 > r.Total.Direct {
		t.Errorf("the task cost %d tokens with pith and %d without", r.Total.Pith, r.Total.Direct)
	}
}

func TestSampleParametersHaveSchemas(t *testing.T) {
	schemas := parameterSchemas()
	for _, sample := range catalogs {
		for _, tool := range sample.tools {
			for _, parameter := range strings.Fields(tool.parameters) {
				if !schemas.Has(strings.TrimSuffix(parameter, "*")) {
					t.Errorf("%s of %s has no schema", parameter, tool.name)
				}
			}
		}
	}
}
