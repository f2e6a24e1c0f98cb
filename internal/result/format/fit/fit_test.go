package fit

import "testing"

func TestTrouble(t *testing.T) {
	for want, texts := range map[Severity][]string{
		Failure: {"ERROR disk full", `"FAILED"`, "level=error msg=x", "panic: oh", "TypeError: x is null", "CrashLoopBackOff", "BUILD_FAILED", "build_failed", "10 errors", "连接失败", "✗ adds up"},
		Warning: {"[WARN] slow", "DeprecationWarning: old", "request timed out", "Exited (137) 2 hours ago", "web exited with code 1"},
		Calm:    {"0 errors, all good", "found no errors", "err=<nil>", `"error":null}`, "failed: 0", "errors.go:12", "pkg/error/x", "TestParseError", "terror", "Exited (0) 2 hours ago", "on-error-resume", "TestX/bad_error"},
	} {
		for _, text := range texts {
			if got := Trouble(text); got != want {
				t.Errorf("%q: got %d, want %d", text, got, want)
			}
		}
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	if got := Clip("中文中文中文", 7); got != "中文…" {
		t.Errorf("got %q", got)
	}
}
