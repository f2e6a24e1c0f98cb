package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/frontend/shim/module"
	"github.com/pith/pith/internal/result/shrink"
)

type wrapOptions struct {
	backend           []string
	configFile        string
	multi             []string
	name, cwd         string
	env, headers      map[string]string
	include, exclude  []string
	timeout           float64
	level             frontend.Level
	logLevel          slog.Level
	results           shrink.Mode
	toonify, http     bool
	cliMode           bool
	language          module.Language
	port, cliPort     int
	outputDir         string
	noLogin, readOnly bool
	help, version     bool
}

// flags declares the wrapper's flags. Each checks its value, so that one meant
// for the backend is noticed.
func (o *wrapOptions) flags() *pflag.FlagSet {
	*o = wrapOptions{level: frontend.Medium, logLevel: slog.LevelError, port: 8000, env: map[string]string{}, headers: map[string]string{}}
	flags := pflag.NewFlagSet("wrap", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		switch name {
		case "compression":
			name = "compression-level"
		case "include-tool", "exclude-tool":
			name += "s"
		}
		return pflag.NormalizedName(name)
	})
	flags.FuncP("compression-level", "c", "how much of each tool is listed: `LEVEL` low, medium, high or max (default medium)", func(value string) (err error) {
		o.level, err = frontend.ParseLevel(value)
		return err
	})
	flags.StringVarP(&o.name, "server-name", "n", "", "put `NAME` before the tools' names")
	flags.StringVar(&o.cwd, "cwd", "", "run the command in `DIR`")
	flags.FuncP("env", "e", "add `K=V` to the command's environment", func(value string) error {
		name, text, ok := strings.Cut(value, "=")
		if !ok || name == "" {
			return fmt.Errorf("%q is not NAME=VALUE", name)
		}
		o.env[name] = text
		return nil
	})
	flags.FuncP("header", "H", "send the HTTP header `K=V` or 'K: V'", func(value string) error {
		name, text, err := config.ParseHeader(value)
		o.headers[name] = text
		return err
	})
	flags.FuncP("timeout", "t", "limit connecting and each call to `SECONDS` (default: 10 to reach a URL, calls unlimited)", func(value string) (err error) {
		if o.timeout, err = strconv.ParseFloat(value, 64); err != nil || !(o.timeout > 0) || math.IsInf(o.timeout, 0) {
			return fmt.Errorf("%q is not a positive number of seconds", value)
		}
		return nil
	})
	flags.FuncP("log-level", "l", "`LEVEL` debug, info, warning, error or critical (default error)", func(value string) (err error) {
		o.logLevel, err = parseLogLevel(value)
		return err
	})
	flags.Func("include-tools", "offer only these `NAMES`, with commas between and * as a wildcard", appendNames(&o.include))
	flags.Func("exclude-tools", "never offer these `NAMES`", appendNames(&o.exclude))
	flags.BoolVar(&o.readOnly, "read-only", false, readOnlyUsage+" (put it before the command)")
	flags.BoolVar(&o.toonify, "toonify", false, "turn JSON results into TOON")
	flags.Func("results", "shrink results reversibly: `MODE` smart, lossless, toon or off", func(value string) (err error) {
		o.results, err = shrink.ParseMode(value)
		return err
	})
	flags.StringVar(&o.configFile, "config", "", "wrap the servers of an mcpServers `FILE`")
	flags.StringArrayVar(&o.multi, "multi-server", nil, "wrap a server given as '`NAME=COMMAND` ARGS'")
	flags.BoolVar(&o.cliMode, "cli-mode", false, "offer the server as a shell command, and list only its help")
	flags.Func("cli-port", "the `PORT` of the command's bridge (default: any free one)", setPort(&o.cliPort))
	flags.StringVar(&o.outputDir, "output-dir", "", "write the command or the module to `DIR`")
	flags.Func("code-mode", "write the server as a typed module in `LANGUAGE` python or typescript, and serve its calls", func(value string) error {
		if language := module.Language(strings.ToLower(value)); language != module.Python && language != module.TypeScript {
			return fmt.Errorf("pith has no %q; use python or typescript", value)
		} else if o.language != "" && o.language != language {
			return errors.New("only one language can be chosen")
		}
		o.language = module.Language(strings.ToLower(value))
		return nil
	})
	for _, language := range []string{"python", "typescript"} {
		flags.BoolFunc(language+"-mode", "", func(string) error { return flags.Lookup("code-mode").Value.Set(language) })
		flags.Lookup(language + "-mode").Hidden = true
	}
	flags.Func("transport", "serve over `NAME` stdio or streamable-http", oneOf(&o.http, "streamable-http", "stdio"))
	flags.Func("port", "the `PORT` on 127.0.0.1 for streamable-http (default 8000; 0 is any)", setPort(&o.port))
	flags.Func("transform-mode", "", oneOf(&o.cliMode, "cli", "compressed-tools"))
	flags.Func("auth", "", func(value string) error {
		if o.noLogin = value != "oauth"; !slices.Contains([]string{"oauth", "explicit-headers", "headers", "none"}, value) {
			return errors.New("use oauth, headers or none")
		}
		return nil
	})
	flags.Lookup("transform-mode").Hidden, flags.Lookup("auth").Hidden = true, true
	flags.BoolVarP(&o.version, "version", "V", false, "print the version")
	flags.BoolVarP(&o.help, "help", "h", false, "show this help")
	return flags
}

func appendNames(names *[]string) func(string) error {
	return func(value string) error {
		for name := range strings.SplitSeq(value, ",") {
			if name = strings.TrimSpace(name); name != "" {
				*names = append(*names, name)
			}
		}
		return nil
	}
}

func setPort(port *int) func(string) error {
	return func(value string) error {
		number, err := strconv.ParseUint(value, 10, 16)
		if *port = int(number); err != nil {
			return fmt.Errorf("%q is not a port", value)
		}
		return nil
	}
}

func oneOf(chosen *bool, yes, no string) func(string) error {
	return func(value string) error {
		if *chosen = value == yes; value != yes && value != no {
			return fmt.Errorf("pith has no %q; use %s or %s", value, yes, no)
		}
		return nil
	}
}

func isInlineConfig(word string) bool {
	return strings.HasPrefix(strings.TrimLeft(word, " \t\r\n\ufeff"), "{")
}

// hasCommand reports whether the backend is a program, which takes words of its own.
func (o *wrapOptions) hasCommand() bool {
	return len(o.backend) > 0 && !config.IsURL(o.backend[0]) && !isInlineConfig(o.backend[0])
}

// parseWrap sorts the words into pith's flags, which may stand anywhere, and the backend.
func parseWrap(words []string) (*wrapOptions, error) {
	o := new(wrapOptions)
	flags := o.flags()
	for at := 0; at < len(words); at++ {
		word := words[at]
		if word == "--" {
			// A URL takes no arguments, so the flags after it are still pith's.
			if len(o.backend) == 0 && at+1 < len(words) {
				at++
				o.backend = words[at : at+1 : at+1]
			}
			if o.hasCommand() {
				o.backend = append(o.backend, words[at+1:]...)
				break
			}
			continue
		}
		flag, value, hasValue := lookUpFlag(flags, word)
		if flag != nil && flag.NoOptDefVal == "" && !hasValue && at+1 < len(words) {
			value = words[at+1]
		}
		switch isFlag := len(word) > 1 && word[0] == '-'; {
		case o.hasCommand() && (flag == nil || backendsOwn(flag.Name, word, value, words)), len(o.backend) == 0 && !isFlag:
			o.backend = append(o.backend, word)
			continue
		case flag == nil && isFlag:
			name, _, _ := strings.Cut(word, "=")
			return nil, usageError{hint.Errorf("unknown flag %s", name).Hintf("see pith wrap --help; a server's own flags go after its command")}
		case flag == nil:
			return nil, usageError{hint.Errorf("a URL or an inline config takes no arguments, but word %d is one", at+1).Hintf("see pith wrap --help")}
		case flag.NoOptDefVal != "" && !hasValue:
			value = flag.NoOptDefVal
		case !hasValue:
			if at++; at == len(words) {
				return nil, o.wrongValue(word, errors.New("it needs a value"))
			}
		}
		if err := flag.Value.Set(value); err != nil {
			return nil, o.wrongValue(word, err)
		}
	}
	return o, nil
}

func lookUpFlag(flags *pflag.FlagSet, word string) (flag *pflag.Flag, value string, hasValue bool) {
	name, value, hasValue := strings.Cut(word, "=")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		return flags.Lookup(long), value, hasValue
	}
	if len(name) == 2 && name[0] == '-' {
		return flags.ShorthandLookup(name[1:]), value, hasValue
	}
	return nil, "", false
}

// backendsOwn reports whether a flag after the command is the server's. Many
// servers have flags of these names, and mcp-compressor passed them on.
func backendsOwn(name, word, value string, words []string) bool {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	switch name {
	case "config", "auth", "multi-server", "read-only":
		return true
	case "help":
		return word == "-h"
	case "transport":
		return value != "streamable-http"
	case "port":
		return !slices.Contains(words, "streamable-http") && !slices.Contains(words, "--transport=streamable-http")
	case "output-dir":
		return !slices.ContainsFunc(words, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return slices.Contains([]string{"--cli-mode", "--transform-mode", "--code-mode", "--python-mode", "--typescript-mode"}, name)
		})
	}
	return false
}

func (o *wrapOptions) wrongValue(word string, err error) error {
	name, _, _ := strings.Cut(word, "=")
	cause := err.Error() // its own hint would not say whose flag this is
	if !o.hasCommand() {
		return usageError{hint.Errorf("%s: %s", name, cause).Hintf("see pith wrap --help")}
	}
	return usageError{hint.Errorf("%s: %s", name, cause).Hintf("if %s is meant for %s, put -- before the command: pith [FLAGS] -- %s …", name, o.backend[0], o.backend[0])}
}
