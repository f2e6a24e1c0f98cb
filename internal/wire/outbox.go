package wire

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"
)

// smallMessage is the size up to which copying a message is cheaper than
// writing it in parts.
const smallMessage = 32 << 10

// Outbox writes messages as lines, in order, and never makes a sender wait
// for a peer that has stopped reading.
type Outbox struct {
	w        io.Writer
	tryWrite func([]byte) int // writes what fits without blocking; nil if w cannot

	mu       sync.Mutex
	scratch  []byte
	queue    [][]byte
	backlog  int
	draining bool
	err      error
}

// NewOutbox writes to w.
func NewOutbox(w io.Writer) *Outbox { return &Outbox{w: w, tryWrite: nonBlocking(w)} }

// Send writes or queues m. An error means that none of it was sent.
func (o *Outbox) Send(m *Message) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return o.err
	}
	switch {
	case m.size() <= smallMessage:
		o.scratch = append(m.Append(o.scratch[:0]), '\n')
		rest := o.scratch
		if !o.draining && o.tryWrite != nil {
			rest = rest[o.tryWrite(rest):]
		}
		if len(rest) > 0 {
			o.enqueue(bytes.Clone(rest))
		}
	case m.Error == nil && m.Body.text != nil:
		o.enqueue(m.appendHead(nil), m.Body.text, []byte("}\n"))
	default:
		o.enqueue(append(m.JSON(), '\n'))
	}
	return nil
}

// SendLine queues a line that is already encoded.
func (o *Outbox) SendLine(line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		o.enqueue(line, []byte("\n"))
	}
}

func (o *Outbox) enqueue(parts ...[]byte) {
	for _, part := range parts {
		o.backlog += len(part)
	}
	o.queue = append(o.queue, parts...)
	if !o.draining {
		o.draining = true
		go o.drain()
	}
}

func (o *Outbox) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 && o.err == nil {
		part := o.queue[0]
		o.queue[0], o.queue = nil, o.queue[1:]
		o.mu.Unlock()
		_, err := o.w.Write(part)
		o.mu.Lock()
		o.backlog, o.err = o.backlog-len(part), err
	}
	o.queue, o.backlog, o.draining = nil, 0, false
}

// Backlog returns how many bytes wait for the peer to read them.
func (o *Outbox) Backlog() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog
}

// Wait returns when the backlog is at most limit, or when ctx ends.
func (o *Outbox) Wait(ctx context.Context, limit int) {
	for o.Backlog() > limit && Sleep(ctx, time.Millisecond) {
	}
}

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
