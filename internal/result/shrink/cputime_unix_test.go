//go:build unix

package shrink

import (
	"syscall"
	"time"
)

// cpuTime is what this process has used, which other work on the machine hardly changes.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
