package cli

import (
	"os"
	"sync/atomic"
)

// checkedOutput is stdout. It remembers a failed write, as on a full disk, so
// that no command succeeds whose output was lost.
type checkedOutput struct {
	file   *os.File
	failed atomic.Pointer[error]
}

func (o *checkedOutput) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	if err != nil {
		o.failed.CompareAndSwap(nil, &err)
	}
	return n, err
}

// Fd lets isTerminal look through it.
func (o *checkedOutput) Fd() uintptr { return o.file.Fd() }

func (o *checkedOutput) err() error {
	if failed := o.failed.Load(); failed != nil {
		return *failed
	}
	return nil
}
