package format

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/result/format/fit"
)

// signatures name a file by what its first bytes become when read as text.
var signatures = [...]struct{ mark, name string }{
	{"%PDF-", "a PDF document"}, {"PK\x03\x04", "a ZIP archive"}, {"PNG\r\n", "a PNG image"}, {"JFIF", "a JPEG image"}, {"Exif", "a JPEG image"}, {"GIF8", "a GIF image"},
	{"WEBP", "a WebP image"}, {"ftyp", "an MP4 or HEIF file"}, {"\x7fELF", "an ELF program"}, {"SQLite format", "an SQLite database"}, {"\x1f\uFFFD\x08", "a gzip file"}, {"PAR1", "a Parquet file"},
}

// detectBinary detects bytes that were decoded as if they were text.
func detectBinary(t *text) *Document {
	const probes, width = 16, 256
	controls, lost, read := 0, 0, 0
	for start := 0; start < len(t.whole); start += max(width, len(t.whole)/probes) {
		for _, c := range t.whole[start:min(start+width, len(t.whole))] {
			if read++; c < ' ' && !strings.ContainsRune("\t\n\r\f\v\b\x1b", c) {
				controls++
			} else if c == utf8.RuneError {
				lost++
			}
		}
	}
	name := "binary data"
	if i := slices.IndexFunc(signatures[:], func(s struct{ mark, name string }) bool {
		return strings.Contains(t.whole[:min(len(t.whole), 16)], s.mark)
	}); i >= 0 {
		name = signatures[i].name
	} else if lost*10 < read {
		return nil // text with separators, or UTF-16, can still be read
	}
	// Text in a legacy encoding has lost characters, but no control characters.
	if controls*50 < read {
		return nil
	}
	for _, office := range [...][2]string{{"word/document.xml", "a Word document"}, {"xl/workbook.xml", "an Excel workbook"}, {"ppt/presentation.xml", "a PowerPoint presentation"}} {
		if name == "a ZIP archive" && strings.Contains(t.whole, office[0]) {
			name = office[1]
		}
	}
	return &Document{convert: func() fit.View {
		return fit.View{Omitted: []string{fmt.Sprintf("%s, read as %d characters of unreadable text; use a tool for that format", name, utf8.RuneCountInString(t.whole))}}
	}}
}
