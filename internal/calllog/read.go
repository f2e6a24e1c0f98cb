package calllog

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/base/rawjson"
)

// Reader reads a log from its start, and then whatever is added.
type Reader struct {
	Home string
	// Only, if set, is the one outcome that is wanted.
	Only Outcome

	file   fs.FileInfo // that was last read
	offset int64
}

// Next returns the entries that have been written since the last call, oldest
// first. Where a call has ended by now, only its last entry is among them.
func (r *Reader) Next() (entries []Entry, err error) {
	byID := map[string]int{}
	for _, path := range []string{previousFile(r.Home), currentFile(r.Home)} {
		data, err := r.unread(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var entry Entry
			if r.Only != "" && !bytes.Contains(line, []byte(`"outcome":"`+r.Only)) {
				continue
			}
			if len(line) < 2 || json.Unmarshal(line, &entry, rawjson.Lenient) != nil {
				continue // cut short by a kill or a full disk
			}
			if r.Only != "" && entry.Outcome != r.Only {
				continue // its arguments only looked so
			}
			if at, begun := byID[entry.ID]; begun && entry.ID != "" {
				entries[at] = entry
			} else {
				byID[entry.ID], entries = len(entries), append(entries, entry)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries, nil
}

// unread returns the whole lines of a file that no earlier call has.
func (r *Reader) unread(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !os.SameFile(r.file, info) || info.Size() < r.offset {
		if r.file != nil && path == previousFile(r.Home) {
			return nil, nil // it was read before the current one
		}
		r.file, r.offset = info, 0
	}
	data, err := io.ReadAll(io.NewSectionReader(file, r.offset, info.Size()))
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	r.offset += int64(len(data))
	return data, err
}
