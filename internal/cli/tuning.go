package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/pith/pith/internal/mcp/wire"
)

// useOneThread suits a process with one host. A call is a chain of short
// steps, and waking another thread for each takes longer than the steps.
func useOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// paceCollections lets the heap grow between collections by what one has to
// scan, and at least by headroom. The runtime goes by all live bytes, which
// collects a small heap too often and one that holds large messages too late.
func paceCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const headroom, usual, least, most = 8 << 20, 100, 25, 300
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	var afterCollection func(current int)
	afterCollection = func(current int) {
		metrics.Read(samples)
		live, scanned := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		percent := int(min(max(100*max(scanned, headroom)/(live+1), least), most))
		if percent != current {
			debug.SetGCPercent(percent)
		}
		runtime.AddCleanup(new(*int), afterCollection, percent)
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
