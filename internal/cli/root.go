package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
)

func (a *app) run(ctx context.Context, args []string) error {
	root := &cobra.Command{Use: "pith", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(slices.Concat(a.configCommands(), a.loginCommands(), a.agentCommands(), a.skillCommands())...)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usagef("%w\nhint: see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root.ExecuteContext(ctx)
}

// argCount accepts between least and most arguments; a negative most is no bound.
func argCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("an argument is missing\nhint: %s", cmd.UseLine())
		case most >= 0 && len(args) > most:
			return usagef("unexpected argument %q\nhint: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}
