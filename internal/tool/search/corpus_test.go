package search

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/schema/schematest"
)

type labelledQuery struct {
	text, kind string
	relevant   []string
}

func documents(tools []schematest.Tool) []Document {
	docs := make([]Document, len(tools))
	for i, tool := range tools {
		docs[i] = Document{Name: tool.Name, Description: tool.Description}
		if tool.Server != "skills" {
			docs[i].Parameters, docs[i].Server, docs[i].ServerDescription = Parameters(tool.Schema), tool.Server, tool.ServerDescription
		}
	}
	return docs
}

func corpusDocuments(t testing.TB, set string) []Document {
	return documents(schematest.SearchSet(t, set))
}

func corpusQueries(t testing.TB, set, kind string) []labelledQuery {
	var queries []labelledQuery
	data, err := os.ReadFile(testkit.Corpus(t, "search", set, "queries.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		object := rawjson.AsObject(line)
		query := labelledQuery{text: object.Text("query"), kind: object.Text("kind")}
		for _, name := range object.Array("relevant") {
			query.relevant = append(query.relevant, rawjson.Unquote(name))
		}
		if query.kind == kind {
			queries = append(queries, query)
		}
	}
	return queries
}

// firstRelevant returns the position of the first right answer in the top five, or -1.
func firstRelevant(x *Index, query labelledQuery) int {
	return slices.IndexFunc(x.Search(query.text, 5, nil), func(hit Hit) bool {
		doc := x.docs[hit.Doc]
		if doc.Server == "" {
			doc.Server = "skills"
		}
		return slices.Contains(query.relevant, doc.Server+"/"+doc.Name)
	})
}

// TestHitRates logs hit@1 and hit@5 for each set, whole and in halves.
func TestHitRates(t *testing.T) {
	testkit.SkipHeavy(t)
	for _, set := range []struct {
		name, kind string
		at1, at5   float64
	}{
		{"livemcp", "agent", 50, 68},
		{"livemcp-5k", "agent", 40, 60},
		{"metatool", "", 51, 69},
		{"skills", "", 85, 95},
	} {
		t.Run(set.name, func(t *testing.T) {
			x, queries := NewIndex(corpusDocuments(t, set.name)), corpusQueries(t, set.name, set.kind)
			var count, at1, at5 [2]float64 // by half
			for i, query := range queries {
				position := firstRelevant(x, query)
				count[i%2]++
				if position == 0 {
					at1[i%2] += 100
				}
				if position >= 0 {
					at5[i%2] += 100
				}
			}
			all1, all5 := (at1[0]+at1[1])/float64(len(queries)), (at5[0]+at5[1])/float64(len(queries))
			t.Logf("%d queries: hit@1 %.1f, hit@5 %.1f; halves %.0f/%.0f and %.0f/%.0f",
				len(queries), all1, all5, at1[0]/count[0], at5[0]/count[0], at1[1]/count[1], at5[1]/count[1])
			if all1 < set.at1 || all5 < set.at5 {
				t.Errorf("want at least %v and %v", set.at1, set.at5)
			}
		})
	}
}

// BenchmarkGrowth reports how search time grows beside how the catalog does.
func BenchmarkGrowth(b *testing.B) {
	indexes := [2]*Index{NewIndex(corpusDocuments(b, "livemcp")), NewIndex(corpusDocuments(b, "livemcp-5k"))}
	queries := corpusQueries(b, "livemcp", "agent")
	var spent [2]time.Duration
	for b.Loop() {
		for i, x := range indexes {
			start := time.Now()
			for _, query := range queries {
				x.Search(query.text, 5, nil)
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0].Microseconds())/float64(b.N*len(queries)), "µs/small")
	b.ReportMetric(float64(spent[1].Microseconds())/float64(b.N*len(queries)), "µs/large")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "time-ratio")
	b.ReportMetric(float64(len(indexes[1].docs))/float64(len(indexes[0].docs)), "size-ratio")
}

// BenchmarkOneShot indexes 1,000 descriptions and resolves one long task, as a shell command does.
func BenchmarkOneShot(b *testing.B) {
	docs := corpusDocuments(b, "skills")
	for _, tool := range corpusDocuments(b, "livemcp-5k") {
		if len(docs) < 1000 && len(tool.Description) > 150 && len(tool.Description) < 500 {
			docs = append(docs, Document{Name: tool.Name, Description: tool.Description})
		}
	}
	queries := corpusQueries(b, "skills", "")
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			NewIndex(docs)
		}
	})
	b.Run("search", func(b *testing.B) {
		x := NewIndex(docs)
		for i := 0; b.Loop(); i++ {
			x.Search(queries[i%len(queries)].text, 5, nil)
		}
	})
}

// BenchmarkCatalog is the work before the first search of 5,028 tools.
func BenchmarkCatalog(b *testing.B) {
	b.Run("documents", func(b *testing.B) {
		tools := schematest.SearchSet(b, "livemcp-5k")
		for b.Loop() {
			documents(tools)
		}
	})
	b.Run("index", func(b *testing.B) {
		docs := corpusDocuments(b, "livemcp-5k")
		for b.Loop() {
			NewIndex(docs)
		}
	})
}
