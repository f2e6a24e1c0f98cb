package result

import (
	"slices"
	"sync"
	"time"
)

// Hosts drop old turns without saying so. A result counts as still in view for
// this many large results and this long.
const (
	recentCount = 8
	recentAge   = 10 * time.Minute
)

type recentResults struct {
	mu   sync.Mutex
	seen []seenResult
}

type seenResult struct {
	handle string
	at     time.Time
}

// repeats reports whether the result was shown recently, and otherwise notes that it is now.
func (r *recentResults) repeats(handle string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repeated := slices.ContainsFunc(r.seen, func(seen seenResult) bool { return seen.handle == handle && time.Since(seen.at) < recentAge })
	if repeated {
		handle = "" // a reference takes a turn too, but renews nothing
	}
	r.seen = append(r.seen[max(0, len(r.seen)-recentCount+1):], seenResult{handle, time.Now()})
	return repeated
}
