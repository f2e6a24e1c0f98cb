//go:build linux || darwin

package agents_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestWhatRootWritesInAUsersHomeIsTheUsers(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	const user, group = 1234, 5678
	h := home{t, t.TempDir()}
	h.write(".claude.json", `{"mcpServers": {"a": {"command": "mockserver"}}}`)
	h.write(".cursor/mcp.json", `{"mcpServers": {"a": {"command": "mockserver"}}}`)
	each := func(visit func(path string, info fs.FileInfo) error) {
		if err := filepath.Walk(h.dir, func(path string, info fs.FileInfo, _ error) error { return visit(path, info) }); err != nil {
			t.Fatal(err)
		}
	}
	each(func(path string, _ fs.FileInfo) error { return os.Chown(path, user, group) })
	for _, command := range []string{"quickstart", "restore"} {
		h.run(command)
		each(func(path string, info fs.FileInfo) error {
			if owner := info.Sys().(*syscall.Stat_t); owner.Uid != user || owner.Gid != group {
				t.Errorf("after %s, %s belongs to %d:%d", command, path, owner.Uid, owner.Gid)
			}
			return nil
		})
	}
}
