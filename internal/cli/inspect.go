package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/gateway"
)

func (a *cli) inspectCommand() *cobra.Command {
	var opts output
	cmd := &cobra.Command{
		Use:     "inspect (SERVER TOOL | SERVER_TOOL)",
		Short:   "Show a tool's signature",
		Long:    "Show a tool's signature, or with --json its definition and schema as the server sent them.",
		Example: "  pith inspect files read_text_file\n  pith inspect files_read_text_file --json",
		Args:    argCount(1, 2), ValidArgsFunction: completePositions(serverNames, toolNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			lookup := gateway.Lookup{Tool: args[len(args)-1], Caller: a.listingCaller()}
			if len(args) == 2 {
				lookup.Server = args[0]
			}
			return a.inspect(cmd.Context(), lookup, opts)
		},
	}
	opts.bind(cmd)
	return cmd
}

func (a *cli) inspect(ctx context.Context, lookup gateway.Lookup, opts output) error {
	g, err := a.openShell(shell{})
	if err != nil {
		return err
	}
	defer g.Close()
	target, err := resolveTyped(ctx, g, lookup)
	switch {
	case err != nil:
		return err
	case opts.structured():
		return printData(a.stdout, opts, target.Tool.Raw)
	case opts.slim || opts.compact:
		a.printLines(opts, opts.line(target.Tool.Name, target.Tool))
	default:
		a.printLines(opts, frontend.Signature(g.Index().Entry(target)))
	}
	return nil
}
