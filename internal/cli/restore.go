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
		Long: `Remove the gateway's entry and put back what the takeover removed, in every file
that pith edited. Your own edits since then are kept. It also works after pith off.`,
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
