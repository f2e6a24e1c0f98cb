// Package usage keeps the ledger of estimated tokens: what results would have
// cost, what was sent, and what pith's own answers cost. It holds no content.
package usage

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/result/store/valkey"
)

// Kind says what an event was.
type Kind uint8

// The kinds.
const (
	Call      Kind = iota // a tool's result
	Retrieval             // part of an original, fetched afterwards
	Lookup                // an answer of pith's own: search, inspect or manifest
)

// HostLimit is the most tokens of one result that count. A host would have cut
// the rest, so leaving it out saves nothing.
const HostLimit = 25_000

// Event is one answer to the agent, in estimated tokens.
type Event struct {
	Server         string // may be empty for a lookup
	Kind           Kind
	Original, Sent int // Original counts for a Call only
}

const (
	flushDelay = time.Second
	closeWait  = 2 * time.Second
)

// storage is where a ledger's counts are kept.
type storage interface {
	// add enters a batch wholly or not at all. After an error it is given the same
	// batch again, which it must not count twice.
	add(ctx context.Context, batch tally) error
	read(ctx context.Context) (tally, error)
	close() error
}

// Ledger counts events. It is safe for concurrent use, and processes may share its storage.
type Ledger struct {
	storage storage // nil in memory

	mu      sync.Mutex // never held during I/O
	pending tally
	timer   *time.Timer // set while a flush is due
	closed  bool

	flushing sync.Mutex
	unsent   tally // the batch that the storage has yet to take
}

// Open returns the ledger in a state folder, or the one in PITH_STORE. It does no I/O.
func Open(home string) (*Ledger, error) {
	client, err := valkey.FromEnv()
	if err != nil {
		return nil, err
	}
	if client != nil {
		return &Ledger{storage: newSharedStorage(client)}, nil
	}
	return &Ledger{storage: diskStorage{dir: filepath.Join(home, "usage")}}, nil
}

// NewMemory returns a ledger that lasts as long as the process.
func NewMemory() *Ledger { return &Ledger{} }

// Record counts an event. It reaches the storage within about a second, or on Close. A nil ledger counts nothing.
func (l *Ledger) Record(e Event) {
	if l == nil {
		return
	}
	sent := int64(min(max(e.Sent, 0), HostLimit))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending.since.IsZero() {
		l.pending.since = time.Now()
	}
	switch row := l.pending.row(e.Server); e.Kind {
	case Call:
		row.Calls++
		row.Original += int64(min(max(e.Original, 0), HostLimit))
		row.Sent += sent
	case Retrieval:
		row.Retrievals++
		row.RetrievalTokens += sent
	case Lookup:
		row.Lookups++
		row.LookupTokens += sent
	}
	l.schedule()
}

// schedule needs mu.
func (l *Ledger) schedule() {
	if l.timer == nil && l.storage != nil && !l.closed {
		l.timer = time.AfterFunc(flushDelay, l.flushWhenDue)
	}
}

func (l *Ledger) flushWhenDue() {
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	l.flushing.Lock()
	defer l.flushing.Unlock()
	err := l.flush(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer = nil; err != nil || len(l.pending.rows) > 0 {
		l.schedule()
	}
}

// flush sends what failed before, then what is pending. It needs flushing.
func (l *Ledger) flush(ctx context.Context) error {
	if err := l.send(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	l.unsent, l.pending = l.pending, tally{}
	l.mu.Unlock()
	return l.send(ctx)
}

func (l *Ledger) send(ctx context.Context) error {
	if len(l.unsent.rows) > 0 {
		if err := l.storage.add(ctx, l.unsent); err != nil {
			return err
		}
	}
	l.unsent = tally{}
	return nil
}

// Totals returns the counts of every process, with all of this one's events.
func (l *Ledger) Totals(ctx context.Context) (Totals, error) {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	var sum tally
	if l.storage != nil {
		wait, cancel := context.WithTimeout(ctx, closeWait)
		defer cancel()
		_ = l.flush(wait) // what a full disk refuses is added below
		var err error
		if sum, err = l.storage.read(ctx); err != nil {
			return Totals{}, err
		}
	}
	sum.add(l.unsent)
	l.mu.Lock()
	sum.add(l.pending)
	l.mu.Unlock()

	totals := Totals{Since: sum.since.UTC().Truncate(time.Second), Servers: []ServerCounts{}}
	for _, name := range slices.Sorted(maps.Keys(sum.rows)) {
		if totals.All.add(*sum.rows[name]); name != "" {
			totals.Servers = append(totals.Servers, ServerCounts{name, *sum.rows[name]})
		}
	}
	return totals, nil
}

// Close writes what is pending.
func (l *Ledger) Close() error {
	l.mu.Lock()
	again := l.closed
	if l.closed = true; l.timer != nil {
		l.timer.Stop()
	}
	l.mu.Unlock()
	if l.storage == nil || again {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	l.flushing.Lock()
	defer l.flushing.Unlock()
	defer l.storage.close()
	return l.flush(ctx)
}
