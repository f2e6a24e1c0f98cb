//go:build !linux && !darwin

package atomicfile

import "os"

// On Windows a new file takes its folder's permissions.

func resemble(*os.File, string) bool { return true }

func adopt(string) {}
