//go:build unix

package skills

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const newline = "\n"

// stampOf uses the change time, which copying tools cannot set back.
func stampOf(path string) stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return stamp{}
	}
	return stamp{info.Ctim.Nano(), info.Size, int64(info.Ino)}
}

func linkFolder(target, link string) error { return os.Symlink(target, link) }

func crossesDevices(err error) bool { return errors.Is(err, unix.EXDEV) }
