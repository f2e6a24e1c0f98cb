//go:build unix

package wire

import (
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// nonBlocking lets a sender write to a pipe or socket itself, which spares a
// hand-over to another goroutine on every call.
func nonBlocking(w io.Writer) func([]byte) int {
	conn, ok := w.(syscall.Conn)
	if !ok {
		return nil
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil
	}
	var flags int
	if raw.Control(func(fd uintptr) { flags, err = unix.FcntlInt(fd, unix.F_GETFL, 0) }) != nil || err != nil || flags&unix.O_NONBLOCK == 0 {
		return nil
	}
	var data []byte
	var written int
	write := func(fd uintptr) bool {
		written, _ = unix.Write(int(fd), data) // the queued write that follows reports any error
		return true
	}
	return func(b []byte) int {
		data, written = b, 0
		_ = raw.Write(write)
		return max(written, 0)
	}
}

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
