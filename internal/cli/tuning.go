package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/pith/pith/internal/wire"
)

// useOneThread suits a process with one host. A call is a chain of short
// steps, and waking another thread for each takes longer than the steps.
func useOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// collectLessWhileSmall spaces out the collections of a small heap, each of which
// has a fixed cost. A heap that holds large messages keeps the runtime's pace.
func collectLessWhileSmall() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const small, relaxed, usual = 4 << 20, 300, 100
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var afterCollection func(current int)
	afterCollection = func(current int) {
		metrics.Read(sample)
		wanted := usual
		if sample[0].Value.Uint64() < small {
			wanted = relaxed
		}
		if wanted != current {
			debug.SetGCPercent(wanted)
		}
		runtime.AddCleanup(new(*int), afterCollection, wanted)
	}
	runtime.AddCleanup(new(*int), afterCollection, usual)
}

// trimWhenIdle gives memory back to the system soon after work has ended, which
// the runtime takes minutes to do. Its timer is also the one that wire.Bare needs.
func trimWhenIdle(ctx context.Context) {
	const idle, worthTrimming = 64 << 10, 2 << 20 // bytes allocated
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for trimmedAt, last := uint64(0), uint64(0); wire.Sleep(ctx, 500*time.Millisecond); {
		metrics.Read(sample)
		now := sample[0].Value.Uint64()
		if now-last < idle && now-trimmedAt > worthTrimming {
			debug.FreeOSMemory()
			trimmedAt = now
		}
		last = now
	}
}
