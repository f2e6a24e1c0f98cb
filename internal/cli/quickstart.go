package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/takeover"
)

type quickstartOptions struct {
	agentOptions
	yes, noTakeover, noCheck bool
}

func (a *cli) quickstartCommand() *cobra.Command {
	var opts quickstartOptions
	cmd := &cobra.Command{
		Use:     "quickstart",
		Aliases: []string{"qs"},
		Short:   "Move every agent onto pith",
		Long: `Import your agents' MCP servers, check that each connects through pith, register
the gateway in every installed agent, and remove the direct entries. A server that
would not mean the same behind pith stays where it is. pith restore undoes it all.`,
		Example: `  pith quickstart --dry
  pith quickstart
  pith quickstart --yes --agent claude-code`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.quickstart(cmd.Context(), opts) },
	}
	opts.addFlags(cmd)
	opts.addProjectFlag(cmd)
	cmd.Flags().BoolVarP(&opts.yes, "yes", "y", false, "do not ask first")
	cmd.Flags().BoolVar(&opts.noTakeover, "no-takeover", false, "register the gateway, but leave the direct entries")
	cmd.Flags().BoolVar(&opts.noCheck, "no-check", false, "do not connect to the servers")
	return cmd
}

func (a *cli) quickstart(ctx context.Context, opts quickstartOptions) error {
	options, err := opts.registration()
	if err != nil {
		return err
	}
	options.Import, options.Takeover = true, !opts.noTakeover
	var checked *checkup
	ask := !opts.yes && isTerminal(a.stdin) && isTerminal(a.stderr)
	if !opts.dry && (ask || !opts.noCheck) {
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
