package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
)

type addOptions struct {
	server                   config.Server
	command                  []string
	env, headers             []string
	transport                string
	stdio, force, inheritEnv bool
}

func (a *cli) addCommand() *cobra.Command {
	var opts addOptions
	cmd := &cobra.Command{
		Use:   "add NAME [flags] (URL | -- COMMAND [ARG...])",
		Short: "Add a server to the config",
		Long: `Add a server to the config. Everything from COMMAND on belongs to the server.
Write a secret as '${NAME}', in single quotes, to keep it out of the file.`,
		Example: `  pith add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  pith add wiki https://wiki.example.com/mcp -H 'Authorization: Bearer ${WIKI_TOKEN}'
  pith add db -e DATABASE_URL --exclude-tools 'drop_*' -- db-mcp --read-only`,
		DisableFlagParsing: true, // the command's own flags must reach it
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := opts.parse(cmd, args); err != nil {
				return cmd.FlagErrorFunc()(cmd, err)
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			return a.add(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&opts.env, "env", "e", nil, "give the program a variable, as `NAME=VALUE`, or NAME alone to pass yours on (repeatable)")
	flags.StringArrayVarP(&opts.headers, "header", "H", nil, "send a `HEADER`, as 'Name: value' (repeatable)")
	flags.StringVar(&opts.server.Cwd, "cwd", "", "start the program in `DIR` (default: wherever pith runs)")
	flags.StringVar(&opts.server.Description, "description", "", "a `TEXT` that says what the server is for")
	flags.StringSliceVar(&opts.server.IncludeTools, "include-tools", nil, "offer only these `TOOLS`; * matches any characters")
	flags.StringSliceVar(&opts.server.ExcludeTools, "exclude-tools", nil, "never offer these `TOOLS`; *, ? and [a-z] match as in a shell")
	flags.StringSliceVar(&opts.server.ListTools, "list-tools", nil, "list these `TOOLS` under their own names, so that an agent can approve each")
	flags.StringSliceVar(&opts.server.ReadOnlyTools, "read-only-tools", nil, "count these `TOOLS` as read-only, whatever the server says")
	flags.StringSliceVar(&opts.server.WriteTools, "write-tools", nil, "count these `TOOLS` as writes, whatever else says so")
	flags.BoolVar(&opts.server.ReadOnly, "read-only", false, readOnlyUsage)
	flags.StringVar(&opts.server.EnvFile, "env-file", "", "read variables from the dotenv `FILE`")
	flags.BoolVar(&opts.inheritEnv, "inherit-env", true, "give the program all your variables; with =false, only its own and the basic ones")
	flags.Float64VarP(&opts.server.Timeout, "timeout", "t", 0, "wait this many `SECONDS` for the server")
	flags.StringVar(&opts.transport, "transport", "", "the `TYPE`: stdio, http or sse (default: inferred)")
	flags.BoolVar(&opts.stdio, "stdio", false, "the same as -- before COMMAND")
	flags.StringVar(&opts.server.URL, "http", "", "the same as giving the `URL`")
	flags.BoolVar(&opts.force, "force", false, "replace a server of the same name")
	flags.SetInterspersed(false)
	return cmd
}

// parse reads flags on either side of the name and of a URL, and stops at a command.
func (o *addOptions) parse(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return err
		}
		dashes := flags.ArgsLenAtDash() >= 0
		switch args = flags.Args(); {
		case len(args) == 0:
		case o.server.Name == "" && !dashes:
			o.server.Name, args = args[0], args[1:]
		case o.server.URL == "" && !dashes && !o.stdio && strings.Contains(args[0], "://") && !strings.Contains(args[0], " "):
			o.server.URL, args = args[0], args[1:]
		default:
			o.command, args = args, nil
		}
	}
	return nil
}

// definition turns the command line into a server. No error repeats an
// argument, which may be a secret.
func (o addOptions) definition() (s config.Server, err error) {
	s = o.server
	switch {
	case s.Name == "" || strings.Contains(s.Name, "://") || s.URL == "" && len(o.command) == 0:
		return s, usageError{hint.Errorf("a name, and a command or a URL, are needed").Hintf("pith add NAME -- COMMAND, or pith add NAME URL")}
	case s.URL != "" && len(o.command) > 0:
		return s, usageError{hint.Errorf("there is an argument too many after the URL").Hintf("quote a header as one argument: -H 'Name: value'")}
	}
	if s.Type, err = config.ParseTransport(o.transport); err != nil {
		return s, usageError{err}
	}
	if len(o.command) == 1 && (s.Type == config.HTTP || s.Type == config.SSE || config.IsURL(o.command[0])) {
		s.URL, o.command = o.command[0], nil
	}
	switch {
	case s.URL != "" && (len(o.env) > 0 || s.Cwd != ""):
		return s, usageError{hint.Errorf("--env and --cwd are for a program, and this is a remote server").Hintf("send credentials with -H 'Name: value'")}
	case s.URL == "" && len(o.headers) > 0:
		return s, usageError{hint.Errorf("--header is for a remote server, and this is a program").Hintf("give it credentials with -e NAME=VALUE")}
	}
	if s.EnvFile != "" {
		s.EnvFile = anchored(s.EnvFile)
	}
	if !o.inheritEnv {
		s.InheritEnv = &o.inheritEnv
	}
	s.Env, s.Headers = map[string]string{}, map[string]string{}
	for _, variable := range o.env {
		name, value, hasValue := strings.Cut(variable, "=")
		if s.Env[name] = value; !hasValue {
			s.Env[name] = "${" + name + "}"
		}
	}
	for _, header := range o.headers {
		name, value, err := config.ParseHeader(header)
		if err != nil {
			return s, usageError{err}
		}
		s.Headers[name] = value
	}
	if len(o.command) == 1 && isCommandLine(o.command[0]) {
		o.command = strings.Fields(o.command[0])
	}
	if len(o.command) > 0 {
		s.Command, s.Args = o.command[0], o.command[1:]
		// The config is used from every folder, so paths are tied to this one.
		if s.Cwd != "" {
			s.Cwd = anchored(s.Cwd)
		} else if filepath.Base(s.Command) != s.Command && isLocalPath(s.Command) {
			s.Command = anchored(s.Command)
		}
	}
	return s, nil
}

// isCommandLine reports whether one argument is plainly a whole command, such as
// "npx -y server", and not a path with a space in it.
func isCommandLine(arg string) bool {
	program, _, spaced := strings.Cut(arg, " ")
	return spaced && program != "" && !strings.ContainsAny(program, `/$`) && !strings.ContainsAny(arg, `"'\`) && !isLocalPath(arg)
}

func anchored(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "${") {
		return absolute
	}
	return path
}

func isLocalPath(path string) bool {
	_, err := os.Stat(path)
	return err == nil && !filepath.IsAbs(path)
}

func (a *cli) add(ctx context.Context, opts addOptions) error {
	server, err := opts.definition()
	if err != nil {
		return err
	}
	const alreadyHad = "Already had"
	outcome := "Added"
	err = a.editConfig(ctx, func(d *config.Document) error {
		existing, taken := findName(d.ServerNames(), server.Name)
		old, _ := d.Config().Server(existing)
		if taken {
			server.Name, server.ImportedFrom, outcome = existing, old.ImportedFrom, "Replaced"
		}
		before := d.Data
		if server, err = d.SetServer(server); err != nil {
			return usagef("server %q cannot be added: %w", server.Name, err)
		}
		switch {
		case taken && slices.Equal(rawjson.Marshal(old), rawjson.Marshal(server)):
			d.Data, outcome = before, alreadyHad
		case taken && !opts.force:
			return hint.Errorf("there is already a server named %q", existing).Hintf("choose another name, or replace it with --force")
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "%s %s: %s\n", outcome, server.Name, server.Display())
	if outcome == alreadyHad {
		return nil
	}
	for _, doubt := range doubtsAbout(server) {
		a.warn(doubt)
	}
	return nil
}

// findName returns the name that is typed: exactly, or else in another letter case.
func findName(names []string, typed string) (string, bool) {
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(name, typed) })
	if len(alike) == 1 {
		return alike[0], true
	}
	return typed, slices.Contains(alike, typed)
}

// doubtsAbout says what will keep a new server from working as its user expects.
func doubtsAbout(s config.Server) (doubts []error) {
	expanded, unset := s.Expand(os.LookupEnv)
	if err := expanded.EnvFileError(); err != nil {
		doubts = append(doubts, err)
	} else if len(unset) > 0 {
		doubts = append(doubts, hint.Errorf("%s is not set here", strings.Join(unset, ", ")).Hintf("set it wherever pith is started"))
	}
	if _, err := exec.LookPath(expanded.Command); err != nil && s.Type == config.Stdio && s.Cwd == "" && s.Env["PATH"] == "" && len(unset) == 0 {
		advice := "install it, or give its full path"
		if strings.Contains(s.Command, " ") {
			advice = "give the program and each argument separately, and replace the entry with --force"
		}
		doubts = append(doubts, hint.Errorf("its program was not found").Hintf("%s", advice))
	}
	isLocalFile := func(arg string) bool {
		return filepath.Ext(arg) != "" && strings.Trim(arg, "./") != "" && isLocalPath(arg)
	}
	if at := slices.IndexFunc(s.Args, isLocalFile); at >= 0 && s.Cwd == "" {
		doubts = append(doubts, hint.Errorf("%s will be looked for in whichever folder pith runs in", s.Args[at]).Hintf("to tie it to this one, add it again with --force --cwd ."))
	}
	if cfg, err := config.Load(config.Options{Dir: "."}); err == nil && cfg.Source(s.Name) != config.Path(config.Home()) {
		doubts = append(doubts, fmt.Errorf("here %s overrides it", cfg.Source(s.Name)))
	}
	return doubts
}
