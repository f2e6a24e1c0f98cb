package proc

import "io/fs"

// Umask returns 0, as Windows has none.
func Umask() fs.FileMode { return 0 }

// UseUmask does nothing.
func UseUmask(fs.FileMode) (restore func()) { return func() {} }
