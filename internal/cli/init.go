package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/takeover"
	"github.com/pith/pith/internal/config"
)

func (a *cli) initCommand() *cobra.Command {
	var opts discoverOptions
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Create pith's config",
		Long:    "Create pith's config, if there is none. With --auto, import your agents' servers\ninto it, as discover --write does.",
		Example: "  pith init\n  pith init --auto",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.write {
				return a.discover(cmd.Context(), opts)
			}
			return a.initConfig(cmd.Context(), opts.agentOptions)
		},
	}
	opts.addFlags(cmd)
	cmd.Flags().BoolVar(&opts.write, "auto", false, "import the servers of your agents")
	return cmd
}

func (a *cli) initConfig(ctx context.Context, opts agentOptions) error {
	scope, err := opts.scope()
	if err != nil {
		return err
	}
	path := config.Path(scope.Home)
	_, missing := os.Stat(path)
	return a.changeAgents(ctx, opts, func() (*takeover.Change, error) { return takeover.Init(scope) }, func(*takeover.Change) {
		switch {
		case missing == nil:
			fmt.Fprintln(a.stdout, path, "already exists.")
		case opts.dry:
			fmt.Fprintln(a.stdout, dryRunNotice)
		default:
			fmt.Fprintf(a.stdout, "Created %s\nhint: add a server with pith add NAME -- COMMAND, or import your agents' with pith init --auto\n", path)
		}
	})
}
