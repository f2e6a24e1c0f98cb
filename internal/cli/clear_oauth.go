package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/oauth"
)

func (a *cli) clearOAuthCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "clear-oauth [SERVER_OR_URL]",
		Short: "Forget saved logins, as in mcp-compressor",
		Example: `  pith clear-oauth
  pith clear-oauth https://wiki.example.com/mcp
  pith clear-oauth --all`,
		Args: argCount(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all && len(args) > 0 {
				return usageError{hint.Errorf("--all is for every server").Hintf("leave out either --all or the server")}
			}
			if err := a.logout(cmd.Context(), args); err != nil || !all {
				return err
			}
			if err := oauth.DeleteKey(cmd.Context(), config.Home()); err != nil {
				a.warn(fmt.Errorf("the keyring may still hold pith's key, which now opens nothing: %w", err))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also remove the encryption key from the OS keyring")
	return cmd
}
