package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pith/pith/internal/argv"
	"github.com/pith/pith/internal/catalog"
	"github.com/pith/pith/internal/excerpt"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/rawjson"
	"github.com/pith/pith/internal/shim"
	"github.com/pith/pith/internal/shrink"
	"github.com/pith/pith/internal/wire"
)

type callOptions struct {
	server, tool, input string
	toolWords           []string

	json, raw, stdin, noDaemon, help bool
	jq, outputDir                    string
	full, toon, lossless             bool
	head, maxChars                   uint
}

// yielding marks a flag that is the tool's if it has a parameter of that name.
const yielding = "yielding"

func (o *callOptions) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("call", pflag.ContinueOnError)
	flags.BoolVar(&o.json, "json", false, "print the whole MCP result, unshortened")
	flags.BoolVar(&o.raw, "raw", false, "do not shorten the result")
	flags.StringVar(&o.jq, "jq", "", "apply a jq `FILTER` to a JSON result")
	flags.BoolVar(&o.stdin, "stdin", false, "read the arguments as JSON from stdin")
	flags.Bool("auto", false, "find the tool's server (done whenever only a tool is named)")
	flags.BoolVar(&o.noDaemon, "no-daemon", false, "start the server for this call alone")
	flags.BoolVarP(&o.help, "help", "h", false, "show this help, or a tool's flags")

	rest := pflag.NewFlagSet("", pflag.ContinueOnError)
	rest.StringVar(&o.outputDir, "output-dir", "", "save images and other binary blocks in `DIR`")
	rest.BoolVar(&o.toon, "toon", false, "print JSON as TOON")
	rest.UintVar(&o.head, "head", 0, "keep the first `N` items of a JSON list")
	rest.UintVar(&o.maxChars, "max-chars", 0, "shorten to about `N` characters")
	rest.BoolVar(&o.full, "full", false, "") // this and the next are mcptoon's
	for _, name := range []string{"compact", "slim", "mcptoon"} {
		rest.BoolVar(&o.lossless, name, false, "")
	}
	rest.Bool("destructive", false, "")
	rest.Bool("fallback-json", false, "")
	rest.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations, flag.Hidden = map[string][]string{yielding: nil}, flag.Usage == ""
	})
	flags.AddFlagSet(rest)
	return flags
}

func (a *app) callCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call (SERVER TOOL | SERVER_TOOL | TOOL) [JSON | --FLAG VALUE...]",
		Short: "Call a tool",
		Long: `Call a tool with a JSON object, or with a flag for each parameter. The server stays
up between calls. Where a tool has a flag that pith has too, put it after --.
Images and other binary blocks are saved to files, and their paths printed.`,
		Example: `  pith call files list_directory '{"path": "."}'
  pith call files list_directory --path .
  pith call files_read_text_file --help
  pith call github list_issues --owner golang --repo go --jq '.[].title'
  pith call memory create_entities --stdin < entities.json`,
		DisableFlagParsing: true, ValidArgsFunction: completePositions(serverNames, toolNames),
		RunE: func(cmd *cobra.Command, words []string) error { return a.call(cmd.Context(), words) },
	}
	cmd.Flags().AddFlagSet(new(callOptions).flags())
	return cmd
}

// parseCall sorts the words into pith's flags, the tool's name and its input.
// tool is nil until the name has been resolved.
func parseCall(words []string, tool *catalog.Tool) (*callOptions, error) {
	o := new(callOptions)
	flags := o.flags()
	var names []string
	for at := 0; at < len(words); at++ {
		word := words[at]
		if word == "--" {
			o.toolWords = append(o.toolWords, words[at+1:]...)
			break
		}
		flag, value, hasValue := lookUpFlag(flags, word)
		if flag != nil && flag.Annotations != nil && (tool == nil && len(names) > 0 ||
			tool != nil && slices.ContainsFunc(tool.Schema().Names(), func(name string) bool { return argv.Kebab(name) == flag.Name })) {
			flag = nil
		}
		if word == "-h" && o.toolWords != nil && words[at-1] == o.toolWords[len(o.toolWords)-1] && strings.HasPrefix(words[at-1], "--") {
			flag = nil // it may be the value of the tool's flag
		}
		switch {
		case flag == nil && (o.toolWords != nil || strings.HasPrefix(word, "--")):
			o.toolWords = append(o.toolWords, word)
			continue
		case flag == nil:
			names = append(names, word)
			continue
		case flag.NoOptDefVal != "" && !hasValue:
			value = flag.NoOptDefVal
		case !hasValue:
			if at++; at == len(words) {
				return nil, usagef("%s needs a value\nhint: see pith call --help", word)
			}
			value = words[at]
		}
		if err := flag.Value.Set(value); err != nil {
			return nil, usagef("--%s cannot be %q\nhint: if it is meant for the tool, put it after --", flag.Name, value)
		}
	}
	if last := len(names) - 1; last > 0 && (last == 2 || names[last] == "-" || strings.ContainsAny(names[last], `{["`)) {
		names, o.input = names[:last], names[last]
	}
	switch len(names) {
	case 0:
		if !o.help {
			return nil, usagef("which tool?\nhint: pith call SERVER TOOL '{\"name\": \"value\"}'; pith search finds tools")
		}
	case 1:
		o.tool = names[0]
	case 2:
		o.server, o.tool = names[0], names[1]
	default:
		return nil, usagef("unexpected argument %q\nhint: quote the JSON as one word, or use flags", names[2])
	}
	return o, nil
}

func (o *callOptions) view() gateway.View {
	view := gateway.View{JQ: o.jq}
	if o.head > 0 {
		view.JQ = strings.TrimPrefix(fmt.Sprintf(`%s | if type == "array" then .[:%d] end`, o.jq, o.head), " | ")
	}
	if o.maxChars > 0 {
		view.Budget = max(int(min(o.maxChars, 1<<30))/4, 50)
	}
	switch {
	case o.toon:
		view.Mode, view.Toon = shrink.Off, gateway.ToonAlways
	case o.raw || o.json || o.full:
		view.Mode = shrink.Off
	case o.lossless:
		view.Mode = shrink.Lossless
	}
	return view
}

func (a *app) call(ctx context.Context, words []string) error {
	opts, err := parseCall(words, nil)
	if err != nil {
		return err
	} else if opts.help && opts.tool == "" {
		return a.run([]string{"help", "call"})
	}
	if opts.jq != "" {
		if err := excerpt.CheckJQ(opts.jq); err != nil {
			return usageError{err}
		}
	}
	g, err := a.openShell(shell{calls: true, daemon: !opts.noDaemon})
	if err != nil {
		return err
	}
	defer g.Close()
	defer time.AfterFunc(2*silenceLimit, func() {
		for _, server := range g.Servers() {
			if server.Starting() {
				fmt.Fprintln(a.stderr, "waiting for", server.Name, "to start")
			}
		}
	}).Stop()
	caller := a.caller(ctx)
	target, err := resolveTyped(ctx, g, gateway.Lookup{Server: opts.server, Tool: opts.tool, Caller: caller, ToCall: true})
	if err != nil {
		return err
	}
	if opts, err = parseCall(words, target.Tool); err != nil {
		return err
	}
	input, err := a.toolInput(ctx, opts, target.Tool)
	if err != nil {
		return usageError{err}
	}
	if opts.help || input.Help {
		fmt.Fprint(a.stdout, argv.CallHelp(fmt.Sprintf("%s call %s %s", a.name, target.Server.Name, target.Tool.Name), target.Tool.Description(), target.Tool.InputSchema()))
		return nil
	}
	view := opts.view()
	view.Quiet = input.Quiet
	response, err := g.Call(ctx, gateway.Request{
		Server: target.Server.Name, Tool: target.Tool.Name, Arguments: gateway.Arguments{Value: input.Arguments.JSON()}, Caller: caller, View: view,
	})
	if err != nil {
		return err
	}
	return a.printResponse(response, opts)
}

// resolveTyped also takes a server's tool in the spelling of a subcommand.
func resolveTyped(ctx context.Context, g *gateway.Gateway, lookup gateway.Lookup) (gateway.Target, error) {
	target, err := g.Resolve(ctx, lookup)
	if !errors.Is(err, gateway.ErrUnknownTool) {
		return target, err
	}
	server, noServer := g.Server(cmp.Or(lookup.Server, lookup.Tool))
	switch {
	case noServer != nil:
		return target, err
	case lookup.Server == "":
		return target, usagef("%[1]s is a server; which of its tools?\nhint: pith manifest %[1]s lists them", server.Name)
	case server.Catalog() == nil:
		return target, err
	}
	var names []string // denied ones too, so that the name of one leads to no other
	for _, tool := range server.Catalog().Tools {
		names = append(names, tool.Name)
	}
	if at, found := argv.Find(lookup.Tool, names); found {
		lookup.Tool = names[at]
		return g.Resolve(ctx, lookup)
	}
	return target, err
}

func (a *app) toolInput(ctx context.Context, opts *callOptions, tool *catalog.Tool) (call argv.Call, err error) {
	if opts.help {
		return call, nil
	}
	text := []byte(opts.input)
	if opts.stdin && opts.input != "" && opts.input != "-" {
		return call, fmt.Errorf("the arguments are given both as JSON and by --stdin\nhint: keep one")
	} else if opts.stdin || opts.input == "-" {
		if text, err = argv.ReadInput(a.input(ctx)); err != nil {
			return call, err
		}
	} else if opts.input == "" && opts.toolWords != nil {
		return argv.Parse(tool.InputSchema(), opts.toolWords, a.input(ctx))
	}
	if call.Quiet = slices.Equal(opts.toolWords, []string{"--quiet"}); opts.toolWords != nil && !call.Quiet {
		return call, fmt.Errorf("%s is no flag of pith call, and a tool's flags do not combine with JSON\nhint: give all arguments in one way", opts.toolWords[0])
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return call, nil
	}
	if _, err := rawjson.ParseObject(text); err != nil {
		return call, fmt.Errorf("the arguments are not a JSON object: %w\nhint: write them as '{\"name\": \"value\"}', or as flags: --name value", err)
	}
	call.Arguments = rawjson.AsObject(wire.OneLine(text))
	return call, nil
}

func (a *app) printResponse(response *wire.Message, opts *callOptions) error {
	if opts.json && response.Error == nil {
		if _, err := fmt.Fprintf(a.stdout, "%s\n", []byte(response.Body.JSON())); err != nil || !response.Body.IsTrue("isError") {
			return err
		}
		return errReported
	}
	output, err := shim.Print(response, opts.outputDir)
	if err == nil {
		_, err = io.WriteString(a.stdout, output)
	}
	return err
}
