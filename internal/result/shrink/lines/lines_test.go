package lines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/result/shrink/fit"
)

// samples hold a first line and then a line to repeat, with N for its number.
var samples = []struct {
	shape      Shape
	head, line string
}{
	{Log, "start", "2026-03-01 10:00:00,123 INFO batch N done"},
	{Log, "start", "Mar  1 10:00:00 host sshd[N]: session opened"},
	{Log, "start", "tests/test_x.py::test_N PASSED [ 5%]"},
	{Log, "start", "\x1b[32mINFO\x1b[0m served N"},
	{Log, "start", "web-1  | [N.000123] eth0: link up 10:00:00"},
	{Output, "start", "copied chunk N of 900"},
	{Hits, "Found 300 matches", "src/a.go:N:\treturn nil"},
	{Hits, "", `C:\src\a.cs:N:return;`},
	{Hits, "", "src/aN.go:\treturn nil"},
	{Hits, "", "src/a.go-N-before\nsrc/a.go:N:hit\nsrc/a.go-N-after\n--"},
	{Paths, "", "/srv/my app/fileN.go"},
	{Paths, "", `src\dir\fileN.cs`},
	{Listing, "total 8", "-rw-r--r-- 1 root root N Aug 21 10:31 a b.go"},
	{Listing, ".:", "fileN.go\nsub\n\n./subN:"},
	{Listing, "[DIR] src", "[FILE] fileN.go"},
	{Tree, ".", "│   ├── fileN.go"},
	{Page, "# Snapshot", `  uid=1_N link "Item N"`},
	{JSONLines, "{}", `{"n":N}`},
	{Columns, "id\tname", "N\tsome name"},
	{Columns, "time,level", "2026-03-01T10:00:00Z,N"},
	{Columns, " id | name\n----+-----", "  N | x"},
	{YAML, "items:", "- name: pN\n  image: a"},
	{Code, "#!/bin/sh", "mkdir dirN 2026-01-01"},
	{Code, "const (", "\tSYS_N          = N"},
	{Code, "diff --git a/x b/x", "+line N"},
	{Code, "<ul>", "<li>item N</li>"},
	{Log, "start", "10:00:00 LOG: the pool was drained and filled again"},
	{Log, "start", "10:00:00 worker_N: took batch N from the queue"},
	{Other, "Call", "[2026-03-01 10:00:00] Speaker N: So we moved the library to the school."},
	{Other, "Call", "[2026-03-01 10:00:00] jane_doe: so we moved the library to the school"},
	{Other, "Call", "[00:01:02] SPEAKER_0N: So we moved the library to the school."},
	{Other, "Call", "10:01:02 <annN> so we moved the library to the school"},
	{Other, "Call", "10:01:02 user2: I think that we should move the library by N pm."},
	{Other, "# Notes", "On day N we moved the jars, and then we went home."},
	{Other, "Title", "第N天，我们把种子搬到了学校。"},
}

func sampleText(head, line string) string {
	all := []string{head}
	for i := range 100 {
		all = append(all, strings.NewReplacer("INFO", "INFO", "N", fmt.Sprint(i)).Replace(line))
	}
	return strings.TrimPrefix(strings.Join(all, "\n"), "\n")
}

func TestShapesWhateverTheLineEndings(t *testing.T) {
	for _, sample := range samples {
		text := sampleText(sample.head, sample.line)
		for _, variant := range []string{text, text + "\n", "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := Read(variant).Shape; got != sample.shape {
				t.Errorf("%q: got shape %d, want %d", sample.line, got, sample.shape)
			}
		}
	}
}

func TestYAMLThatWouldStallTheParserIsFoldedByIndentation(t *testing.T) {
	text := Read(strings.Repeat(sampleText("", "keyN:\n  a: 1")+"\n", 20))
	if view := text.Cutter(0)(fit.Room{Tokens: 200, Bytes: 800}); text.Shape != YAML || text.Data().Root != nil || !strings.HasPrefix(view.Text, "key0: … 1 more\n") {
		t.Errorf("shape %d, view %q", text.Shape, view.Text)
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.head, sample.line)
	}
	f.Fuzz(func(t *testing.T, head, line string) {
		text := Read(sampleText(head, fit.Clip(line, 200)))
		text.Data()
		draw := text.Cutter(0)
		if draw == nil {
			return
		}
		if view := draw(fit.Room{Tokens: 1000, Bytes: 4000}); len(view.Text) > 4000 {
			t.Errorf("shape %d: a view of %d bytes", text.Shape, len(view.Text))
		}
	})
}
