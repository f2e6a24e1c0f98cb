package shrink

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/tokens"
)

const handle = "3fa9c01b77de"

var smart = Options{Mode: Smart, Handle: func() string { return handle }}

func resultOf(text ...string) rawjson.Object {
	blocks := make([]block, len(text))
	for i := range text {
		blocks[i] = textBlock(text[i])
	}
	return withContent(nil, blocks...)
}

func textOf(result rawjson.Object) string { return strings.Join(texts(readBlocks(result)), "\n") }

// repeat joins what item makes of 0 to n-1.
func repeat(n int, separator string, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func list(n int, item func(i int) string) string { return "[" + repeat(n, ",", item) + "]" }

// source returns the same random numbers for the same seed.
func source(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func uuid(seed int) string {
	r := source(seed)
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Int64N(1<<48))
}

func phrase(seed, length int) string {
	r, words := source(seed), strings.Fields("cache index worker queue shard report schema export billing login search upload mirror policy session webhook the of a with")
	return repeat(length, " ", func(int) string { return words[r.IntN(len(words))] })
}

// job is a record as an API sends one. extra holds further members, or overrides the status.
func job(i int, extra string) string {
	if !strings.Contains(extra, `"status"`) {
		extra = `"status":"passed"` + strings.TrimSuffix(","+extra, ",")
	}
	r := source(i)
	return fmt.Sprintf(`{"id":%q,"title":%q,%s,"duration_ms":%d,"created_at":"2026-03-%02dT10:%02d:00Z","owner":{"login":"user%d","avatar_url":"https://img.example.com/u/%d"},`+
		`"url":"https://ci.example.com/api/v2/projects/widgets/jobs/%d","description":%q}`,
		uuid(i), phrase(i, 5), extra, 1000+r.IntN(800_000), 1+i%28, i%60, i%7, i%7, i, phrase(i+1, 30))
}

func jobs(n int) string { return list(n, func(i int) string { return job(i, "") }) }

func cities(n int) string {
	return "id,city,amount\n" + repeat(n, "\n", func(i int) string { return fmt.Sprintf("%d,%s,%d.50", i, phrase(i, 2), 10+i*37%900) })
}

// logOf returns n ordinary lines, with the planted ones in their places.
func logOf(n int, planted map[int]string) string {
	return repeat(n, "\n", func(i int) string {
		line, ok := planted[i]
		if !ok {
			line = [...]string{fmt.Sprintf("INFO GET /api/items/%d 200 in %dms", i*7, i%90), "DEBUG cache hit for key " + uuid(i), fmt.Sprintf("INFO worker %d finished batch %d", i%8, i)}[i%3]
		}
		return fmt.Sprintf("2026-03-01T10:%02d:%02d.%03dZ %s", i/60%60, i%60, i%997, line)
	})
}

// cutView returns the smart view of text, having checked what every view promises.
func cutView(t *testing.T, text string) string {
	t.Helper()
	result, outcome := Result(resultOf(text), smart)
	view := textOf(result)
	if outcome != Cut {
		t.Fatalf("outcome %d, want Cut: %.300s", outcome, view)
	}
	checkBudget(t, view, defaultBudget)
	return view
}

func checkBudget(t *testing.T, view string, budget int) {
	t.Helper()
	if count := tokens.Count(view); count > budget || len(view) >= 4*budget {
		t.Errorf("the view takes %d tokens and %d bytes, for a budget of %d", count, len(view), budget)
	}
	if last := view[strings.LastIndexByte(view, '\n')+1:]; !strings.Contains(last, "pith_retrieve handle="+handle+" ") {
		t.Errorf("the last line names no handle: %s", last)
	}
}

func wantAll(t *testing.T, view string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(view, want) {
			t.Fatalf("no %q in\n%s", want, view)
		}
	}
}
