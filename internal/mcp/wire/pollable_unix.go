//go:build unix

package wire

import (
	"os"

	"golang.org/x/sys/unix"
)

// Pollable returns file as one that never blocks a thread, if it is a pipe or
// socket, and a function that undoes this for whoever shares it.
func Pollable(file *os.File) (pollable *os.File, restore func()) {
	info, err := file.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return file, func() {}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file, func() {}
	}
	flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	_ = unix.SetNonblock(fd, true) // without it the file still works, more slowly
	return os.NewFile(uintptr(fd), file.Name()), func() { _, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags) }
}
