package testkit

import (
	"strings"
	"testing"
)

// Contains fails the test for each of wants that got lacks.
func Contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}

// Lacks fails the test for each of unwanted that got holds.
func Lacks(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if at := strings.Index(got, text); at >= 0 {
			t.Errorf("%q is in: …%.300s", text, got[max(0, at-150):])
		}
	}
}
