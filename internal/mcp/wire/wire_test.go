package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/pith/pith/internal/base/rawjson"
)

func TestParseKeepsTheBody(t *testing.T) {
	for in, want := range map[string]string{
		`{"result":{ "a" : 1.0,"a":"\ud800" },"jsonrpc":"2.0","id":9007199254740993}`: `{"jsonrpc":"2.0","id":9007199254740993,"result":{ "a" : 1.0,"a":"\ud800" }}`,
		`{"jsonrpc":"2.0","id":"x","result":null,"trace":[1]}`:                        `{"jsonrpc":"2.0","id":"x","trace":[1],"result":null}`,
		`{"jsonrpc":"2.0","id":1,"result":{},"error":null}`:                           `{"jsonrpc":"2.0","id":1,"result":{}}`,
		`{"id":1,"error":{"message":"m", "code":-1,"more":1e2}}`:                      `{"jsonrpc":"2.0","id":1,"error":{"message":"m", "code":-1,"more":1e2}}`,
		`{"jsonrpc":"2.0","method":"ping"}`:                                           `{"jsonrpc":"2.0","method":"ping"}`,
	} {
		m, err := Parse([]byte(in))
		if err != nil || string(m.JSON()) != want {
			t.Errorf("%s: got %v, %+v", in, err, m)
		}
	}
}

func TestBrokenMessagesKeepTheirID(t *testing.T) {
	deep := strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)
	for in, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"result":{"a":` + deep + `}}`:   "7",
		`{"result":{"a":` + deep + `},"jsonrpc":"2.0","id":"b"}`: `"b"`,
		`{"result":{"a":NaN},"id":8,"jsonrpc":"2.0"}`:            "8",
		`{"level":"error","id":1,"error":"a log line"}`:          "",
		`Listening on stdio, "id":3}`:                            "",
	} {
		_, err := Parse([]byte(in))
		if broken, ok := errors.AsType[*Broken](err); !ok || string(broken.ID) != want {
			t.Errorf("%.60s: got %#v, want id %s", in, err, want)
		}
	}
}

func TestLinesSurviveAnySplitAndAnOversizeLine(t *testing.T) {
	const limit = 200
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOf(rapid.IntRange(0, 2*limit)).Draw(t, "sizes")
		var stream strings.Builder
		for _, size := range sizes {
			stream.WriteString(strings.Repeat("x", size) + "\n")
		}
		lines := &LineReader{source: bufio.NewReaderSize(iotest.HalfReader(strings.NewReader(stream.String())), 16), limit: limit}
		for _, size := range sizes {
			if line, err := lines.Next(); errors.Is(err, ErrTooLarge) != (size > limit) || err == nil && len(line) != size {
				t.Fatalf("a line of %d gave %d, %v", size, len(line), err)
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}

func TestEvents(t *testing.T) {
	var events EventReader
	events.Reset(strings.NewReader("\ufeff: hello\r\nid: 1\r\ndata:\r\nretry: 20\r\n\r\nevent: endpoint\ndata: /x\n\ndata:{\ndata:  \"a\":1}\nid: 2\n\ndata: cut"))
	for _, want := range []Event{{"endpoint", []byte("/x")}, {"", []byte(`{  "a":1}`)}} {
		if got, err := events.Next(); err != nil || got.Name != want.Name || !bytes.Equal(got.Data, want.Data) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	if _, err := events.Next(); !errors.Is(err, io.EOF) || events.LastID != "2" || events.Retry.Milliseconds() != 20 {
		t.Errorf("at the end: %v, %+v", err, events)
	}
}

func TestOutboxKeepsOrderWhileNobodyReads(t *testing.T) {
	// On one thread the senders fill the pipe before drain first runs.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for name, sizeOf := range map[string]func(i int) int{
		"short":            func(i int) int { return i * 37 % 9000 },
		"copied and whole": func(i int) int { return i * i * 7 % 90_000 },
	} {
		t.Run(name+", plain", func(t *testing.T) { fillThenRead(t, func(w *os.File) io.Writer { return w }, sizeOf) })
		t.Run(name+", rawPipe", func(t *testing.T) { fillThenRead(t, func(w *os.File) io.Writer { return RawPipe(w) }, sizeOf) })
	}
}

func fillThenRead(t *testing.T, writer func(*os.File) io.Writer, sizeOf func(i int) int) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	outbox := NewOutbox(writer(w))
	for i := range 400 {
		if err := outbox.Send(&Message{ID: rawjson.Marshal(i), Body: BodyFrom(rawjson.Quote(strings.Repeat("x", sizeOf(i))))}); err != nil {
			t.Fatal(err)
		}
	}
	lines := NewLineReader(r)
	for i := range 400 {
		line, _ := lines.Next()
		if m, err := Parse(line); err != nil || string(m.ID) != strconv.Itoa(i) || len(m.Body.JSON()) != sizeOf(i)+2 {
			t.Fatalf("message %d: %v, %.80s", i, err, line)
		}
	}
	outbox.Wait(t.Context(), 0)
	if backlog := outbox.Backlog(); backlog != 0 {
		t.Errorf("the backlog is %d after everything was read", backlog)
	}
}

func TestAbandonedRequestPassesOnTheReason(t *testing.T) {
	var pending Pending[int]
	ticket, _ := pending.Open(0)
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(Cancellation{Params: rawjson.AsObject([]byte(`{"requestId":"host","reason":"why"}`))})
	var told string
	if _, err := pending.Await(ctx, ticket, func(m *Message) { told = string(m.Body.JSON()) }); err == nil || told != `{"requestId":1,"reason":"why"}` {
		t.Errorf("got %v, told %s", err, told)
	}
	if pending.Resolve(ticket.ID, Outcome{}) {
		t.Error("a late response found a waiter")
	}
}

func FuzzFraming(f *testing.F) {
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"a\":1.0}}\r\n[{\"method\":\"x\",\"params\":[]},3]\nbanner\n{\"result\":{,\"id\":\"\\\"}"))
	f.Add([]byte(`{"jsonrpc":"2.0","id":null,"error":7,"x":{},"x":1}`))
	f.Fuzz(func(t *testing.T, stream []byte) {
		lines := &LineReader{source: bufio.NewReaderSize(bytes.NewReader(stream), 16), limit: 500}
		for {
			line, err := lines.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			ParseAll(line, func(m *Message, err error) {
				if broken, ok := errors.AsType[*Broken](err); ok {
					m = broken.Response()
				}
				again, err := Parse(m.JSON())
				if err != nil || !bytes.Equal(again.JSON(), m.JSON()) {
					t.Fatalf("%q came out as %q: %v", line, m.JSON(), err)
				}
			})
		}
	})
}

func FuzzEvents(f *testing.F) {
	f.Add([]byte("event: message\ndata: {}\n\n:\r\nid\nretry: x\ndata\ndata: a\rb\n\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var events, again EventReader
		for events.Reset(bytes.NewReader(stream)); ; {
			event, err := events.Next()
			if err != nil {
				return
			}
			again.Reset(bytes.NewReader(EventOf(event.Data)))
			if echoed, err := again.Next(); err != nil || !bytes.Equal(echoed.Data, event.Data) {
				t.Fatalf("%q came back as %q: %v", event.Data, echoed.Data, err)
			}
		}
	})
}

func FuzzHeaderValue(f *testing.F) {
	for _, seed := range []string{"plain", " padded", "世界", "a\r\nb", "=?base64?x?=", "=?base64?="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := DecodeHeader(EncodeHeader(text)); !ok || got != text || !isPlain(EncodeHeader(text)) {
			t.Fatalf("%q came back as %q", text, got)
		}
	})
}
