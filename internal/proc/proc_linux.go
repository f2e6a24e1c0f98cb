package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// Pdeathsig covers the one end that pith cannot act on: being killed outright.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

func parents() map[int]int {
	parentOf := map[int]int{}
	entries, _ := os.ReadDir("/proc") // without /proc, only the group is known
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The line reads "pid (name) state ppid …", and a name may hold anything.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parentOf[pid], _ = strconv.Atoi(string(fields[1]))
		}
	}
	return parentOf
}
