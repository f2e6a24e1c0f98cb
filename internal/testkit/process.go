package testkit

import (
	"os/exec"
	"strconv"
)

// Alive reports whether a process runs. One that nobody has reaped does not.
func Alive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails for none
	return len(state) > 0 && state[0] != 'Z'
}
