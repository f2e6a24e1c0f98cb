//nolint:staticcheck // roots are deprecated, and pith still bridges them
package eras

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/peer"
)

func node(t *testing.T, server string) string {
	return fmt.Sprintf(`{"command":%q,"args":[%q]}`, testkit.Tool(t, "node"), testkit.Tool(t, server))
}

func wantIn(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in:\n%s", part, text)
	}
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	for _, r := range []route{{host: peer.Old, wrapped: true}, {host: peer.New}, {host: peer.New, listens: true}} {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			h := r.connect(t, node(t, "mcp-server-everything"), peer.HostOptions{})
			wantIn(t, h.Call("trigger-sampling-request", map[string]string{"prompt": "hello"}), "model of ada")
			wantIn(t, h.Call("trigger-elicitation-request", struct{}{}), "Name: ada")
			if !r.listens {
				wantIn(t, h.Call("get-roots-list", struct{}{}), "file:///ada")
			}
		})
	}
}

// The server asks for roots as it starts, when a modern host has no call to be asked in.
func TestServerFilesystemGetsRoots(t *testing.T) {
	t.Parallel()
	for _, r := range []route{{host: peer.Old, wrapped: true}, {host: peer.New, wrapped: true}, {host: peer.New}} {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			folder := func() string {
				path, _ := filepath.EvalSymlinks(t.TempDir())
				return filepath.ToSlash(path)
			}
			first, second := folder(), folder()
			h := r.connect(t, node(t, "mcp-server-filesystem"), peer.HostOptions{Root: "file://" + first})
			allows := func(path string) func() bool {
				return func() bool {
					return t.Failed() || strings.Contains(h.Call("list_allowed_directories", struct{}{}), path)
				}
			}
			testkit.Eventually(t, "the server has the root", allows(first))
			if r.host == peer.Old {
				h.Client.AddRoots(&mcp.Root{URI: "file://" + second})
				testkit.Eventually(t, "the server has the new root", allows(second))
			}
		})
	}
}
