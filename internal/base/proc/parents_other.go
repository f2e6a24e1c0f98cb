//go:build !linux

package proc

// parentFinder reads the whole table once, where the system offers no cheaper way.
func parentFinder() func(pid int) int {
	all := parents()
	return func(pid int) int { return all[pid] }
}
