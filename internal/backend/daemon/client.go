package daemon

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/proc"
	"github.com/pith/pith/internal/base/rawjson"
	mcpclient "github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/wire"
)

var errGone = hint.Errorf("the daemon ended before it answered").Hintf("this call was not repeated and may have taken effect; the next one starts a new daemon")

// line is a caller's connection to the daemon.
type line struct {
	conn    net.Conn
	outbox  *wire.Outbox
	pending wire.Pending[struct{}]
	ended   chan struct{}
}

// open starts reading. heard gets the notifications; requests go to caller.
func open(conn net.Conn, caller wire.Caller, heard func(*wire.Message)) *line {
	l := &line{conn: conn, outbox: wire.NewOutbox(conn), ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		defer l.pending.Close(errGone)
		for lines := wire.NewLineReader(conn); ; {
			text, err := lines.Next()
			if err != nil {
				return
			}
			switch m, err := wire.Parse(text); {
			case err != nil:
				return
			case m.IsRequest():
				go l.answer(caller, m)
			case m.Method != "":
				heard(m)
			default:
				l.pending.Resolve(m.ID, wire.Outcome{Response: m})
			}
		}
	}()
	return l
}

func (l *line) answer(caller wire.Caller, request *wire.Message) {
	response, err := caller.Ask(context.Background(), request)
	if err != nil {
		response = wire.Failure(err)
	}
	response.ID = request.ID
	l.send(response)
}

// send leaves errors to the reader, which sees the connection end.
func (l *line) send(m *wire.Message) { _ = l.outbox.Send(m) }

// failure is one of pith's own errors that came through the daemon.
type failure struct {
	text  string
	login bool
}

func (f failure) Error() string        { return f.text }
func (f failure) Is(target error) bool { return f.login && target == mcpclient.ErrLoginRequired }

func (l *line) request(ctx context.Context, method string, params wire.Body) (*wire.Message, error) {
	ticket, err := l.pending.Open(struct{}{})
	if err != nil {
		return nil, err
	}
	l.send(&wire.Message{ID: ticket.ID, Method: method, Body: params})
	response, err := l.pending.Await(ctx, ticket, l.send)
	if err != nil {
		return nil, err
	}
	if fault := response.Fault(); fault != nil && (fault.Code == codeNoResponse || fault.Code == codeLoginRequired) {
		return nil, failure{fault.Message, fault.Code == codeLoginRequired}
	}
	return response, nil
}

// Status asks the daemon what it holds. With stop, it then ends the daemon and waits for that.
func (a Address) Status(ctx context.Context, stop bool) (status Status, err error) {
	conn, err := a.dial()
	if err != nil {
		return status, err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("the daemon does not answer"))
	defer cancel()
	l, method := open(conn, wire.Nobody{}, func(*wire.Message) {}), methodStatus
	if stop {
		method = methodStop
	}
	response, err := l.request(ctx, method, wire.BodyOf(nil))
	if err != nil {
		return status, err
	}
	if stop {
		select {
		case <-l.ended:
		case <-ctx.Done():
		}
	}
	return status, json.Unmarshal(response.Body.JSON(), &status, rawjson.Lenient)
}

// Dialer returns the dialer of a shell call. It falls back on direct for a
// server that is only listed, for a login where canLogIn, and, after telling
// warn, where no daemon can run.
func (a Address) Dialer(direct backend.Dialer, canLogIn bool, warn func(error)) backend.Dialer {
	umask := proc.Umask()
	return func(dial backend.Dial) (mcpclient.Server, error) {
		if dial.OnlyToList {
			return direct(dial)
		}
		launch, err := mcpclient.Resolve(dial.Definition)
		if err != nil {
			return nil, err
		}
		if launch.Program != "" {
			launch.Umask = &umask
		}
		return &remote{address: a, dial: dial, launch: launch, direct: direct, canLogIn: canLogIn, warn: warn}, nil
	}
}

// remote is a server that the daemon runs.
type remote struct {
	address  Address
	dial     backend.Dial
	launch   mcpclient.Launch
	direct   backend.Dialer
	canLogIn bool
	warn     func(error)
	info     atomic.Pointer[mcpclient.Info]

	mu    sync.Mutex
	line  *line
	local mcpclient.Server
}

func (r *remote) Connect(ctx context.Context, caller wire.Caller) (*mcpclient.Info, error) {
	// Attaching runs no tool, so it may be tried again if the daemon was just leaving.
	for attempt := 1; ; attempt++ {
		l, local, err := r.reach(ctx, caller)
		if err != nil {
			return nil, err
		} else if local != nil {
			return local.Connect(ctx, caller)
		} else if info := r.info.Load(); info != nil {
			return info, nil
		}
		response, err := l.request(ctx, methodAttach, wire.Encode(attachment{
			Launch: r.launch, Folder: identify(r.launch.Dir), Program: identify(r.launch.Program), Cache: r.dial.Cache, Unattended: caller.Host().Unattended,
		}))
		if err == nil {
			info := new(mcpclient.Info)
			err = json.Unmarshal(response.Body.JSON(), info, rawjson.Lenient)
			r.info.Store(info)
			return info, err
		}
		if errors.Is(err, errGone) && attempt < 3 {
			r.Close()
			wire.Sleep(ctx, 10*time.Millisecond)
		} else if !r.logInHere(err) {
			return nil, err
		}
	}
}

func (r *remote) reach(ctx context.Context, caller wire.Caller) (*line, mcpclient.Server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.line != nil || r.local != nil {
		return r.line, r.local, nil
	}
	conn, err := r.address.dialOrStart(ctx)
	if err != nil {
		r.warn(err)
		r.local, err = r.direct(r.dial)
		return nil, r.local, err
	}
	r.line = open(conn, caller, func(m *wire.Message) {
		switch m.Method {
		case wire.ToolsChanged:
			r.info.Store(nil)
			r.dial.Changed(m)
		default:
			caller.Notify(m)
		}
	})
	r.line.send(&wire.Message{ID: rawjson.Value("0"), Method: wire.Initialize, Body: wire.BodyOf(rawjson.Object{{Name: "capabilities", Value: caller.Host().Capabilities.JSON()}})})
	return r.line, nil, nil
}

// logInHere takes the server into this process, which has the user's terminal.
func (r *remote) logInHere(cause error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.canLogIn || r.local != nil || !errors.Is(cause, mcpclient.ErrLoginRequired) {
		return false
	}
	local, err := r.direct(r.dial)
	if err == nil {
		r.local = local
	}
	return err == nil
}

func (r *remote) Do(ctx context.Context, call wire.Call) (*wire.Message, error) {
	if _, err := r.Connect(ctx, call.Caller); err != nil {
		return nil, err
	}
	l, local, err := r.reach(ctx, call.Caller)
	if err != nil {
		return nil, err
	} else if local != nil {
		return local.Do(ctx, call)
	}
	params := call.Params
	if len(call.Header) > 0 {
		params = params.WithMeta(metaHeaders, rawjson.Marshal(call.Header))
	}
	response, err := l.request(ctx, call.Method, params)
	if r.logInHere(err) {
		return r.Do(ctx, call)
	}
	return response, err
}

func (r *remote) Running() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.info.Load() != nil || r.local != nil && r.local.Running()
}

// Close leaves the server running in the daemon.
func (r *remote) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.line != nil {
		r.line.conn.Close()
	}
	if r.local != nil {
		r.local.Close()
	}
	r.line = nil
}
