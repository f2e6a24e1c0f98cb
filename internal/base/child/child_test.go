package child

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func descend(depth int) int { return descend(depth+1) + 1 } //nolint:staticcheck // it is meant never to end

var testJob = Job{Name: "test", Env: []string{"KEPT"}, Run: func(parent *Parent) error {
	for {
		switch message := parent.Receive(); string(message[0]) {
		case "env":
			parent.Send([]byte(strings.Join(os.Environ(), " ")))
		case "spin":
			for {
				runtime.KeepAlive(parent)
			}
		case "hoard":
			for {
				message = append(message, bytes.Repeat([]byte{1}, 1<<16))
			}
		case "vast":
			parent.Send(bytes.Repeat([]byte{1}, 2<<30))
		case "recurse":
			os.Exit(descend(0))
		case "churn":
			for range 400 {
				message[0] = bytes.Repeat([]byte{1}, 1<<20)
			}
			parent.Send()
		case "panic":
			panic("at the job")
		default:
			parent.Send(message...)
		}
	}
}}

func TestMain(m *testing.M) {
	Dispatch(os.Args, testJob)
	m.Run()
}

var roomy = Limits{Memory: 64 << 20, CPU: time.Minute}

func start(ctx context.Context, t *testing.T, limits Limits) *Process {
	p, err := testJob.Start(ctx, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestMessagesAndEnvironment(t *testing.T) {
	t.Setenv("KEPT", "1")
	p, long := start(t.Context(), t, roomy), bytes.Repeat([]byte("\xff\x00\n"), 1<<20)
	p.Send([]byte("echo"), nil, long)
	if got, err := p.Receive(); err != nil || len(got) != 3 || len(got[1]) != 0 || !bytes.Equal(got[2], long) {
		t.Fatalf("got %d parts, %v", len(got), err)
	}
	p.Send([]byte("env"))
	if got, err := p.Receive(); err != nil || runtime.GOOS != "windows" && string(got[0]) != "KEPT=1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLimits(t *testing.T) {
	for work, want := range map[string]error{"spin": ErrCPU, "hoard": ErrMemory, "vast": ErrMemory, "recurse": ErrMemory, "churn": nil} {
		limits := roomy
		if work == "spin" {
			limits.CPU = 300 * time.Millisecond
		}
		p := start(t.Context(), t, limits)
		p.Send([]byte(work))
		if _, err := p.Receive(); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", work, err, want)
		}
	}
}

func TestEndings(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	p, cause := start(ctx, t, roomy), errors.New("enough")
	p.Send([]byte("spin"))
	cancel(cause)
	if _, err := p.Receive(); !errors.Is(err, cause) {
		t.Errorf("cancelled: got %v", err)
	}

	p = start(t.Context(), t, roomy)
	p.Send([]byte("panic"))
	if _, err := p.Receive(); err == nil || !strings.HasSuffix(err.Error(), "panic: at the job") {
		t.Errorf("a crash: got %v", err)
	}

	p = start(t.Context(), t, roomy)
	p.input.Close() // as when the parent is killed
	if <-p.tree.Exited(); p.cmd.ProcessState.ExitCode() != exitFailed {
		t.Errorf("an orphan ended with %s", p.tree.Status())
	}

	if _, err := (Job{Name: "of another version"}).Start(t.Context(), roomy); !errors.Is(err, ErrUnavailable) {
		t.Errorf("an unknown job: got %v", err)
	}
}
