package search

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/schema/schematest"
)

type labelledQuery struct {
	text, kind string
	relevant   []string
	heldOut    bool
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

// everydayServers are the catalogs that the everyday queries were written for.
var everydayServers = strings.Fields("filesystem memory playwright github slack notion kubernetes mongodb supabase circleci firecrawl brave-search")

func corpusDocuments(t testing.TB, set string) []Document {
	if set == "everyday" {
		return documents(slices.DeleteFunc(schematest.Catalogs(t), func(tool schematest.Tool) bool { return !slices.Contains(everydayServers, tool.Server) }))
	}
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
		queries = append(queries, query)
	}
	holdOut(queries)
	return slices.DeleteFunc(queries, func(query labelledQuery) bool { return query.kind != kind })
}

// holdOut marks the later half of the queries, in the order of a hash. The queries
// of one LiveMCPBench task have the same labels, and stay together.
func holdOut(queries []labelledQuery) {
	keys := make([]string, len(queries))
	for i, query := range queries {
		if query.kind != "" {
			query.text = strings.Join(query.relevant, "\n")
		}
		sum := sha256.Sum256([]byte(query.text))
		slices.Reverse(sum[:]) // the corpus is itself a sample by the first byte
		keys[i] = string(sum[:])
	}
	order := slices.Sorted(slices.Values(keys))
	for i, key := range keys {
		before, _ := slices.BinarySearch(order, key)
		queries[i].heldOut = 2*before >= len(queries)
	}
}

// hitRates returns the percentage of queries with a right answer among the first 1, 5 and 40.
func hitRates(x *Index, queries []labelledQuery) (rates [3]float64) {
	for _, query := range queries {
		position := slices.IndexFunc(x.Search(query.text, 40, nil), func(hit Hit) bool {
			doc := x.docs[hit.Doc]
			return slices.Contains(query.relevant, cmp.Or(doc.Server, "skills")+"/"+doc.Name)
		})
		for i, depth := range [...]int{1, 5, 40} {
			if 0 <= position && position < depth {
				rates[i] += 100 / float64(len(queries))
			}
		}
	}
	return rates
}

// TestHitRates logs the rates of each half of each set. Read and choose on the
// open half only, or the other stops saying how the ranker does on new queries.
func TestHitRates(t *testing.T) {
	testkit.SkipHeavy(t)
	for _, set := range []struct {
		name, kind string
		least      [3]float64 // for the whole set, with room for another sample
	}{
		{"everyday", "", [3]float64{52, 76, 90}},
		{"livemcp", "agent", [3]float64{46, 63, 78}},
		{"livemcp-5k", "agent", [3]float64{38, 53, 70}},
		{"metatool", "", [3]float64{51, 68, 80}},
		{"skills", "", [3]float64{85, 95, 95}},
	} {
		t.Run(set.name, func(t *testing.T) {
			x, queries := NewIndex(corpusDocuments(t, set.name)), corpusQueries(t, set.name, set.kind)
			for _, name := range []string{"open", "held out"} {
				half := slices.DeleteFunc(slices.Clone(queries), func(query labelledQuery) bool { return query.heldOut == (name == "open") })
				t.Logf("%s, %d queries: hit@1, 5 and 40 are %.1f", name, len(half), hitRates(x, half))
			}
			if got := hitRates(x, queries); got[0] < set.least[0] || got[1] < set.least[1] || got[2] < set.least[2] {
				t.Errorf("the whole set gives %.1f, want at least %v", got, set.least)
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
