package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func lookupIn(variables map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	}
}

func TestExpand(t *testing.T) {
	lookup := lookupIn(map[string]string{"V": "v", "EMPTY": "", "NESTED": "${V}", "HOME": "/h", "URL": "https://h.example/sse", "OWN": "outer"})
	for text, want := range map[string]string{
		"Bearer ${env:V}":             "Bearer v",
		"${V:-d}${EMPTY:-d}${NO:-d}":  "vdd",
		"${NO:-${V}}|${NO:-{a}}":      "v|{a}",
		"<${EMPTY}${NO:-}>":           "<>",
		"${NESTED}":                   "${V}",
		"$V ${1} ${a%b} ${} ${V ${V}": "$V ${1} ${a%b} ${} ${V v",
		"~/x":                         "~/x",
	} {
		if got, unset := (Server{Args: []string{text}}).Expand(lookup); got.Args[0] != want || len(unset) > 0 {
			t.Errorf("%s: got %s and %v, want %s", text, got.Args[0], unset, want)
		}
	}
	written := func() Server {
		return Server{Type: HTTP, Command: "~/bin/${V}", Cwd: "~", Args: []string{"A:${OWN}", "${B}"}, Env: map[string]string{"OWN": "${OWN}"},
			URL: "${URL}", Headers: map[string]string{"H": "${env:A}${B}"}, OAuth: OAuth{ClientSecret: "${V}"}}
	}
	want := Server{Type: SSE, Command: "/h/bin/v", Cwd: "/h", Args: []string{"A:${OWN}", "${B}"}, Env: map[string]string{"OWN": "outer"},
		URL: "https://h.example/sse", Headers: map[string]string{"H": "${env:A}${B}"}, OAuth: OAuth{ClientSecret: "v"}}
	s := written()
	if got, unset := s.Expand(lookup); !reflect.DeepEqual(got, want) || !slices.Equal(unset, []string{"A", "B"}) || !reflect.DeepEqual(s, written()) {
		t.Errorf("got %+v and %v", got, unset)
	}
}

func TestAllows(t *testing.T) {
	s := Server{IncludeTools: []string{"get_*", "*[x]"}, ExcludeTools: []string{"*secret*"}}
	for tool, want := range map[string]bool{"get_a/b": true, "a[x]": true, "get_secret": false, "put": false, "ax": false} {
		if s.Allows(tool) != want {
			t.Errorf("%s: want %v", tool, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,6}`).Draw(t, "name")
		if matchGlob(pattern, name) != regexp.MustCompile("^"+strings.ReplaceAll(pattern, "*", ".*")+"$").MatchString(name) {
			t.Fatal("the glob and its regular expression disagree")
		}
	})
}

func TestFingerprint(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range []Server{
		{Command: "a"}, {Command: "a", Args: []string{"b c"}}, {Command: "a", Args: []string{"b", "c"}}, {Command: "a", Cwd: "b"},
		{Command: "a", Env: map[string]string{"b": "c"}}, {URL: "a"}, {URL: "a", Headers: map[string]string{"b": "c"}}, {URL: "a", OAuth: OAuth{ClientID: "b"}},
	} {
		same := s
		same.Name, same.Description, same.ExcludeTools, same.Timeout, same.Disabled = "n", "d", []string{"x"}, 1, true
		if seen[s.Fingerprint()] || same.Fingerprint() != s.Fingerprint() {
			t.Errorf("%+v", s)
		}
		seen[s.Fingerprint()] = true
	}
}

func TestPlantedSecretsNeverShow(t *testing.T) {
	const secret = "pl4nted/s3cret+value"
	home, _ := scratch(t)
	escaped := strings.NewReplacer("/", "%2F", "+", "%2B").Replace(secret)
	for _, s := range []Server{
		{Command: "x", Args: []string{"a${V}b${HOME}"}},
		{Command: "x", Args: []string{"${HOME}:${V}"}},
		{Command: "~/${V}/x"},
		{Command: "x", Args: []string{"${NO:-" + secret + "}"}},
		{Command: "x", Args: []string{"--api-key", secret}},
		{Command: "x", Args: []string{"--token=" + secret}},
		{Command: "x", Args: []string{"-e", "GITHUB_TOKEN=" + secret}},
		{Command: "x", Args: []string{"-e", "GITHUB_PAT=" + secret}},
		{Command: "x", Args: []string{"Server=db;Uid=sa;Password=" + secret + ";Encrypt=true"}},
		{Command: "x", Args: []string{"--header", "Authorization: Bearer " + secret}},
		{Command: "x", Args: []string{"postgres://app:" + secret + "@db/shop"}},
		{Command: "x", Env: map[string]string{"ANYTHING": secret}},
		{Command: "x", Env: map[string]string{"DSN": "mysql://app:" + escaped + "@db"}},
		{Command: "x", Env: map[string]string{"PEM": "BEGIN\n" + secret + "\nEND"}},
		{URL: "https://h.example/mcp?v=1&k=" + escaped},
		{URL: "https://h.example/mcp?k=${V}"},
		{URL: "https://h.example/s/" + escaped + "/mcp"},
		{URL: "https://" + escaped + "@h.example"},
		{URL: "https://h.example", Headers: map[string]string{"Authorization": "Bearer " + secret}},
		{URL: "https://h.example", OAuth: OAuth{ClientSecret: secret}},
	} {
		expanded, _ := s.Expand(lookupIn(map[string]string{"V": secret, "HOME": home}))
		shown := Redact("bad "+secret+" and "+escaped, Secrets(expanded, s))
		if all := fmt.Sprint(s.Display(), s.Masked()); shown != "bad *** and ***" || strings.Contains(all, "s3cret") {
			t.Errorf("%+v shows %q and %q", s, shown, all)
		}
	}
}

func TestOrdinaryTextStaysReadable(t *testing.T) {
	home := t.TempDir()
	s := Server{Command: "${HOME}/bin/x", Args: []string{"-y", "@scope/server-keycloak", "a b", "--token", "${TOKEN}", "--port=8080"}, Env: map[string]string{"DEBUG": "true"}}
	expanded, _ := s.Expand(lookupIn(map[string]string{"HOME": home}))
	if message := home + "/bin/x: true, ${TOKEN} is not set"; Redact(message, Secrets(expanded, s)) != message {
		t.Errorf("got %s", Redact(message, Secrets(expanded, s)))
	}
	if want := `${HOME}/bin/x -y @scope/server-keycloak "a b" --token ${TOKEN} --port=8080`; s.Display() != want {
		t.Errorf("got %s", s.Display())
	}
	if got := Redact("1abcdef2", []string{"abcd", "cdef", ""}); got != "1***2" {
		t.Errorf("overlapping secrets: %s", got)
	}
}

func TestAnExclusionFitsTheNameAsHostsShowIt(t *testing.T) {
	if (Server{ExcludeTools: []string{"delete_*"}}).Allows("delete.item") {
		t.Error("delete_* let delete.item through")
	}
	if (Server{IncludeTools: []string{"delete_item"}}).Allows("delete.item") {
		t.Error("an inclusion let a tool of another name through")
	}
}

func TestOnlyAWholeNameThatForbidsIgnoresLetterCase(t *testing.T) {
	forbidding := Server{ExcludeTools: []string{"Delete_Item", "*PR*"}, WriteTools: []string{"GET"}}
	for tool, want := range map[string]bool{"delete_item": false, "delete.item": false, "mergePR": false, "list_projects": true} {
		if forbidding.Allows(tool) != want {
			t.Errorf("%s: want %v", tool, want)
		}
	}
	if readOnly, given := forbidding.Mark("get"); readOnly || !given {
		t.Error("GET did not make get a write")
	}
	granting := Server{IncludeTools: []string{"GET"}, ReadOnlyTools: []string{"GET"}}
	if readOnly, _ := granting.Mark("get"); readOnly || granting.Allows("get") {
		t.Error("GET granted something to get")
	}
}

func TestAReferenceForwardedAsTextCountsAsUnset(t *testing.T) {
	server := Server{Args: []string{"${A}", "${B:-fallback}"}}
	expanded, unset := server.Expand(func(name string) (string, bool) { return "${env:" + name + "}", true })
	if !slices.Equal(expanded.Args, []string{"${A}", "fallback"}) || !slices.Equal(unset, []string{"A"}) {
		t.Errorf("got %q, unset %q", expanded.Args, unset)
	}
}

func TestDisplayHidesAKeyByItsPrefix(t *testing.T) {
	s := Server{Command: "x", Args: []string{"--path=docs/guide", "ghp_" + strings.Repeat("a1", 18), "sk-learn"}}
	if got, want := s.Display(), "x --path=docs/guide *** sk-learn"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestExclusionsKnowShellPatterns(t *testing.T) {
	for pattern, tool := range map[string]string{
		"delete_?tem": "delete_item", "[d]elete_*": "delete.item", "v[0-9]": "v7", "[!g]et": "set", "?": "茶", "a?b": "a/b", "[]-]": "]",
		"a[x]": "a[x]", "*[x]": "a[x]", "a[?": "a[b", "[!]": "[!]",
	} {
		if s := (Server{ExcludeTools: []string{pattern}}); s.Allows(tool) || !s.Allows("get") {
			t.Errorf("%s should exclude %s, and not get", pattern, tool)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`([abé*?]|\[\^?(a|bé|a-b)\]){0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[abé]{0,6}`).Draw(t, "name")
		if matchShell(pattern, name) != regexp.MustCompile("^"+strings.NewReplacer("*", ".*", "?", ".").Replace(pattern)+"$").MatchString(name) {
			t.Fatal("the pattern and its regular expression disagree")
		}
	})
}
