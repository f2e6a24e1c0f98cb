package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWrapSortsWords(t *testing.T) {
	for line, want := range map[string]string{
		"uvx mcp-server-fetch -c high":                          "[uvx mcp-server-fetch] high",
		"-n fs -- npx -y pkg -c x --":                           "[npx -y pkg -c x --] medium fs",
		"--compression=MAX npx -y pkg -- -e TOKEN":              "[npx -y pkg -e TOKEN] max",
		"npx pkg --config c.json --port 1 --transport stdio -h": "[npx pkg --config c.json --port 1 --transport stdio -h] medium",
		"srv --transport streamable-http --port 0 --cwdx":       "[srv --cwdx] medium",
		"-- https://example.com/mcp -n web -H A:b":              "[https://example.com/mcp] medium web",
	} {
		opts, err := parseWrap(strings.Fields(line))
		if err != nil {
			t.Errorf("%s: %v", line, err)
		} else if got := strings.TrimSpace(fmt.Sprint(opts.backend, " ", opts.level, " ", opts.name)); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func FuzzWrapWords(f *testing.F) {
	f.Add("-c high -e A=b -H K:V -t 1.5 --toonify=false cmd -x --port", "-e X")
	f.Fuzz(func(t *testing.T, before, after string) {
		words, tail := strings.Split(before, " "), strings.Split(after, " ")
		head, err := parseWrap(words)
		if err != nil || !head.hasCommand() || slices.Contains(words, "--") {
			return
		}
		whole, err := parseWrap(slices.Concat(words, []string{"--"}, tail))
		if err != nil || !slices.Equal(whole.backend, append(head.backend, tail...)) {
			t.Fatalf("the words after -- changed the meaning of %q, or did not reach the backend: %v", words, err)
		}
	})
}
