//go:build !linux

package wire

import (
	"io"
	"os"
)

// Bare returns file as it is: only Linux has stable system calls to make directly.
func Bare(file *os.File) io.ReadWriter { return file }
