package shrink

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachFailedTestKeepsItsReason(t *testing.T) {
	for name, test := range map[string]struct{ passed, failed, reason string }{
		"go test":             {"=== RUN   TestCase#N\n--- PASS: TestCase#N (0.00s)", "=== RUN   TestCase#N\n    a_test.go:#N: REASON\n--- FAIL: TestCase#N (0.00s)", "Sum() = #N, want 7"},
		"jest":                {"PASS src/part#N.test.ts", "FAIL src/part#N.test.ts\n  ● adds\n\n    expect(received).toBe(expected)\n\n    Expected: 7\n    REASON\n\n      at run (a.ts:1:5)\n", "Received: #N"},
		"pytest":              {"tests/a.py::test_#N PASSED [ 5%]", "____ test_#N ____\n\n    def test_#N():\n>       assert code == 200\nE       REASON\n\ntests/a.py:9: AssertionError", "assert #N == 200"},
		"one heading for all": {"ok #N - adds", "FAILED\nREASON", "wanted 7 and got #N"},
	} {
		t.Run(name, func(t *testing.T) {
			var reasons []string
			view := cutView(t, repeat(900, "\n", func(i int) string {
				text := test.passed
				if i%70 == 35 {
					text = strings.Replace(test.failed, "REASON", test.reason, 1)
					reasons = append(reasons, strings.ReplaceAll(test.reason, "#N", fmt.Sprint(i)))
				}
				return strings.ReplaceAll(text, "#N", fmt.Sprint(i))
			}))
			wantAll(t, view, reasons...)
		})
	}
}

func TestACountSaysWhetherItsLinesDiffer(t *testing.T) {
	planted := map[int]string{}
	for i := 10; i < 900; i += 10 {
		planted[i], planted[i+5] = "ERROR disk full\n    at save (store.js:10)", fmt.Sprint("ERROR no order ", i)
	}
	view := cutView(t, logOf(900, planted))
	wantAll(t, view, "disk full [×89]", "no order 10 [1 of 89 similar]")
	if n := strings.Count(view, "store.js"); n != 1 {
		t.Errorf("one stack is shown %d times", n)
	}
}
