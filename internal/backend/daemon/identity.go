package daemon

import "path/filepath"

// identity is what a path leads to at the moment. The path alone would not do:
// a link may be pointed elsewhere, and a folder moved away and made anew.
type identity struct {
	RealPath       string
	Device, Number uint64
}

// identify leaves out what the system does not tell. A path that leads nowhere fails the launch.
func identify(path string) (id identity) {
	if path != "" {
		id.RealPath, _ = filepath.EvalSymlinks(path)
		id.Device, id.Number = fileNumber(path)
	}
	return id
}
