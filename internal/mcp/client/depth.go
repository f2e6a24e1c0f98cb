package client

import (
	"os"
	"strconv"

	"github.com/pith/pith/internal/base/hint"
)

const (
	// DepthVariable tells a server's process how many piths stand above it.
	DepthVariable = "PITH_DEPTH"
	// maxDepth is small because each level may start several of the next.
	maxDepth = 4
)

// nextDepth returns the variable for a server that this process starts. It
// refuses to go on with a chain, which a pith that serves itself would make endless.
func nextDepth() (variable string, err error) {
	depth, _ := strconv.Atoi(os.Getenv(DepthVariable)) // unset at the top
	if depth >= maxDepth {
		return "", hint.Errorf("it was not started, since pith already runs inside pith %d levels deep", depth).Hintf("a server in the config probably runs pith serve itself; find it with pith list, and remove it")
	}
	return DepthVariable + "=" + strconv.Itoa(max(depth, 0)+1), nil
}
