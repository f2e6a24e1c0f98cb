package eras

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func TestADeathInMidReplyIsReportedAsOne(t *testing.T) {
	t.Parallel()
	failure := shell(t, testkit.HomeWith(t, `"m":{"command":"mockserver"}`), "call", "m", `die`, `{"text":"Error: out of memory","n":1}`)
	wantIn(t, failure, "it ended (exit status 1): Error: out of memory\nhint: this call was not repeated and may have taken effect")
	wantNotIn(t, failure, "ask for less", "private")
}

func TestANodeServersDeathNamesItsCauseOnce(t *testing.T) {
	t.Parallel()
	const script = `Error.stackTraceLimit = 80; (function deep(n) { if (n) deep(n - 1); else throw new TypeError("no " + "database") })(70)`
	h := testkit.Connect(t, testkit.Pith(t, testkit.HomeWith(t, fmt.Sprintf(`"m":{"command":"mockserver"},"n":{"command":%q,"args":["-e",%q]}`, testkit.Tool(t, "node"), script)), "serve"))
	search := func(arguments string) string { return h.Call("pith_search", arguments).Text() }
	var first string
	testkit.Eventually(t, "the server fails", func() bool {
		first = search(`{"query":"echo"}`)
		return strings.Contains(first, "server n:")
	})
	wantIn(t, first, "it ended (exit status 1): TypeError: no database")
	wantNotIn(t, first, "at deep")
	wantIn(t, search(`{"query":"echo"}`), "Not included: n (still failing)")
	wantIn(t, search(`{"query":"echo","server":"n"}`), "TypeError: no database")
}
