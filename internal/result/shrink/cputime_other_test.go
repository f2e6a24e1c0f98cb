//go:build !unix

package shrink

import "time"

// cpuTime falls back on the clock.
func cpuTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
