package control

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/pith/pith/internal/cli"
	"github.com/pith/pith/internal/testkit"
)

// planted are definitions with a SECRET in each place that can hold one. The remote ones lead to a closed port.
var planted = []string{
	`{"command":"mockserver","env":{"ANY":"SECRET"}}`,
	`{"command":"mockserver","args":["-fail","bad key SECRET"],"env":{"ANY":"SECRET"}}`,
	`{"command":"mockserver","args":["-label","a","--","--token","SECRET","--api-key=SECRET","PASSWORD=SECRET"]}`,
	`{"command":"mockserver","args":["--","postgres://app:SECRET@db/shop","Server=db;User Id=app;Password=SECRET;"]}`,
	`{"command":"mockserver","args":["--","--header","Authorization: Bearer SECRET","--config","{\"apiKey\":\"SECRET\",\"more\":{\"token\":\"SECRET\"}}"]}`,
	`{"command":"sh","args":["-c","API_KEY=SECRET mockserver -- --token SECRET --password 'SECRET' -H \"X-Api-Key: SECRET\" -u app:SECRET"]}`,
	`{"command":"sh","args":["-c","export TOKEN=\"SECRET\"; cd . && mockserver -fail $TOKEN"]}`,
	`{"command":"no-such-program --token SECRET"}`,
	`{"command":"mockserver","args":["--","ghp_SECRET"],"description":"Uses ghp_SECRET"}`,
	`{"command":"mockserver","args":["--","${UNSET_ANYWHERE:-SECRET}"],"env":{"A":"${UNSET_ANYWHERE:-SECRET}"}}`,
	`{"url":"http://app:SECRET@127.0.0.1:1/SECRET/mcp?key=SECRET"}`,
	`{"url":"http://127.0.0.1:1/mcp","headers":{"Authorization":"Bearer SECRET","X-Any":"SECRET"}}`,
	`{"url":"http://127.0.0.1:1/mcp","oauth":{"clientId":"app","clientSecret":"SECRET"}}`,
	`{"url":"http://127.0.0.1:1/mcp","auth":"SECRET"}`,
	`{"command":"sh","args":["-c","mockserver -- --token \\\n  SECRET"]}`,
	`{"command":"mockserver","args":["--","--header","X-Service-Id: SECRET","app:SECRET@tcp(db:3306)/shop","a=x,user=y,password=SECRET","a=b&c=d&token=SECRET","/token:SECRET"]}`,
	`{"command":"mockserver","args":["-fail","bad key SECRET"],"env":{"HEADERS":"{\"Authorization\":\"Bearer SECRET\"}"}}`,
}

// arguments are those of the commands that need some. A nil one only serves until it is stopped, or needs a person.
var arguments = map[string][][]string{
	"add": {{"s0", "--", "mockserver"}, {"new", "--", "sh", "-c", "mockserver --token s3cr3tvalue0000000000new"}}, "remove": {{"new"}},
	"search": {{"echo"}}, "inspect": {{"s0", "echo"}, {"s1", "echo"}}, "shim": {{"s0", "--dry"}}, "trust": {{"--dry"}}, "retrieve": {{"--list"}},
	"call": {{"s1", "echo"}, {"s6", "echo"}, {"s7", "echo"}, {"s10", "echo"}, {"s11", "echo"}, {"s0", "echo", "--help"}, {"file", "echo"}},
	"run":  {{"script.js"}}, "login": {{"s10"}, {"s11"}, {"s12"}}, "logout": {{"s10"}}, "discover": {{}, {"--write"}}, "quickstart": {{"--dry"}, {"--yes"}},
	"sync": {{"--takeover", "--dry"}}, "restore": {{"--dry"}, {}}, "off": {{"--dry"}}, "config set": {{"budget", "900"}}, "policy set": {{"s0", "*", "raw"}},
	"daemon run": nil, "demo": nil, "completion": nil,
}

func TestNoSecretIsPrintedOrStored(t *testing.T) {
	testkit.SkipHeavy(t)
	p := newPlace(t)
	var entries []string
	for i, entry := range planted {
		secret := 0
		entry = regexp.MustCompile("SECRET").ReplaceAllStringFunc(entry, func(string) string {
			if i > 1 && i != 8 && !strings.Contains(entry, "bad key") { // those repeat one secret
				secret++
			}
			return fmt.Sprintf("s3cr3tvalue0000000000%dx%d", i, secret)
		})
		entries = append(entries, fmt.Sprintf(`"s%d":%s`, i, entry))
	}
	p.write("keys.env", "ANY=s3cr3tvalue0000000000file\n")
	entries = append(entries, `"file":{"command":"sh","args":["-c","mockserver -fail $ANY"],"envFile":`+testkit.Quote(filepath.Join(p.home, "keys.env"))+`}`)
	servers := `{"mcpServers":{` + strings.Join(entries, ",\n") + `}}`
	for _, name := range []string{".pith/config.json", "shop/.pith.json", ".cursor/mcp.json"} {
		p.write(name, servers)
	}
	p.write("shop/src/cart/script.js", `await tools.s1.echo({})`)

	// A server quotes its key in each kind of error, and a model passes one on.
	const quoted = "s3cr3tvalue00000000000x0"
	lines := [][]string{
		{"call", "s0", "raw_error", "--text", `{"code":1,"message":"bad ` + quoted + `","data":{"key":"` + quoted + `"}}`},
		{"call", "s0", "raw", "--text", `{"content":[{"type":"text","text":"bad ` + quoted + `"}],"isError":true}`},
		{"call", "s0", "die", "--text", quoted},
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		name := strings.TrimPrefix(command.CommandPath(), "pith ")
		variants, special := arguments[name]
		if special && variants == nil {
			return
		} else if !special {
			variants = [][]string{{}}
		}
		for _, words := range variants {
			lines = append(lines, append(strings.Fields(name), words...))
		}
		for _, sub := range command.Commands() {
			visit(sub)
		}
	}
	for _, command := range cli.Root().Commands() {
		visit(command)
	}
	for _, line := range append(lines, []string{"log"}) {
		for _, words := range [][]string{line, append(slices.Clone(line), "--json")} {
			if output, _ := p.try(words...); strings.Contains(output, "s3cr3t") {
				t.Errorf("pith %s:", words)
				testkit.Lacks(t, output, "s3cr3t")
			}
		}
	}
	h := p.serve()
	testkit.Lacks(t, string(h.Request("tools/list", "{}").Result)+h.Call("pith_search", `{"query":"echo"}`).Text()+h.Call("pith_servers", "{}").Text(), "s3cr3t")
	h.Close()
	testkit.Lacks(t, h.Stderr.String(), "s3cr3t")

	// The undo journal holds the entries that were taken out of an agent's config, and is a config in that.
	must(t, filepath.WalkDir(filepath.Join(p.home, ".pith"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "config.json" || entry.Name() == "takeover.json" || strings.Contains(path, "originals") {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), "s3cr3t") {
			t.Errorf("%s:", path)
			testkit.Lacks(t, string(data), "s3cr3t")
		}
		return err
	}))
}

func TestAServersTextDoesNotSteerTheTerminal(t *testing.T) {
	p := newPlace(t)
	const escape = `\u001b]0;title\u0007\u001b[2J\u009b`
	p.write("tools.json", `{"tools":[{"name":"t","description":"Does `+escape+`","inputSchema":{"type":"object","required":["a"],"properties":{"a":{"description":"`+escape+`","enum":["`+escape+`"]}}}}]}`)
	p.write(".pith/config.json", `{"mcpServers":{"m":{"command":"mockserver"},"bad":{"command":"mockserver","args":["-fail","`+escape+`"]},
		"c":{"command":"mockserver","args":["-catalog",`+testkit.Quote(filepath.Join(p.home, "tools.json"))+`]}}}`)
	for _, line := range [][]string{
		{"call", "c", "t", "--help"}, {"call", "c", "t", "{}"}, {"call", "bad", "t"}, {"call", "m", "raw_error", "--text", `{"code":1,"message":"` + escape + `"}`},
		{"inspect", "c", "t"}, {"search", "does"}, {"manifest", "--full"}, {"doctor"}, {"log"},
	} {
		output, _ := p.try(line...)
		testkit.Lacks(t, output, "\x1b", "\a", "\u009b")
	}
}
