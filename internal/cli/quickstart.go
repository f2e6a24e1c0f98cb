package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/takeover"
	"github.com/pith/pith/internal/base/hint"
)

type quickstartOptions struct {
	agentOptions
	yes, noTakeover, noCheck bool
}

func (a *cli) quickstartCommand() *cobra.Command {
	var opts quickstartOptions
	cmd := &cobra.Command{
		Use: "quickstart", Aliases: []string{"qs"},
		Short: "Move every agent onto pith",
		Long: `Import your agents' MCP servers, check that each connects through pith, register
the gateway in every installed agent, and give each the mode that suits it:

  gateway  its servers move behind pith, except those that would not mean the same
  hook     its servers stay, and a hook shortens their results (Claude Code)
  direct   its servers stay, and pith saves nothing by itself (Codex)

An agent keeps the mode that it has, unless --mode names another. pith restore
undoes it all.`,
		Example: `  pith quickstart --dry
  pith quickstart
  pith quickstart --yes --agent claude-code --mode gateway`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.quickstart(cmd.Context(), opts) },
	}
	opts.addFlags(cmd)
	opts.addProjectFlag(cmd)
	opts.addModeFlag(cmd)
	cmd.Flags().BoolVarP(&opts.yes, "yes", "y", false, "do not ask first")
	cmd.Flags().BoolVar(&opts.noTakeover, "no-takeover", false, "register the gateway, but leave the direct entries")
	cmd.Flags().BoolVar(&opts.noCheck, "no-check", false, "do not connect to the servers")
	return cmd
}

func (a *cli) quickstart(ctx context.Context, opts quickstartOptions) error {
	options, err := opts.registration(!opts.noTakeover)
	if err != nil {
		return err
	}
	options.Import = true
	var checked *checkup
	ask := !opts.yes && isTerminal(a.stdin) && isTerminal(a.stderr)
	if !opts.dry && (ask || !opts.noCheck) {
		if !opts.noCheck { // the servers are about to speak for themselves
			options.Check = func(takeover.Server) string { return "" }
		}
		proposed, err := takeover.Sync(options)
		if err != nil {
			return err
		}
		if ask && !proposed.Empty() {
			if err := a.confirm(ctx, proposed); err != nil {
				return err
			}
		}
		if !opts.noCheck {
			if checked = a.checkServers(ctx, proposed, options.Machine.Dir); ctx.Err() != nil {
				return errors.New("interrupted; nothing was changed")
			}
			options.Check = checked.objection
		}
	}
	// Checking takes a while, and running agents write their files: plan anew.
	build := func() (*takeover.Change, error) {
		change, err := takeover.Sync(options)
		if err == nil && checked != nil {
			checked.count(change)
		}
		return change, err
	}
	return a.changeAgents(ctx, opts.agentOptions, build, func(change *takeover.Change) {
		if !opts.dry {
			a.printImported(change)
		}
		printOutcomes(a.stdout, change, true)
		if opts.noCheck && !opts.dry {
			fmt.Fprintln(a.stdout, "No server was started, so no tokens were counted: pith doctor checks them, and pith bench counts.")
		}
		printTokens(a.stdout, change)
		printScripts(a.stdout, options.Machine, change)
		fmt.Fprintln(a.stdout, syncConclusion(change, opts.dry))
	})
}

func (a *cli) confirm(ctx context.Context, proposed *takeover.Change) error {
	printEdits(a.stderr, proposed)
	printOutcomes(a.stderr, proposed, true)
	fmt.Fprint(a.stderr, "\npith restore undoes this. Go ahead? [y/N] ")
	answer, _ := bufio.NewReader(a.input(ctx)).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	} else if ctx.Err() != nil {
		fmt.Fprintln(a.stderr)
	}
	fmt.Fprintln(a.stderr, "Nothing was changed.")
	return errReported
}

type syncOptions struct {
	agentOptions
	takeover bool
}

func (a *cli) syncCommand() *cobra.Command {
	var opts syncOptions
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Register the gateway in every installed agent",
		Long: `Register the gateway in every installed agent, so that a server added to pith is
in all of them. Running it again changes nothing. pith restore undoes it.`,
		Example: `  pith sync --dry
  pith sync --takeover
  pith sync --agent cursor`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.sync(cmd.Context(), opts) },
	}
	opts.addFlags(cmd)
	opts.addProjectFlag(cmd)
	opts.addModeFlag(cmd)
	cmd.Flags().BoolVar(&opts.takeover, "takeover", false, "also give each agent its mode, which may move the servers that pith manages")
	ignoreFlags(cmd, "self") // mcptoon's flag for what is the default here
	return cmd
}

// registration returns the options that register the gateway in the chosen agents.
func (o agentOptions) registration(takesOver bool) (opts takeover.Options, err error) {
	if opts.Takeover = takesOver; o.mode != "" {
		if opts.Mode, err = takeover.ParseMode(o.mode); err != nil {
			return opts, usageError{err}
		} else if !takesOver {
			return opts, usageError{hint.Errorf("--mode is part of a takeover").Hintf("use pith quickstart --mode %[1]s, or pith sync --takeover --mode %[1]s", opts.Mode)}
		}
	}
	if opts.Scope, err = o.scope(); err != nil {
		return opts, err
	}
	if i := slices.IndexFunc(opts.Agents, func(agent hosts.Agent) bool { return !opts.Machine.Installed(agent) }); i >= 0 && o.agents != nil && !o.project {
		return opts, hint.Errorf("%s is not installed for this user", opts.Agents[i].Name).Hintf("start it once, so that it makes its folder, and run this again")
	}
	opts.Program, err = hosts.Program()
	return opts, err
}

func (a *cli) sync(ctx context.Context, opts syncOptions) error {
	options, err := opts.registration(opts.takeover)
	if err != nil {
		return err
	}
	return a.changeAgents(ctx, opts.agentOptions, func() (*takeover.Change, error) { return takeover.Sync(options) }, func(change *takeover.Change) {
		printOutcomes(a.stdout, change, opts.takeover)
		fmt.Fprintln(a.stdout, syncConclusion(change, opts.dry))
	})
}

func syncConclusion(change *takeover.Change, dry bool) string {
	switch {
	case len(change.Files) == 0:
		return "No agent was found. Any MCP client can run the gateway with: pith serve"
	case dry:
		return dryRunNotice
	case !change.EditsAgents() && change.Failed():
		return "No agent's file was changed."
	case !change.EditsAgents():
		return "Nothing to change: every agent is up to date."
	}
	return "Restart your agents to load the gateway. To undo this, run: pith restore"
}
