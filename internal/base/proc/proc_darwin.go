package proc

import (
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
