package excerpt

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pith/pith/internal/base/child"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/excerpt/jq"
)

func TestMain(m *testing.M) {
	child.Dispatch(os.Args, Job())
	m.Run()
}

type runner func(limits, context.Context, rawjson.Object, Query, int) (window, error)

func eachWay(t *testing.T, test func(*testing.T, runner)) {
	t.Run("in a child", func(t *testing.T) { test(t, limits.inChild) })
	t.Run("in process", func(t *testing.T) { test(t, limits.inProcess) })
}

func TestRunawaysAreStopped(t *testing.T) {
	log := textResult(strings.Repeat("a line of the log\n", 20_000) + strings.Repeat("ab", 200_000))
	little, brief := limits{time: time.Minute, memory: 32 << 20, value: 2 << 20}, limits{time: 200 * time.Millisecond, memory: 1 << 30, value: 2 << 20}
	eachWay(t, func(t *testing.T, run runner) {
		for _, c := range []struct {
			limits
			q    Query
			want string
		}{
			{little, Query{JQ: `[$text | scan(".")] | length`}, "too much data"},
			{little, Query{JQ: `$text | [range(1e12) | [1, 2, 3, 4, 5, 6, 7, .]] | length`}, "too much data"},
			{little, Query{JQ: `def f: 1 + f; $text | f`}, "too much data"},
			{little, Query{JQ: `$text * 2000 | length`}, "too much data"},
			{little, Query{JQ: `$text | until(false; . + .)`}, "too much data"},
			{little, Query{JQ: `repeat($text)`}, "too much data"},
			{brief, Query{JQ: `$text | try until(false; .) catch 1`}, "the jq filter was stopped after"},
			{brief, Query{Grep: `a.{0,999}.{0,999}.{0,999}c`}, "grep was stopped after"},
		} {
			if _, err := run(c.limits, t.Context(), log, c.q, unlimited); err == nil || !strings.Contains(err.Error(), c.want) || hint.Of(err) == "" {
				t.Errorf("%+v: got %v, want %s", c.q, err, c.want)
			}
		}
	})
}

func TestAFilterIsNotBlamedForAnother(t *testing.T) {
	l := limits{time: time.Minute, memory: 32 << 20, value: 1 << 20}
	eachWay(t, func(t *testing.T, run runner) {
		var hog sync.WaitGroup
		defer hog.Wait()
		hog.Go(func() {
			_, _ = run(l, t.Context(), textResult("[]"), Query{JQ: `[range(1e12) | [., ., ., .]]`}, unlimited)
		})
		if w, err := run(l, t.Context(), textResult("[]"), Query{JQ: `reduce range(1e5) as $n (0; . + 1)`}, unlimited); err != nil || w.units[0] != "100000" {
			t.Errorf("got %v, %v", w.units, err)
		}
	})
}

func TestOptionalEndsCostNothing(t *testing.T) {
	for expression, want := range map[string]string{
		`.{0,200}needle.{0,200}`: "needle", `(.*a.*|b?c)`: "a|c", `(.{0,50})x+(\s*)`: "x+", `^.*a`: "(?m:^.*a)", `a*b*`: "b*",
	} {
		if got := compilePattern(t.Context(), expression, "").steps; got > jq.Steps(want)+2 {
			t.Errorf("%s takes %d steps a byte", expression, got)
		}
	}
}

func BenchmarkSmallFilter(b *testing.B) {
	result, q := textResult(`[{"id":1,"state":"open"},{"id":2,"state":"closed"}]`), Query{JQ: `.[] | select(.state == "open") | .id`}
	for name, run := range map[string]runner{"child": limits.inChild, "process": limits.inProcess} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := run(limitsFor(0), b.Context(), result, q, unlimited); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
