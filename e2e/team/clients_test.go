package team

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/peer"
)

func TestClientsHearOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	for name, definition := range map[string]func(testing.TB, string) string{"stdio": peer.Stdio, "http": peer.HTTP} {
		for _, era := range []string{peer.Old, peer.New} {
			t.Run(name+","+era, func(t *testing.T) {
				t.Parallel()
				l := serve(t, definition(t, era))
				var clients sync.WaitGroup
				for i := range 6 {
					h := join(t, l.URL, peer.HostOptions{Era: []string{peer.Old, peer.New}[i%2], Name: fmt.Sprint("client", i)})
					clients.Go(func() {
						// All use the same request ids and the same progress token.
						for range 3 {
							want(t, "the reply", h.Chatter(peer.Input{Tag: h.Name, Count: 3}, "debug"), h.Name)
							want(t, "the answers", h.Call("ask", peer.Input{Tag: h.Name, Ask: []string{"form", "sampling"}}),
								fmt.Sprintf("accept map[name:%s tea:green]\nmodel of %[1]s\n", h.Name))
						}
					})
					defer func() {
						testkit.Eventually(t, "all progress", func() bool { return t.Failed() || strings.Count(fmt.Sprint(h.Heard()), "progress") == 9 })
						for _, line := range h.Heard() {
							if !strings.HasSuffix(line, h.Name) && !strings.HasSuffix(line, "changed") {
								t.Errorf("%s heard: %s", h.Name, line)
							}
						}
					}()
				}
				clients.Wait()
			})
		}
	}
}

// A legacy server on stdio does not say whose question it asks. Here the call
// that asks is not the latest, and a guess would pick the wrong client.
func TestALateQuestionFindsItsClient(t *testing.T) {
	t.Parallel()
	l := serve(t, peer.Stdio(t, peer.Old))
	ada, bob := join(t, l.URL, peer.HostOptions{Era: peer.Old, Name: "ada"}), join(t, l.URL, peer.HostOptions{Era: peer.New, Name: "bob"})
	bob.Call("journal", peer.Input{})
	var calls sync.WaitGroup
	calls.Go(func() {
		wantIn(t, ada.Call("ask", peer.Input{Tag: "ada", Ask: []string{"form"}, After: "waiting bob"}), "name:ada")
	})
	bob.AwaitEntry("ran ada")
	calls.Go(func() { bob.Call("wait", peer.Input{Tag: "bob", After: "go on"}) })
	bob.AwaitEntry("waiting bob")
	bob.Call("journal", peer.Input{Tag: "go on"})
	calls.Wait()
	want(t, "bob was asked", strings.Contains(fmt.Sprint(bob.Heard()), "asked"), false)
}

// When two calls wait on questions that could be either's, one fails soon and the other goes on.
func TestQuestionsThatCannotBeToldApart(t *testing.T) {
	t.Parallel()
	l := serve(t, peer.Stdio(t, peer.Old))
	results := make(chan string)
	for _, names := range [][2]string{{"ada", "bob"}, {"bob", "ada"}} {
		h := join(t, l.URL, peer.HostOptions{Era: peer.Old, Name: names[0]})
		go func() {
			text, _ := h.Try(h.Context, h.Params("ask", peer.Input{Tag: names[0], Ask: []string{"form"}, After: "ran " + names[1]}))
			want(t, "the other's question arrived", strings.Contains(fmt.Sprint(h.Heard()), names[1]), false)
			results <- text
		}()
	}
	both := <-results + <-results
	wantIn(t, both, "cannot tell which client")
	wantIn(t, both, "accept")
}

func TestAnOpenQuestionHoldsUpOnlyCallsThatAsk(t *testing.T) {
	t.Parallel()
	l, answer := serve(t, peer.Stdio(t, peer.Old)), make(chan struct{})
	ada := join(t, l.URL, peer.HostOptions{Era: peer.New, Name: "ada", Asked: func(ctx context.Context) {
		select {
		case <-answer:
		case <-ctx.Done():
		}
	}})
	bob := join(t, l.URL, peer.HostOptions{Era: peer.Old, Name: "bob"})
	var calls sync.WaitGroup
	ask := func(h *peer.Host) {
		calls.Go(func() {
			want(t, "answers", strings.Count(h.Call("ask", peer.Input{Tag: h.Name, Ask: []string{"form", "form"}}), h.Name), 2)
		})
	}
	ask(ada)
	ada.Await("asked ada")
	ask(bob)
	want(t, "clients share the server", bob.Seen(peer.Input{}, nil).PID, ada.Seen(peer.Input{}, nil).PID)
	close(answer)
	calls.Wait()
}

func TestAServerIsOfferedOnlyItsClientsCapabilities(t *testing.T) {
	t.Parallel()
	l := serve(t, peer.Stdio(t, peer.Old))
	want(t, "for one that can be asked", join(t, l.URL, peer.HostOptions{Era: peer.Old, Name: "ada"}).Seen(peer.Input{}, nil).Offered, "form url sampling")
	want(t, "for one that cannot", join(t, l.URL, peer.HostOptions{Era: peer.Old, Name: "bob", Mute: true}).Seen(peer.Input{}, nil).Offered, "")
}

func TestABurstOfProgressArrivesWhole(t *testing.T) {
	t.Parallel()
	h := join(t, serve(t, peer.Stdio(t, peer.New)).URL, peer.HostOptions{Era: peer.New, Name: "ada"})
	h.Chatter(peer.Input{Tag: "burst", Count: 1000}, "warning")
	h.Await("log warning burst")
	want(t, "notifications of progress", strings.Count(fmt.Sprint(h.Heard()), "progress"), 1000)
}
