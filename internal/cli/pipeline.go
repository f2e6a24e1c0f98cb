package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/backend/daemon"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/version"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/gateway"
	mcpclient "github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/oauth"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/result/usage"
)

const (
	// listLimit is how long a command about all servers waits for one of them.
	listLimit = 30 * time.Second
	// silenceLimit is how long a command waits before it says for what.
	silenceLimit = 2 * time.Second
)

// program is the name that pith gives itself and its tools.
func (a *app) program() string {
	if a.name == mcptoon {
		return mcptoon
	}
	return "pith"
}

func (a *app) identity() wire.Implementation {
	return wire.Implementation{Name: a.program(), Version: version.String()}
}

// envSeconds reads a variable that holds a duration, which is 0 if it is not set.
func envSeconds(name string) (time.Duration, error) {
	text := config.Getenv(name)
	seconds, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	if err != nil || !(seconds >= 0 && seconds < 1e9) {
		return 0, hint.Errorf("%s is %q", name, text).Hintf("set it to a number of seconds")
	}
	if text != "" && seconds == 0 {
		return time.Nanosecond, nil
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func envIsSet(name string) bool {
	value := strings.ToLower(config.Getenv(name))
	return value != "" && value != "0" && value != "false"
}

// configured returns the options of a gateway over the user's config, as one agent sees it.
func (a *app) configured(cfg *config.Config, agent string) (options gateway.Options, err error) {
	options = gateway.Options{Config: cfg, Home: config.Home(), Program: a.program()}
	if options.CacheTTL, err = envSeconds("PITH_CACHE_TTL"); err != nil {
		return options, err
	}
	timeout, err := envSeconds("PITH_CALL_TIMEOUT")
	options.Select = func(cfg *config.Config) []config.Server {
		if path := cfg.ExtendPath(os.Getenv("PATH")); path != os.Getenv("PATH") {
			os.Setenv("PATH", path)
		}
		folder, _ := os.Getwd()
		servers := slices.Clone(cfg.ForAgent(agent, folder))
		for i := range servers {
			if timeout > time.Nanosecond {
				servers[i].Timeout = cmp.Or(servers[i].Timeout, timeout.Seconds())
			}
		}
		return servers
	}
	return options, err
}

// keepResults gives a gateway the store of originals and the ledger.
func keepResults(options *gateway.Options) (err error) {
	if options.Store, err = store.Open(config.Home()); err == nil {
		options.Ledger, err = usage.Open(config.Home())
	}
	return err
}

// shell says what a command needs of its gateway.
type shell struct {
	calls  bool // it calls tools or reads the ledger
	daemon bool
	// patient gives a server as long as it may need: a first npx start downloads it.
	patient bool
	// servers, if not nil, replace those of the config.
	servers []config.Server
}

// openShell returns the gateway of a shell command, which the caller closes.
func (a *app) openShell(needs shell) (*gateway.Gateway, error) {
	cfg, err := a.loadAndWarn()
	if err != nil {
		return nil, err
	}
	return a.openShellOn(cfg, needs)
}

func (a *app) openShellOn(cfg *config.Config, needs shell) (*gateway.Gateway, error) {
	options, err := a.configured(cfg, "")
	if err != nil {
		return nil, err
	}
	if needs.servers != nil {
		options.Select(cfg) // for its effect on PATH
		options.Select = func(*config.Config) []config.Server { return needs.servers }
	}
	// Without a user at hand, a login is an error that says what to run.
	canLogIn := needs.calls && (isTerminal(a.stderr) || os.Getenv("BROWSER") != "")
	connections := mcpclient.Options{Identity: a.identity(), Login: oauth.Options{Home: config.Home(), Interactive: canLogIn, Stderr: a.stderr}}
	if isTerminal(a.stdin) {
		connections.Login.Stdin = a.stdin
	}
	if envIsSet("PITH_DEBUG") {
		options.Log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
		connections.Log, connections.Output = options.Log, a.stderr
	}
	if !needs.patient {
		if options.ListLimit, err = envSeconds("PITH_LIST_TIMEOUT"); err != nil {
			return nil, err
		}
		options.ListLimit = cmp.Or(options.ListLimit, listLimit)
	}
	// Each listing has its own limit, however many there are.
	options.Patience, options.Progress, options.SearchHint = time.Hour, a.progress(), "find it with: "+a.program()+" search WORDS"
	options.Dial = gateway.Direct(mcpclient.Resolve, connections)
	if needs.daemon && !envIsSet("PITH_NO_DAEMON") {
		address, err := daemon.AddressOf(config.Home())
		if err != nil {
			return nil, err
		}
		options.Dial = address.Dialer(options.Dial, canLogIn, func(err error) {
			a.warn(fmt.Errorf("this call runs without the daemon: %w", err))
		})
	}
	if needs.calls {
		if err := keepResults(&options); err != nil {
			return nil, err
		}
	}
	return gateway.New(options), nil
}

// progress returns what shows the servers that a command is waiting for.
func (a *app) progress() func(remaining []string) {
	var next time.Time
	return func(remaining []string) {
		switch terminal := isTerminal(a.stderr); {
		case terminal && remaining == nil:
			fmt.Fprint(a.stderr, "\r\x1b[K")
		case terminal:
			fmt.Fprintf(a.stderr, "\r\x1b[KListing tools, %s to go: %.40s", phrase.Count(len(remaining), "server"), phrase.Abridge(remaining, 3))
		case next.IsZero():
			next = time.Now().Add(silenceLimit)
		case remaining != nil && time.Now().After(next): // a log gets no animation
			fmt.Fprintln(a.stderr, "waiting for", phrase.Abridge(remaining, 5))
			next = time.Now().Add(10 * time.Second)
		}
	}
}

// awaitCatalogs waits for the servers' catalogs, and shows who is still missing.
func (a *app) awaitCatalogs(ctx context.Context, g *gateway.Gateway, servers []*gateway.Server, need gateway.Need) {
	g.Await(ctx, a.listingCaller(), servers, need, a.progress())
}

// scope returns the named server, or all for the empty name.
func scope(g *gateway.Gateway, name string) ([]*gateway.Server, error) {
	if name == "" {
		return g.Servers(), nil
	}
	server, err := g.Server(name)
	return []*gateway.Server{server}, err
}

// reportGaps warns of each server that could not be listed. It fails if that is all of them.
func (a *app) reportGaps(servers []*gateway.Server) error {
	failed := 0
	for _, server := range servers {
		if err := server.Fault(); err != nil {
			a.warn(cmp.Or(server.Absence(), err))
			failed++
		}
	}
	if len(servers) == 0 {
		fmt.Fprintln(a.stderr, "No servers are configured. Add one with pith add NAME -- COMMAND, or import your agents' with pith quickstart.")
	} else if failed == len(servers) {
		return errReported
	}
	return nil
}

// logSink is stderr for a process that serves a host. A host that never reads
// it, or a server that floods it, loses lines and blocks nothing.
type logSink struct{ outbox *wire.Outbox }

func newLogSink(stderr io.Writer) logSink { return logSink{wire.NewOutbox(stderr)} }

func (s logSink) Write(text []byte) (int, error) {
	if s.outbox.Backlog() < 1<<20 {
		s.outbox.SendLine(bytes.Clone(bytes.TrimSuffix(text, []byte("\n"))))
	}
	return len(text), nil
}

func (s logSink) flush() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	s.outbox.Wait(ctx, 0)
}

func parseLogLevel(name string) (slog.Level, error) {
	switch strings.ToLower(name) {
	case "debug":
		return slog.LevelDebug, nil
	case "info":
		return slog.LevelInfo, nil
	case "warning", "warn":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	case "critical":
		return slog.LevelError + 4, nil
	}
	return 0, fmt.Errorf("%q is no log level; use debug, info, warning, error or critical", name)
}
