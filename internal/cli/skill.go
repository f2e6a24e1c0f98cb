package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/agent/plugin"
	"github.com/pith/pith/internal/base/hint"
)

func (a *cli) skillCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "skill",
		Short:             "Print the SKILL.md that teaches an agent to use pith",
		Example:           "  mkdir -p ~/.agents/skills/pith && pith skill > ~/.agents/skills/pith/SKILL.md",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError{hint.Errorf("pith skill takes no argument").Hintf("did you mean pith skills %s?", args[0])}
			}
			_, err := io.WriteString(a.stdout, plugin.Skill)
			return err
		},
	}
}
