package wire

import "os"

// Pollable returns file unchanged: Windows cannot poll an inherited pipe.
func Pollable(file *os.File) (pollable *os.File, restore func()) { return file, func() {} }
