package testkit

import (
	"runtime/debug"
	"slices"
	"testing"
)

// UnderRace reports whether the test runs with the race detector.
func UnderRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// SkipHeavy skips a test that only computes, and for long, under -short or -race.
func SkipHeavy(t testing.TB) {
	t.Helper()
	if testing.Short() || UnderRace() {
		t.Skip("runs without -short and -race")
	}
}
