package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/result/usage"
)

func (a *cli) reportCommand() *cobra.Command {
	var asJSON bool
	return withJSON(&asJSON, &cobra.Command{
		Use: "report", Aliases: []string{"usage", "stats"},
		Short: "Show the tokens saved on catalogs, skills and results",
		Long: `Show the tokens saved. Catalogs and skills are counted exactly, per turn. Results
are estimated and add up over time, net of searches and retrievals; a result
counts for at most 25,000 tokens, since a host would have cut the rest.`,
		Example: "  pith report\n  pith report --json",
		Args:    argCount(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.report(cmd.Context(), asJSON) },
	})
}

type savings struct {
	Catalog struct {
		Tools    int           `json:"tools"`
		Direct   int           `json:"direct"`
		WithPith int           `json:"withPith"`
		Saved    int           `json:"savedPerTurn"`
		Servers  []catalogCost `json:"servers"`
	} `json:"catalog"`
	Skills  skillCost `json:"skills"`
	Results struct {
		Estimated bool  `json:"estimated"`
		Saved     int64 `json:"saved"`
		usage.Totals
	} `json:"results"`
}

func (a *cli) report(ctx context.Context, asJSON bool) error {
	g, err := a.openShell(shell{calls: true})
	if err != nil {
		return err
	}
	defer g.Close()
	var s savings
	if s.Results.Totals, err = g.Results.Ledger.Totals(ctx); err != nil {
		return err
	}
	if s.Skills, err = a.skillCosts(nil); err != nil {
		return err
	}
	costs, all := catalogCosts(g.Servers())
	withPith := g.Frontend("").Tokens()
	s.Catalog.Tools, s.Catalog.Direct, s.Catalog.WithPith, s.Catalog.Saved, s.Catalog.Servers = all.Tools, all.Direct, withPith, all.Direct-withPith, costs
	s.Results.Estimated, s.Results.Saved = true, s.Results.All.Saved()
	if asJSON {
		return printJSON(a.stdout, s)
	}
	fmt.Fprintf(a.stdout, "Catalog: %s cost %d tokens per turn directly and %d through pith%s.\n", phrase.Count(all.Tools, "tool"), all.Direct, withPith, aside(change(all.Direct, withPith)))
	if uncached := len(g.Servers()) - len(costs); uncached > 0 {
		fmt.Fprintf(a.stdout, "  Not counted: %s never listed; pith manifest lists them.\n", phrase.Count(uncached, "server"))
	}
	fmt.Fprintln(a.stdout, s.Skills)
	counts, since := s.Results.All, ""
	if !s.Results.Since.IsZero() {
		since = " since " + s.Results.Since.Local().Format(time.DateOnly)
	}
	fmt.Fprintf(a.stdout, "Results (estimated): %d tokens saved over %s%s%s.\n", counts.Saved(), phrase.Count(int(counts.Calls), "call"), since, aside(change(counts.Original, counts.Spent())))
	fmt.Fprintf(a.stdout, "  %d came in and %d went out; retrievals cost %d and searches %d.\n", counts.Original, counts.Sent, counts.RetrievalTokens, counts.LookupTokens)
	if rows := s.rows(isTerminal(a.stdout)); rows != nil {
		fmt.Fprintln(a.stdout)
		printRows(a.stdout, []string{"SERVER", "CATALOG/TURN", "CALLS", "RESULTS SAVED", ""}, rows)
	}
	return nil
}

func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// rows lists the servers that matter most, so that the report fits one screen.
func (s savings) rows(bars bool) (rows [][]string) {
	const most, barWidth = 15, 24
	servers, direct := slices.Clone(s.Results.Servers), map[string]int{}
	for _, cost := range s.Catalog.Servers {
		direct[cost.Server] = cost.Direct
		if !slices.ContainsFunc(servers, func(counted usage.ServerCounts) bool { return counted.Server == cost.Server }) {
			servers = append(servers, usage.ServerCounts{Server: cost.Server})
		}
	}
	slices.SortStableFunc(servers, func(a, b usage.ServerCounts) int {
		return cmp.Or(cmp.Compare(b.Saved(), a.Saved()), cmp.Compare(direct[b.Server], direct[a.Server]))
	})
	for _, server := range servers[:min(len(servers), most)] {
		bar := ""
		if bars && server.Saved() > 0 {
			bar = strings.Repeat("█", int(max(1, barWidth*server.Saved()/servers[0].Saved())))
		}
		rows = append(rows, []string{server.Server, fmt.Sprint(direct[server.Server]), fmt.Sprint(server.Calls), fmt.Sprint(server.Saved()), bar})
	}
	if len(servers) > most {
		rows = append(rows, []string{fmt.Sprintf("and %d more (see --json)", len(servers)-most)})
	}
	return rows
}
