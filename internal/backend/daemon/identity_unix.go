//go:build unix

package daemon

import "syscall"

func fileNumber(path string) (device, number uint64) {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return 0, 0
	}
	return uint64(stat.Dev), stat.Ino //nolint:unconvert // its type differs between systems
}
