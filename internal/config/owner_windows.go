package config

import "io/fs"

// ownedByAnother has no answer from a FileInfo on Windows, where an administrator's own files belong to a group.
func ownedByAnother(fs.FileInfo) bool { return false }
