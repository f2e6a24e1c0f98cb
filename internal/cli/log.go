package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/calllog"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/wire"
)

type logOptions struct {
	writes, errors, follow, json bool
	server, agent                string
	since                        time.Time
}

func (a *cli) logCommand() *cobra.Command {
	var opts logOptions
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show the calls that went through pith",
		Long: `Show every call of a server's tool, oldest first, with those that pith refused and
the tools that changed. Secrets are masked, and results are not kept.`,
		Example: `  pith log --writes --since 2h
  pith log --errors --server github
  pith log --follow --json`,
		Args: argCount(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.showLog(cmd.Context(), opts) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.writes, "writes", false, "only calls that are not known to be read-only")
	flags.BoolVar(&opts.errors, "errors", false, "only calls that failed, were refused or have no known outcome")
	flags.StringVar(&opts.server, "server", "", "only calls to the server `NAME`")
	flags.StringVar(&opts.agent, "agent", "", "only calls by the agent `NAME`, such as cursor or shell")
	flags.Func("since", "only calls since a `TIME`: 30m, 2h, 7d, a date, or a date and time", func(text string) (err error) {
		opts.since, err = parseSince(text, time.Now())
		return err
	})
	flags.BoolVarP(&opts.follow, "follow", "f", false, "keep showing calls as they are made")
	flags.BoolVar(&opts.json, "json", false, "print JSON: an array, or with --follow a line for each call")
	_ = cmd.RegisterFlagCompletionFunc("server", completePositions(serverNames)) // the flag exists
	return cmd
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	} else if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	return now, errors.New("write an age such as 30m, 2h or 7d, or a time such as 2026-03-01 or '2026-03-01 14:30'")
}

func (o logOptions) leavesOut(e calllog.Entry) bool {
	return o.writes && (e.Access == calllog.Read || e.Outcome == calllog.Changed) ||
		o.errors && !slices.Contains([]calllog.Outcome{calllog.Failed, calllog.Refused, calllog.Unknown}, e.Outcome) ||
		o.server != "" && !strings.EqualFold(o.server, e.Server) || o.agent != "" && !strings.EqualFold(o.agent, e.Agent) || e.Time.Before(o.since)
}

func (a *cli) showLog(ctx context.Context, opts logOptions) error {
	if agent, err := hosts.Find(opts.agent); err == nil {
		opts.agent = agent.ID
	}
	if cfg, err := config.Load(config.Options{}); err == nil && cfg.Settings.Log == "off" {
		a.warn(hint.Errorf("the log is off, so it holds no new calls").Hintf("pith config set log arguments"))
	}
	reader := calllog.Reader{Home: config.Home()}
	if opts.follow {
		return a.followLog(ctx, &reader, opts)
	}
	entries, err := reader.Next()
	switch entries = slices.DeleteFunc(entries, opts.leavesOut); {
	case err != nil:
		return err
	case opts.json:
		return printJSON(a.stdout, entries)
	case len(entries) == 0:
		fmt.Fprintln(a.stderr, "The log holds no such call.")
	}
	out := bufio.NewWriter(a.stdout)
	for _, entry := range entries {
		fmt.Fprintln(out, logLine(entry))
	}
	return out.Flush()
}

// followLog holds a write back for a moment, so that one which ends soon is shown once.
func (a *cli) followLog(ctx context.Context, reader *calllog.Reader, opts logOptions) error {
	const interval, hold = 100 * time.Millisecond, 2 * time.Second
	var running []calllog.Entry
	for more := true; more; more = wire.Sleep(ctx, interval) {
		entries, err := reader.Next()
		if err != nil {
			return err
		}
		running = slices.DeleteFunc(running, func(begun calllog.Entry) bool {
			return slices.ContainsFunc(entries, func(e calllog.Entry) bool { return e.ID == begun.ID })
		})
		entries, running = append(running, entries...), nil
		for _, entry := range entries {
			switch {
			case entry.ID != "" && entry.Milliseconds == 0 && time.Since(entry.Time).Abs() < hold:
				running = append(running, entry)
			case opts.leavesOut(entry):
			case opts.json:
				_, err = fmt.Fprintf(a.stdout, "%s\n", []byte(rawjson.Marshal(entry)))
			default:
				_, err = fmt.Fprintln(a.stdout, logLine(entry))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// logLine is an entry on one line, but for the difference in a changed tool.
func logLine(e calllog.Entry) string {
	outcome := string(e.Outcome)
	switch {
	case e.Outcome == calllog.Unknown:
		outcome = "outcome unknown"
	case e.Rule != "":
		outcome += " (" + e.Rule + ")"
	}
	var when string
	if !e.Time.IsZero() {
		when = e.Time.Local().Format(time.DateTime)
	}
	words := []string{when, e.Agent, strings.TrimPrefix(e.Server+"/"+e.Tool, "/"), e.Access, outcome, string(e.Arguments)}
	add := func(known bool, format string, args ...any) {
		if known {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(e.Milliseconds > 0, "%v", time.Duration(e.Milliseconds*1e6).Round(100*time.Microsecond))
	add(e.TokensBefore > 0, "%d→%d tokens", e.TokensBefore, e.TokensAfter)
	add(e.Handle != "", "handle=%s", e.Handle)
	add(e.Script != "", "script=%s", e.Script)
	add(e.Afterwards, "(seen afterwards)")
	add(e.Project != "", "in %s", e.Project)
	add(e.Detail != "" && e.Rule == "" && e.Outcome != calllog.Changed, "(%s)", e.Detail)
	line := strings.ReplaceAll(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), "  "), "\n", " ")
	if e.Outcome == calllog.Changed {
		line += strings.ReplaceAll("\n"+e.Detail, "\n", "\n    ")
	}
	return phrase.Printable(line)
}

// changeFindings is doctor's report on the tools that have changed of late.
func changeFindings() (findings []finding) {
	const days, most = 7, 10
	entries, _ := (&calllog.Reader{Home: config.Home(), Only: calllog.Changed}).Next() // without a log there is nothing to tell
	entries = slices.DeleteFunc(entries, logOptions{since: time.Now().AddDate(0, 0, -days)}.leavesOut)
	for _, e := range entries[max(0, len(entries)-most):] {
		findings = append(findings, finding{
			Subject: e.Server, Status: statusWarning, Detail: fmt.Sprintf("%s changed on %s:\n%s", e.Tool, e.Time.Local().Format(time.DateOnly), e.Detail),
			Hint: "if you did not expect that, put it in excludeTools",
		})
	}
	if len(entries) > most {
		findings = append(findings, finding{"tools", statusWarning, fmt.Sprintf("%d more changed in the last %d days", len(entries)-most, days), "pith log shows them all"})
	}
	return findings
}
