package usage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/rawjson"
)

// compactAbove is the size at which the lines are summed into one.
const compactAbove = 256 << 10

// diskStorage is two files with one line of JSON for each batch. A line break comes
// before a batch and not after it, so a batch is valid JSON exactly when all of
// it was written: one cut short by a kill or a full disk is skipped, and does
// not touch the next.
type diskStorage struct{ dir string }

// diskFile holds some of the breakdowns. Its name holds the format's version.
type diskFile struct {
	name   string
	keys   map[breakdown]string
	fields int
}

// An older version sums the first file by what it knows, so the other breakdowns have their own.
func diskFiles() (servers, details diskFile) {
	return diskFile{"v1.jsonl", map[breakdown]string{byServer: "servers"}, serverFields},
		diskFile{"details.v1.jsonl", map[breakdown]string{byAgent: "agents", byTool: "tools", byDay: "days"}, allFields}
}

func (b diskStorage) add(ctx context.Context, batch tally) error {
	unlock, err := atomicfile.Lock(ctx, filepath.Join(b.dir, "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	servers, details := diskFiles()
	if err = servers.add(b.dir, batch); err == nil {
		_ = details.add(b.dir, batch) // the totals are in, and a retry would double them
	}
	return err
}

func (f diskFile) add(dir string, batch tally) error {
	path := filepath.Join(dir, f.name)
	file, err := atomicfile.OpenAppend(path)
	if err != nil {
		return err
	}
	_, err = file.Write(f.encode(batch))
	size, _ := file.Seek(0, io.SeekCurrent)
	_ = file.Close()
	if sum := new(tally); size > compactAbove && f.read(dir, sum) == nil {
		sum.dropOldDays()
		_ = atomicfile.Write(path, f.encode(*sum), 0o600) // the next writer tries again
	}
	return err
}

// encode writes by hand because the JSON package's first use of a type
// would be most of a shell call's accounting.
func (f diskFile) encode(batch tally) []byte {
	line := rawjson.Object{{Name: "since", Value: strconv.AppendInt(nil, batch.since.Unix(), 10)}}
	for by, key := range f.keys {
		var rows rawjson.Object
		for name, counts := range batch.rows[by] {
			var numbers []rawjson.Value
			fields := counts.fields()
			for _, field := range fields[:f.fields] {
				numbers = append(numbers, strconv.AppendInt(nil, *field, 10))
			}
			rows = append(rows, rawjson.Member{Name: name, Value: rawjson.Array(numbers...)})
		}
		line = line.With(key, rows.JSON())
	}
	return line.AppendJSON([]byte("\n"))
}

// read needs no lock: the file only grows, or is replaced whole.
func (f diskFile) read(dir string, sum *tally) error {
	data, err := os.ReadFile(filepath.Join(dir, f.name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for text := range bytes.Lines(data) {
		line, _ := rawjson.ParseObject(text)
		since, err := strconv.ParseInt(string(line.Get("since")), 10, 64)
		if err != nil {
			continue
		}
		sum.add(tally{since: time.Unix(since, 0)})
		for by, key := range f.keys {
			for _, row := range line.Object(key) {
				numbers, _ := rawjson.ParseArray(row.Value)
				fields := sum.row(by, row.Name).fields()
				for i, number := range numbers[:min(len(numbers), f.fields)] {
					count, _ := strconv.ParseInt(string(number), 10, 64)
					*fields[i] += count
				}
			}
		}
	}
	return nil
}

func (b diskStorage) read(context.Context) (sum tally, err error) {
	servers, details := diskFiles()
	err = errors.Join(servers.read(b.dir, &sum), details.read(b.dir, &sum))
	return sum, err
}

func (diskStorage) close() error { return nil }
