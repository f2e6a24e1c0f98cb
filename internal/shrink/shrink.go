// Package shrink turns a tool's result into the view of it that a model reads.
// Everything here is a pure function; docs/results.md describes the views.
package shrink

import "github.com/pith/pith/internal/rawjson"

// Options describe the call and how far its result may be changed.
type Options struct {
	Mode      Mode
	Budget    int            // tokens; 0 means 2,000. A view also stays under four characters a token.
	Tool      string         // with Arguments, to recognise a file being read
	Arguments rawjson.Object //
	Handle    func() string  // names the stored original; called only to cut. Without it nothing is cut.
}

// Outcome says what Result did.
type Outcome int

// The outcomes.
const (
	Unchanged Outcome = iota
	Reencoded         // nothing is lost, and no handle is named
	Cut               // the view names the handle: store the original before sending it
)

// Result returns the view of a CallToolResult.
func Result(result rawjson.Object, opts Options) (rawjson.Object, Outcome) {
	if opts.Mode != Off && result.Size() > 1024 {
		if view, changed := Toonify(result, true); changed {
			return view, Reencoded
		}
	}
	return result, Unchanged
}

// surelyFewer compares two estimates, allowing for the estimator's error.
func surelyFewer(estimate, other int) bool { return estimate*100 <= other*92 }
