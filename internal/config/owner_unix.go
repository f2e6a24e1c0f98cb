//go:build unix

package config

import (
	"io/fs"
	"os"
	"syscall"
)

func ownedByAnother(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) != os.Geteuid()
}
