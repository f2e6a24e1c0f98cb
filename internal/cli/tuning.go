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
// It gives 22% more calls with 16 in flight, and a third less peak memory on 10 MB results.
func useOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// trimWhenIdle gives memory back to the system soon after work has ended, which
// the runtime takes minutes to do: 19 MB against 40, three seconds after 10 MB
// results. Its timer is also the one that wire.RawPipe needs.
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
