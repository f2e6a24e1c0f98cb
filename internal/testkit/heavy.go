package testkit

import (
	"runtime/debug"
	"slices"
	"testing"
)

// SkipHeavy skips a test that only computes, and for long, under -short or -race.
func SkipHeavy(t testing.TB) {
	t.Helper()
	if info, _ := debug.ReadBuildInfo(); testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("runs without -short and -race")
	}
}
