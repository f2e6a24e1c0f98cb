package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/agent/takeover"
	"github.com/pith/pith/internal/base/hint"
)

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
	cmd.Flags().BoolVar(&opts.takeover, "takeover", false, "also remove the direct entries of servers that pith manages")
	ignoreFlags(cmd, "self") // mcptoon's flag for what is the default here
	return cmd
}

// registration returns the options that register the gateway in the chosen agents.
func (o agentOptions) registration() (opts takeover.Options, err error) {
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
	options, err := opts.registration()
	if err != nil {
		return err
	}
	options.Takeover = opts.takeover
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
