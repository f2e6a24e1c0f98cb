package config

import (
	"cmp"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/hint"
)

// Expand returns the server with its variables replaced, and the names of those
// that are not set, which stay as they were written. The variables of its envFile
// come before those of lookup, and are added to its Env.
func (s Server) Expand(lookup func(string) (string, bool)) (expanded Server, unset []string) {
	e := expander{lookup: lookup}
	expanded = s
	var fromFile map[string]string
	if s.EnvFile != "" {
		if expanded.EnvFile = e.path(s.EnvFile); !filepath.IsAbs(expanded.EnvFile) {
			expanded.EnvFile = filepath.Join(e.path(s.Cwd), expanded.EnvFile)
		}
		fromFile, expanded.envFileErr = readEnvFile(expanded.EnvFile)
		e.lookup = func(name string) (string, bool) {
			if value, set := fromFile[name]; set {
				return value, true
			}
			return lookup(name)
		}
	}
	expanded.Command = e.path(s.Command)
	// Launchers such as mcp-remote expand their own arguments, to keep a secret
	// out of the process list.
	expanded.Args = e.list(s.Args, s.Env)
	if expanded.Env = e.values(s.Env); len(fromFile) > 0 {
		all := maps.Clone(fromFile)
		maps.Copy(all, expanded.Env)
		expanded.Env = all
	}
	expanded.Cwd = e.path(s.Cwd)
	expanded.URL = e.text(s.URL, nil)
	expanded.Headers = e.values(s.Headers)
	expanded.OAuth.ClientID = e.text(s.OAuth.ClientID, nil)
	expanded.OAuth.ClientSecret = e.text(s.OAuth.ClientSecret, nil)
	expanded.OAuth.ClientMetadataURL = e.text(s.OAuth.ClientMetadataURL, nil)
	expanded.OAuth.Scopes = e.list(s.OAuth.Scopes, nil)
	if s.Type == HTTP && TransportOf(s.URL) == HTTP {
		expanded.Type = TransportOf(expanded.URL) // a variable may have hidden the path
	}
	slices.Sort(e.unset)
	return expanded, slices.Compact(e.unset)
}

type expander struct {
	lookup func(string) (string, bool)
	unset  []string
}

// text expands every reference but those to a name in keep. A variable's value
// is never expanded in turn.
func (e *expander) text(text string, keep map[string]string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	var out strings.Builder
	for literal, ref := range references(text) {
		out.WriteString(literal)
		if _, kept := keep[ref.name]; kept || ref.name == "" {
			out.WriteString(ref.text)
			continue
		}
		value, set := e.variable(ref.name)
		switch {
		case value == "" && ref.hasDefault:
			value = e.text(ref.fallback, keep)
		case !set && !ref.optional:
			value, e.unset = ref.text, append(e.unset, ref.name)
		}
		out.WriteString(value)
	}
	return out.String()
}

func (e *expander) variable(name string) (value string, set bool) {
	value, set = e.lookup(name)
	// An agent that forwards a variable it does not have may pass on the reference.
	if value == "${env:"+name+"}" || value == "${"+name+"}" {
		return "", false
	}
	return value, set
}

func (e *expander) path(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		for _, name := range []string{"HOME", "USERPROFILE"} {
			if home, _ := e.lookup(name); home != "" {
				return home + e.text(path[1:], nil)
			}
		}
	}
	return e.text(path, nil)
}

func (e *expander) list(texts []string, keep map[string]string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = e.text(text, keep)
	}
	return texts
}

func (e *expander) values(texts map[string]string) map[string]string {
	texts = maps.Clone(texts)
	for name, text := range texts {
		texts[name] = e.text(text, nil)
		for _, ref := range references(text) {
			if !ref.optional {
				continue
			} else if _, set := e.variable(ref.name); !set {
				delete(texts, name)
			}
		}
	}
	return texts
}

// reference is one ${NAME}, ${env:NAME}, ${NAME:-fallback} or ${NAME?}.
type reference struct {
	text, name, fallback string
	hasDefault           bool
	optional             bool // without the variable, the header or variable that holds it is left out
}

// references yields each reference with the literal text before it, and last
// the remaining text with an empty reference.
func references(text string) iter.Seq2[string, reference] {
	return func(yield func(string, reference) bool) {
		for at := 0; ; {
			next := strings.Index(text[at:], "${")
			if next < 0 {
				yield(text, reference{})
				return
			}
			at += next
			ref, ok := parseReference(text[at:])
			if !ok {
				at += len("${")
				continue
			}
			if !yield(text[:at], ref) {
				return
			}
			text, at = text[at+len(ref.text):], 0
		}
	}
}

// parseReference reads the reference that text starts with.
func parseReference(text string) (reference, bool) {
	body := text[len("${"):]
	if !strings.HasPrefix(body, "env:-") {
		body = strings.TrimPrefix(body, "env:")
	}
	rest := strings.TrimLeftFunc(body, func(r rune) bool {
		return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	})
	ref := reference{name: body[:len(body)-len(rest)]}
	if rest, ref.hasDefault = strings.CutPrefix(rest, ":-"); !ref.hasDefault {
		rest, ref.optional = strings.CutPrefix(rest, "?")
	}
	if ref.name == "" || ref.name[0] <= '9' || !ref.hasDefault && !strings.HasPrefix(rest, "}") {
		return reference{}, false
	}
	for i, depth := 0, 0; i < len(rest); i++ {
		switch {
		case rest[i] == '{':
			depth++
		case rest[i] == '}' && depth > 0:
			depth--
		case rest[i] == '}':
			ref.fallback, ref.text = rest[:i], text[:len(text)-len(rest)+i+1]
			return ref, true
		}
	}
	return reference{}, false
}

// EnvSeconds reads a variable that holds a duration, which is 0 if it is not set.
func EnvSeconds(name string) (time.Duration, error) {
	text := Getenv(name)
	seconds, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	if err != nil || !(seconds >= 0 && seconds < 1e9) {
		return 0, hint.Errorf("%s is %q", name, text).Hintf("set it to a number of seconds")
	}
	if text != "" && seconds == 0 {
		return time.Nanosecond, nil
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// EnvIsSet reports whether a switch is on.
func EnvIsSet(name string) bool {
	value := strings.ToLower(Getenv(name))
	return value != "" && value != "0" && value != "false"
}
