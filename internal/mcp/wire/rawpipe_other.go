//go:build !linux

package wire

import (
	"io"
	"os"
)

// RawPipe returns file as it is: only Linux has stable system calls to make directly.
func RawPipe(file *os.File) io.ReadWriter { return file }
