package result

import (
	"slices"
	"time"
)

// Hosts drop old turns without saying so. A result counts as still in view for
// this many large results and this long.
const (
	recentCount = 8
	recentAge   = 10 * time.Minute
)

// Recent is the large results of one conversation, oldest first.
type Recent []seenResult

type seenResult struct {
	Handle string    `json:"handle"`
	Call   string    `json:"call"`
	At     time.Time `json:"at"`
}

// Repeats reports whether the result was shown recently, and otherwise notes that it
// is now. Asked again about a call that has an ID, it gives the same answer.
func (r *Recent) Repeats(handle, call string) bool {
	if at := slices.IndexFunc(*r, func(seen seenResult) bool { return call != "" && seen.Call == call }); at >= 0 {
		return (*r)[at].Handle == ""
	}
	repeated := slices.ContainsFunc(*r, func(seen seenResult) bool { return seen.Handle == handle && time.Since(seen.At) < recentAge })
	if repeated {
		handle = "" // a reference takes a turn too, but renews nothing
	}
	*r = append((*r)[max(0, len(*r)-recentCount+1):], seenResult{handle, call, time.Now()})
	return repeated
}

func (p *Presenter) repeats(handle string) bool {
	if p.Repeats != nil {
		return p.Repeats(handle)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recent.Repeats(handle, "")
}
