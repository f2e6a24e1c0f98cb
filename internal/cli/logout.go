package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/oauth"
)

func (a *cli) logoutCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "logout SERVER_OR_URL",
		Short: "Forget a server's login, and revoke it",
		Example: `  pith logout wiki
  pith logout --all`,
		Args: argCount(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) == 1) {
				return usageError{hint.Errorf("name one server, or give --all").Hintf("%s", cmd.UseLine())}
			}
			return a.logout(cmd.Context(), args)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "log out of every server")
	return cmd
}

// logout logs out of the server in targets, or of all when there is none.
func (a *cli) logout(ctx context.Context, targets []string) error {
	known, err := loadRemotes()
	if err != nil {
		return err
	}
	accounts, scope := known.accounts, "any server"
	if len(targets) > 0 {
		server, err := known.find(targets[0])
		if err != nil {
			return err
		}
		scope = oauth.Label(server)
		accounts = slices.DeleteFunc(accounts, func(account oauth.Account) bool {
			return !account.At(server.URL) && account.Server.URL != server.URL // the second is masked
		})
	}
	if !slices.ContainsFunc(accounts, func(account oauth.Account) bool { return account.LoggedIn }) {
		fmt.Fprintf(a.stdout, "Not logged in to %s.\n", scope)
	}
	for _, account := range accounts {
		for _, server := range known.config.Servers {
			// Revoking needs the client's secret, which only the config has.
			if server, _ = server.Expand(os.LookupEnv); account.At(server.URL) && (account.Server.Name == "" || account.Server.Name == server.Name) {
				account.Server = server
			}
		}
		unrevoked, err := oauth.Logout(ctx, http.DefaultTransport, account)
		if err != nil {
			return err
		}
		if account.LoggedIn {
			fmt.Fprintf(a.stdout, "Logged out of %s.\n", oauth.Label(account.Server))
		}
		if unrevoked != nil {
			a.warn(fmt.Errorf("the tokens for %s are forgotten here, but were not revoked: %w", oauth.Label(account.Server), unrevoked))
		}
	}
	return nil
}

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
