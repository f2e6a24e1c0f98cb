package client

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheCauseOfAnEndComesFirstAndOnce(t *testing.T) {
	for cause, c := range map[string]struct{ before, frame, after string }{
		"Error: ENOENT: no such file":                           {"    throw new Error(x)\n    ^", "    at f (/a.js:1:2)", strings.Repeat("  errno: -2,\n", 20) + "Node.js v22"},
		"\x1b[31mTypeError [ERR_INVALID_ARG_TYPE]: no path":     {"Error: an earlier one", "\x1b[90m    at f (node:fs:1:2)", "Node.js v22"},
		"requests.exceptions.HTTPError: 401":                    {"Traceback (most recent call last):\n  File \"a.py\", line 1", "", ""},
		"panic: runtime error: index out of range":              {"", "goroutine 1 [running]:\nmain.f(0x1)\n\t/a/b.go:3 +0x1d", "exit status 2"},
		"Caused by: java.io.IOException: closed":                {"Exception in thread \"main\" x", "\tat a.B.c(B.java:1)", "\t... 9 more"},
		"thread 'main' panicked at src/main.rs:2:5:":            {"", "   1: core::panicking::panic", ""},
		"FATAL ERROR: Reached heap limit - JavaScript heap ...": {"", " 1: 0xb7a940 node::Abort()", ""},
	} {
		var output lastOutput
		for line := range strings.SplitSeq(c.before+"\n"+cause+"\n"+strings.Repeat(c.frame+"\n", 300)+c.after, "\n") {
			if line != "" {
				output.add(line)
			}
		}
		words := output.words()
		if !strings.HasPrefix(words, ": "+strings.TrimSuffix(cause, ".")) || strings.Count(words, cause) != 1 || c.frame != "" && strings.Contains(words, c.frame) {
			t.Errorf("for %q, it said %q", cause, words)
		}
	}
}

func TestAnOldErrorIsNotBlamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var output lastOutput
		output.add("Error: handled long ago")
		time.Sleep(time.Minute)
		if output.add("bye"); !strings.HasPrefix(output.words(), ". Its last output:") {
			t.Errorf("it said %q", output.words())
		}
	})
}
