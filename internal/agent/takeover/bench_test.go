package takeover

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
)

// largeClaudeFile is a .claude.json of 9 MB, as years of history make it, with 26 servers.
func largeClaudeFile() string {
	history := strings.Repeat(`{"display": "`+strings.Repeat(`fix \"it\" 12 times `, 6)+`", "pastedContents": {}},`, 110) + "{}"
	var servers, projects []string
	for i := range 400 {
		server, own := fmt.Sprintf(`"s%d": {"command": "run", "args": ["%d"]}`, i, i), ""
		if i%20 == 0 {
			own = server
		} else if len(servers) < 6 {
			servers = append(servers, server)
		}
		projects = append(projects, fmt.Sprintf(`"/src/p%d": {"history": [%s], "mcpServers": {%s}}`, i, history, own))
	}
	return string(rawjson.Indent(fmt.Appendf(nil, `{"projects": {%s}, "mcpServers": {%s}}`, strings.Join(projects, ","), strings.Join(servers, ","))))
}

// BenchmarkLargeFile compares each operation with one scan of the file.
func BenchmarkLargeFile(b *testing.B) {
	b.Setenv("MCPTOON_HOME", b.TempDir())
	text := largeClaudeFile()
	w := worldIn(b, b.TempDir(), map[string]string{".claude.json": text})
	measure := func(name string, operation func() (*Change, error)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := operation(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	data := []byte(text)
	measure("scan", func() (*Change, error) { _, err := rawjson.ParseObject(data); return nil, err })
	measure("takeover", w.takeover)
	change, err := w.takeover()
	w.must(err)
	measure("diff", func() (*Change, error) { change.Print(io.Discard); return nil, nil })
	w.apply(w.takeover)
	measure("restore", w.restore)
}
