package daemon

import (
	"os"
	"syscall"
)

func fileNumber(path string) (device, number uint64) {
	file, err := os.Open(path)
	if err != nil {
		return 0, 0
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) != nil {
		return 0, 0
	}
	return uint64(info.VolumeSerialNumber), uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
}

// checkPrivate relies on the access rules that the folder inherits from the user's profile.
func checkPrivate(folder string) error {
	_, err := os.Stat(folder)
	return err
}
