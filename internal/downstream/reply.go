package downstream

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/wire"
)

const (
	// maxQueued is how many notifications wait for a slow client before more are dropped.
	maxQueued = 256
	heartbeat = 15 * time.Second
	// stallLimit ends a response that the client has stopped reading.
	stallLimit = 2 * time.Minute
)

// reply is the response to one HTTP request: plain JSON, unless something has
// to be sent before the result.
type reply struct {
	modern   bool
	standing bool // a stream that belongs to no request
	events   chan *wire.Message
	done     chan struct{}
	gone     atomic.Bool

	// Set before done is closed.
	body   []byte
	status int
	faulty bool

	failed bool // for the goroutine of the HTTP request alone
}

func newReply() *reply {
	return &reply{events: make(chan *wire.Message, maxQueued), done: make(chan struct{}), status: http.StatusOK}
}

func (p *reply) send(m *wire.Message) bool {
	if p.gone.Load() {
		return false
	}
	select {
	case p.events <- m:
		return true
	default:
		return false
	}
}

func (p *reply) finish(response *wire.Message) {
	if response == nil {
		p.finishWith(nil)
		return
	}
	p.faulty = response.Error != nil || response.Body.IsTrue("isError")
	if fault := response.Fault(); fault != nil && p.modern {
		switch fault.Code {
		case wire.CodeMethodNotFound:
			p.status = http.StatusNotFound
		case wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeUnsupportedVersion:
			p.status = http.StatusBadRequest
		}
	}
	p.finishWith(response.JSON())
}

func (p *reply) finishWith(body []byte) {
	p.body = body
	close(p.done)
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallLimit))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}

// deliver writes the reply as it comes, and reports whether the client stayed for all of it.
func (p *reply) deliver(w http.ResponseWriter, r *http.Request) (complete bool) {
	defer p.gone.Store(true)
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	events := eventWriter{w: w}
	for ok := !p.standing || events.write([]byte(":\n\n")); ok; {
		select {
		case m := <-p.events:
			ok = events.write(wire.EventOf(m.JSON()))
		case <-beat.C:
			ok = events.write([]byte(":\n\n"))
		case <-r.Context().Done():
			ok = false
		case <-p.done:
			p.failed = p.faulty
			for len(p.events) > 0 {
				events.write(wire.EventOf((<-p.events).JSON()))
			}
			switch {
			case events.started && p.body != nil:
				events.write(wire.EventOf(p.body))
			case events.started:
			case p.body == nil:
				w.WriteHeader(http.StatusAccepted)
			default:
				writeJSON(w, p.status, p.body)
			}
			return true
		}
	}
	return false
}

type eventWriter struct {
	w       http.ResponseWriter
	started bool
}

func (e *eventWriter) write(data []byte) bool {
	if !e.started {
		e.started = true
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("Cache-Control", "no-cache")
		e.w.Header().Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(e.w)
	_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
	_, err := e.w.Write(data)
	return err == nil && control.Flush() == nil
}
