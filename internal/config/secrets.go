package config

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/rawjson"
)

const mask = "***"

// Shorter values than these would blank out ordinary words of a message.
const (
	shortestSecret      = 8
	shortestNamedSecret = 4  // under a name such as "password"
	shortestPathSecret  = 20 // a step of a URL's path
)

// Secrets returns the texts that must not show in a log or an error about a
// server: the values of its variables, headers and environment, credentials in
// its addresses, and arguments that follow a flag such as --token.
func Secrets(expanded, original Server) []string {
	var found secrets
	found.variables(expanded.Command, original.Command)
	found.variables(expanded.Cwd, original.Cwd)
	found.variables(expanded.URL, original.URL)
	found.address(expanded.URL)
	found.add("secret", expanded.OAuth.ClientSecret)
	for name, value := range expanded.Env {
		found.variables(value, original.Env[name])
		found.credential(name, value)
	}
	for name, value := range expanded.Headers {
		found.variables(value, original.Headers[name])
		found.credential(name, value)
	}
	for i, arg := range expanded.Args {
		if i < len(original.Args) {
			found.variables(arg, original.Args[i])
		}
		if i > 0 {
			found.flagValue(expanded.Args[i-1], arg)
		}
		found.argument(arg)
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(found)
}

// Redact returns text with every secret masked, overlapping ones too.
func Redact(text string, secrets []string) string {
	var hidden []bool
	for _, secret := range secrets {
		for at := 0; secret != ""; at++ {
			next := strings.Index(text[at:], secret)
			if next < 0 {
				break
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			at += next
			for i := range len(secret) {
				hidden[at+i] = true
			}
		}
	}
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(mask)
		}
	}
	return out.String()
}

// Masked returns the definition fit to be shown. References to variables stay.
func (s Server) Masked() Server {
	defaults, _ := s.Expand(func(string) (string, bool) { return "", false })
	hide := slices.Concat(Secrets(s, s), Secrets(defaults, s))
	s.Command, s.Cwd, s.URL = Redact(s.Command, hide), Redact(s.Cwd, hide), Redact(s.URL, hide)
	s.OAuth.ClientSecret = Redact(s.OAuth.ClientSecret, hide)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = Redact(arg, hide)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = mask
			if strings.Contains(value, "${") {
				values[name] = Redact(value, hide)
			}
		}
	}
	return s
}

// Display returns the server's command line or address on one line, masked.
func (s Server) Display() string {
	s = s.Masked()
	words := append([]string{cmp.Or(s.URL, s.Command)}, s.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

type secrets []string

// add records a value in each spelling that a message may give it.
func (s *secrets) add(name, value string) {
	shortest := shortestSecret
	if namesSecret(name) {
		shortest = shortestNamedSecret
	}
	for literal := range references(value) {
		literal = strings.TrimSpace(literal)
		if len(literal) < shortest || isAuthScheme(literal) || isExistingPath(literal) {
			continue
		}
		quoted := rawjson.Quote(literal)
		*s = append(*s, literal, url.QueryEscape(literal), url.PathEscape(literal), string(quoted[1:len(quoted)-1]))
	}
}

// credential records a value, and the parts of it that may show on their own.
func (s *secrets) credential(name, value string) {
	s.add(name, value)
	s.address(value)
	if scheme, token, _ := strings.Cut(value, " "); isAuthScheme(scheme) {
		s.add("token", token)
	}
	if strings.Contains(value, "\n") { // a key file, which a log takes line by line
		for line := range strings.Lines(value) {
			s.add("", line)
		}
	}
}

// variables records what took the place of each reference in original.
func (s *secrets) variables(expanded, original string) {
	if home, _ := os.UserHomeDir(); strings.HasPrefix(original, "~") {
		expanded = strings.TrimPrefix(expanded, home)
	}
	name := ""
	for literal, ref := range references(original) {
		var value string
		switch {
		case name == "":
			_, expanded, _ = strings.Cut(expanded, strings.TrimPrefix(literal, "~"))
		case ref.name == "":
			value = strings.TrimSuffix(expanded, literal)
		case literal != "":
			value, expanded, _ = strings.Cut(expanded, literal)
		}
		s.credential(name, value)
		name = ref.name
	}
}

// address records the credentials in a URL. It splits by hand, because a URL
// that url.Parse refuses is the likeliest to appear in an error.
func (s *secrets) address(text string) {
	_, rest, found := strings.Cut(text, "://")
	if !found {
		return
	}
	both := func(name, value string) {
		s.add(name, value)
		if plain, err := url.QueryUnescape(value); err == nil {
			s.add(name, plain)
		}
	}
	rest, query, _ := strings.Cut(rest, "?")
	if at := strings.LastIndexByte(rest, '@'); at > 0 && !strings.Contains(strings.SplitN(rest[:at], ":", 2)[0], "/") {
		user, password, hasPassword := strings.Cut(rest[:at], ":")
		both("", user)
		both("password", password)
		if hasPassword && !strings.Contains(rest[:at], "${") {
			s.add("", base64.StdEncoding.EncodeToString([]byte(rest[:at])))
		}
		rest = rest[at+1:]
	}
	_, path, _ := strings.Cut(rest, "/")
	for step := range strings.SplitSeq(path, "/") {
		if len(step) >= shortestPathSecret && strings.ContainsAny(step, "0123456789") {
			both("", step)
		}
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == '#' }) {
		name, value, named := strings.Cut(pair, "=")
		if !named {
			name, value = "", pair
		}
		both(name, value)
	}
}

// argument looks inside one word, such as --token=x, API_KEY=x or "Authorization: x".
func (s *secrets) argument(arg string) {
	s.address(arg)
	s.assignment(arg)
	if strings.Contains(arg, ";") { // a connection string
		for pair := range strings.SplitSeq(arg, ";") {
			s.assignment(pair)
		}
	}
	for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(" =:;,\"'", r) }) {
		if looksLikeKey(word) {
			s.add("", word)
		}
	}
}

// looksLikeKey knows the prefixes by which common services mark their keys.
func looksLikeKey(word string) bool {
	return len(word) >= shortestPathSecret && slices.ContainsFunc(
		[]string{"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "sk-", "sk_", "rk_", "xoxb-", "xoxp-", "AKIA", "AIza", "hf_", "ntn_", "eyJ"},
		func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func (s *secrets) assignment(arg string) {
	for range 2 { // twice, for --env=API_KEY=x
		at := strings.IndexAny(arg, "=:")
		if at < 0 || strings.HasPrefix(arg[at:], "://") || strings.Contains(arg[:at], "${") {
			return
		}
		name := arg[:at]
		if arg = strings.TrimSpace(arg[at+1:]); namesSecret(name) && !strings.Contains(name, "/") {
			s.credential(name, arg)
			return
		}
	}
}

func (s *secrets) flagValue(flag, value string) {
	if strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && namesSecret(flag) && !strings.HasPrefix(value, "--") {
		s.credential(flag, value)
	}
}

func namesSecret(name string) bool {
	name = strings.ToLower(name)
	if slices.Contains(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }), "pat") { // as a word, unlike in "path"
		return true
	}
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "pwd", "auth", "credential", "cookie", "bearer"},
		func(word string) bool { return strings.Contains(name, word) })
}

func isAuthScheme(word string) bool {
	return strings.EqualFold(word, "Bearer") || strings.EqualFold(word, "Basic") || strings.EqualFold(word, "Token")
}

// isExistingPath keeps the likes of ${HOME} readable in messages.
func isExistingPath(text string) bool {
	if !filepath.IsAbs(text) || strings.HasPrefix(text, `\\`) {
		return false
	}
	_, err := os.Stat(text)
	return err == nil
}

// RedactError is Redact for an error and its hints. What it returns does not unwrap to err.
func RedactError(err error, secrets []string) error {
	return hint.Rewrite(err, func(text string) string { return Redact(text, secrets) })
}
