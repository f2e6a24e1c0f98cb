package usage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/rawjson"
)

// compactAbove is the size at which the lines are summed into one.
const compactAbove = 256 << 10

// diskStorage is a file with one line of JSON for each batch. A line break comes
// before a batch and not after it, so a batch is valid JSON exactly when all of
// it was written: one cut short by a kill or a full disk is skipped, and does
// not touch the next.
type diskStorage struct{ dir string }

// The name holds the format's version.
func (b diskStorage) path() string { return filepath.Join(b.dir, "v1.jsonl") }

func (b diskStorage) add(ctx context.Context, batch tally) error {
	unlock, err := atomicfile.Lock(ctx, filepath.Join(b.dir, "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	file, err := os.OpenFile(b.path(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(encodeLine(batch))
	info, _ := file.Stat()
	_ = file.Close()
	if info != nil && info.Size() > compactAbove {
		if sum, err := b.read(ctx); err == nil {
			_ = atomicfile.Write(b.path(), encodeLine(sum), 0o600) // the next writer tries again
		}
	}
	return err
}

// encodeLine writes by hand because the JSON package's first use of a type
// would be most of a shell call's accounting.
func encodeLine(batch tally) []byte {
	var rows rawjson.Object
	for server, counts := range batch.rows {
		var numbers []rawjson.Value
		for _, field := range counts.fields() {
			numbers = append(numbers, strconv.AppendInt(nil, *field, 10))
		}
		rows = append(rows, rawjson.Member{Name: server, Value: rawjson.Array(numbers...)})
	}
	return rawjson.Object{
		{Name: "since", Value: strconv.AppendInt(nil, batch.since.Unix(), 10)},
		{Name: "servers", Value: rows.JSON()},
	}.AppendJSON([]byte("\n"))
}

// read needs no lock: the file only grows, or is replaced whole.
func (b diskStorage) read(context.Context) (sum tally, err error) {
	data, err := os.ReadFile(b.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return sum, err
	}
	for text := range bytes.Lines(data) {
		var line struct {
			Since   int64               `json:"since"`
			Servers map[string][7]int64 `json:"servers"`
		}
		if json.Unmarshal(text, &line) != nil || len(line.Servers) == 0 {
			continue
		}
		sum.add(tally{since: time.Unix(line.Since, 0)})
		for server, numbers := range line.Servers {
			for i, field := range sum.row(server).fields() {
				*field += numbers[i]
			}
		}
	}
	return sum, nil
}

func (diskStorage) close() error { return nil }
