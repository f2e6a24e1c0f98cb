package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/app/demo"
	"github.com/pith/pith/internal/config"
)

func (a *cli) demoCommand() *cobra.Command {
	var quick, asJSON bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See one task played through pith, on built-in sample servers",
		Long: `Play one task of an agent through pith, and count its tokens. The sample servers
run inside this program: it needs no network, and reads and writes no file.`,
		Example: "  pith demo\n  pith demo --json",
		Args:    argCount(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context(), quick, asJSON) },
	}
	cmd.Flags().BoolVar(&quick, "quick", false, "print only the tokens")
	ignoreFlags(cmd, "keep") // mcptoon's; this demo leaves nothing to keep
	return withJSON(&asJSON, cmd)
}

func (a *cli) demo(ctx context.Context, quick, asJSON bool) error {
	report, err := demo.Run(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.stdout, report)
	}
	fmt.Fprintf(a.stdout, "%d sample servers offer %d tools. Through pith, an agent sees %d.\n", report.Servers, report.Tools, report.Listed)
	if !quick {
		fmt.Fprintf(a.stdout, "It is asked: %s\n", report.Task)
		fmt.Fprintf(a.stdout, "\nIts tool list holds an index, with lines like this:\n  %s\n", report.Index)
		printStep(a.stdout, fmt.Sprintf("1. It calls straight from the index. The server sends %d KB of JSON, which pith fits to the budget.", report.OriginalBytes/1000), report.Call)
		printStep(a.stdout, "2. Nothing is lost: it gets a field that was left out from the original.", report.Retrieve)
		printStep(a.stdout, "3. Where it wants more than the index says, it searches.", report.Search)
		printStep(a.stdout, "4. It passes the jobs on by reference, without reading or retyping them.", report.Reference)
		fmt.Fprintln(a.stdout, "\n5. You see what it did.\n$ pith log")
		for _, entry := range report.Log {
			fmt.Fprintln(a.stdout, "  "+logLine(entry))
		}
	}
	fmt.Fprintf(a.stdout, "\n%-32s%8s%11s\n", "Tokens ("+report.Tokenizer+")", "direct", "with pith")
	for _, row := range []struct {
		name string
		demo.Cost
	}{
		{"tool list, on every turn", report.Catalog},
		{"result", report.Call.Tokens},
		{"retrieval", report.Retrieve.Tokens},
		{"search", report.Search.Tokens},
		{"writing the bug's body", report.Retyping},
		{"its answer", report.Reference.Tokens},
	} {
		fmt.Fprintf(a.stdout, "  %-30s%8d%11d\n", row.name, row.Direct, row.Pith)
	}
	fmt.Fprintf(a.stdout, "  %-30s%8d%11d  %s\n", "total", report.Total.Direct, report.Total.Pith, change(report.Total.Direct, report.Total.Pith))
	fmt.Fprintf(a.stdout, "\nThis is sample data, and a result's budget is %d tokens here (default %d).\n", report.Budget, config.Defaults().Budget)
	fmt.Fprintln(a.stdout, "To preview pith with your own servers: pith quickstart --dry")
	return nil
}

func printStep(w io.Writer, heading string, step demo.Step) {
	fmt.Fprintf(w, "\n%s\n> %s %s\n", heading, step.Tool, []byte(step.Arguments))
	for line := range strings.Lines(step.Answer) {
		fmt.Fprintln(w, "  "+strings.TrimSuffix(line, "\n"))
	}
}
