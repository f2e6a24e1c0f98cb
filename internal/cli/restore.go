package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/takeover"
)

func (a *cli) restoreCommand() *cobra.Command {
	var opts agentOptions
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Remove the gateway and put your agents' servers back",
		Long: `Remove the gateway's entry and the hook, and put back what the takeover removed, in
every file that pith edited. Your own edits since then are kept. It also works after
pith off.`,
		Example: "  pith restore --dry\n  pith restore\n  pith restore --agent codex",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.restore(cmd.Context(), opts) },
	}
	opts.addFlags(cmd)
	opts.addProjectFlag(cmd)
	return cmd
}

func (a *cli) restore(ctx context.Context, opts agentOptions) error {
	scope, err := opts.scope()
	if err != nil {
		return err
	}
	return a.changeAgents(ctx, opts, func() (*takeover.Change, error) { return takeover.Restore(scope) }, func(change *takeover.Change) {
		printOutcomes(a.stdout, change, false)
		switch {
		case slices.ContainsFunc(change.Files, func(file *takeover.Outcome) bool { return file.Names(takeover.Conflict) != nil }):
			fmt.Fprintln(a.stderr, "error: not every server was put back\nhint: each conflict above says what to do")
		case opts.dry:
			fmt.Fprintln(a.stdout, dryRunNotice)
		case len(change.Files) == 0:
			fmt.Fprintln(a.stdout, "There is nothing to restore.")
		case !change.Failed():
			fmt.Fprintln(a.stdout, "Restart your agents to load their own servers again.")
		}
	})
}

func (a *cli) offCommand() *cobra.Command {
	var opts agentOptions
	cmd := &cobra.Command{
		Use:     "off",
		Short:   "Remove the gateway and the hook from your agents",
		Long:    "Remove the gateway's entry and the hook from your agents. Servers that pith took over\nare not put back: pith restore does that.",
		Example: "  pith off\n  pith off --agent cursor --dry",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.off(cmd.Context(), opts) },
	}
	opts.addFlags(cmd)
	opts.addProjectFlag(cmd)
	return cmd
}

func (a *cli) off(ctx context.Context, opts agentOptions) error {
	scope, err := opts.scope()
	if err != nil {
		return err
	}
	return a.changeAgents(ctx, opts, func() (*takeover.Change, error) { return takeover.Off(scope) }, func(change *takeover.Change) {
		printOutcomes(a.stdout, change, false)
		switch {
		case opts.dry:
			fmt.Fprintln(a.stdout, dryRunNotice)
		case change.Empty() && !change.Failed():
			fmt.Fprintln(a.stdout, "No agent has the gateway.")
		}
		if slices.ContainsFunc(change.Files, func(file *takeover.Outcome) bool { return file.Servers != nil }) {
			fmt.Fprintln(a.stdout, "Servers that pith took over are not back: pith restore brings them back, and pith sync turns the gateway on again.")
		} else if change.EditsAgents() && !opts.dry {
			fmt.Fprintln(a.stdout, "pith sync turns it on again.")
		}
	})
}
