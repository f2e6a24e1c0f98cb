// Package version says which build of pith this is.
package version

import (
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/pith/pith"

// release is set by the linker in a release build.
var release string

// String returns the release, or else the module version that Go recorded,
// which names the commit. A build that has neither is "devel".
func String() string { return find() }

var find = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "devel"
})
