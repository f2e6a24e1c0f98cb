package proc

import (
	"encoding/binary"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func parents() map[int]int {
	parentOf := map[int]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list, only the group is known
	for _, process := range processes {
		parentOf[int(process.Proc.P_pid)] = int(process.Eproc.Ppid)
	}
	return parentOf
}

// Args returns the command line of a process, or nil.
func Args(pid int) []string {
	// The count, then the program's path, padding, the arguments and the environment.
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(data)))]
}

func peerOf(socket uintptr) int {
	pid, err := unix.GetsockoptInt(int(socket), unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}
