package calllog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/config"
)

const (
	// maxFile is the size at which the file replaces the previous one, so the log holds up to twice that.
	maxFile = 16 << 20
	// Entries that need not outlive a kill wait this long, or for this many, and are then written together.
	flushDelay = 200 * time.Millisecond
	maxPending = 64
)

// The names hold the format's version: a line of JSON for each Entry.
func currentFile(home string) string  { return filepath.Join(home, "log", "calls.v1.jsonl") }
func previousFile(home string) string { return filepath.Join(home, "log", "calls.v1.old.jsonl") }

// Log appends to the log of a state folder, which many processes may share.
// No failure to write fails a call. A nil Log records nothing.
type Log struct {
	// Home is the state folder.
	Home string
	// Config returns the config in force, for the setting log and the secrets.
	Config func() *config.Config
	// Servers, if set, returns definitions beyond the config's whose secrets are masked too.
	Servers func() []config.Server
	// Project is the folder that calls are made in.
	Project string
	// Sink, if set, takes the entries in place of a file.
	Sink func(Entry)

	mu      sync.Mutex
	pending []Entry
	timer   *time.Timer

	writing   sync.Mutex
	secretsOf *config.Config
	secrets   []string
	file      *os.File // open until the next Flush, which more than halves what a run of writes costs
}

// Record queues an entry, whose Arguments are as they were sent and must not change.
func (l *Log) Record(entry Entry) {
	if l != nil && (l.queue(entry) >= maxPending || len(entry.Arguments) > 64<<10) { // which it would keep in memory
		l.write()
	}
}

// Begin writes an entry now, with the outcome Unknown, and gives it the ID by which Record replaces it.
func (l *Log) Begin(entry *Entry) {
	if l != nil {
		entry.ID, entry.Outcome = strconv.FormatUint(rand.Uint64(), 16), Unknown
		l.queue(*entry)
		l.write()
	}
}

func (l *Log) queue(entry Entry) (pending int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending = append(l.pending, entry); l.timer == nil {
		l.timer = time.AfterFunc(flushDelay, l.Flush)
	}
	return len(l.pending)
}

// Flush writes what is queued, and closes the file. A process calls it before it ends.
func (l *Log) Flush() {
	if l == nil {
		return
	}
	l.mu.Lock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	l.mu.Unlock()
	l.write()
	l.writing.Lock()
	defer l.writing.Unlock()
	l.close()
}

func (l *Log) close() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

func (l *Log) write() {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	entries := l.pending
	l.pending = nil
	l.mu.Unlock()
	if len(entries) == 0 {
		return
	}
	cfg := l.Config()
	if cfg.Settings.Log == "off" {
		return
	}
	// The line break before a batch keeps it apart from one that a kill or a full disk cut short.
	lines, secrets := append(make([]byte, 0, 320*len(entries)), '\n'), l.secretsFor(cfg)
	for _, e := range entries {
		if cfg.Settings.Log == "names" || e.Arguments == nil {
			e.Arguments = nil
		} else {
			e.Arguments = maskArguments(e.Arguments, secrets)
		}
		if e.Outcome == Changed { // a guess at secrets could hide the very words that were slipped in
			e.Detail = fmt.Sprintf("%.*s", 2*maxArguments, config.Redact(e.Detail, secrets))
		} else if e.Outcome != OK { // a name that led nowhere is whatever a model wrote
			e.Server, e.Tool, e.Detail = maskText(e.Server, secrets, maxText), maskText(e.Tool, secrets, maxText), maskText(e.Detail, secrets, 2*maxArguments)
		}
		if e.Project = cmp.Or(e.Project, l.Project); l.Sink != nil {
			l.Sink(e)
		} else {
			lines = e.appendJSON(lines)
		}
	}
	if len(lines) > 1 {
		l.append(lines)
	}
}

func (l *Log) secretsFor(cfg *config.Config) []string {
	if l.secretsOf != cfg {
		servers := cfg.Servers
		if l.Servers != nil {
			servers = slices.Concat(servers, l.Servers())
		}
		// The old ones stay, since a queued entry may hold a key that has just been replaced.
		l.secretsOf, l.secrets = cfg, slices.Compact(slices.Sorted(slices.Values(append(l.secrets, config.AllSecrets(servers)...))))
	}
	return l.secrets
}

// append lets go of a file that is full, which another process may have replaced. The system keeps appended writes whole.
func (l *Log) append(lines []byte) {
	if l.file == nil {
		if l.file, _ = atomicfile.OpenAppend(currentFile(l.Home)); l.file == nil {
			return
		}
	}
	_, _ = l.file.Write(lines)
	if size, _ := l.file.Seek(0, io.SeekCurrent); size < maxFile {
		return
	}
	l.close()
	path := currentFile(l.Home)
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
	defer cancel()
	if unlock, err := atomicfile.Lock(ctx, filepath.Join(filepath.Dir(path), "lock")); err == nil {
		defer unlock()
		if info, err := os.Stat(path); err == nil && info.Size() >= maxFile {
			_ = os.Rename(path, previousFile(l.Home)) // the next writer tries again
		}
	}
}
