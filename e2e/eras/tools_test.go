package eras

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

// homeListing returns a home whose server m lists the given tools, and the server's journal.
func homeListing(t *testing.T, tools ...string) (home string, journal func() string) {
	dir := t.TempDir()
	list, notes := filepath.Join(dir, "tools.json"), filepath.Join(dir, "journal")
	if err := os.WriteFile(list, []byte(`{"tools":[`+strings.Join(tools, ",")+`]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	return testkit.HomeWith(t, fmt.Sprintf(`"m":{"command":"mockserver","args":["-catalog",%q,"-journal",%q]}`, list, notes)), func() string {
		data, _ := os.ReadFile(notes) // none until it has run
		return string(data)
	}
}

// shell runs a command without the daemon, and returns all that it prints.
func shell(t *testing.T, home string, args ...string) string {
	cmd := testkit.Pith(t, home, args...)
	cmd.Env = append(cmd.Env, "PITH_NO_DAEMON=1")
	out, _ := cmd.CombinedOutput() // the text says how it went
	return string(out)
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestOneBadToolBreaksNoList(t *testing.T) {
	t.Parallel()
	node := testkit.Tool(t, "node")
	testkit.Tool(t, "mcp-server-everything") // which brings the SDK
	faults := []string{
		`"description":null`, `"description":["a"]`, `"title":7`, `"annotations":null`, `"annotations":[]`, `"_meta":null`, `"_meta":"x"`,
		`"annotations":{"readOnlyHint":null,"title":null,"destructiveHint":"no","idempotentHint":1,"openWorldHint":false}`,
		`"icons":null`, `"icons":[{"src":"data:,kept"},{"src":null},"x",{"src":"a:b","sizes":"48x48"},{"src":"a:b","sizes":[48]},{"src":"a:b","theme":"blue"},{"src":"a:b","mimeType":null}]`,
		`"outputSchema":null`, `"execution":{"taskSupport":"always"}`, `"inputSchema":null`, `"inputSchema":{"type":["object"]}`,
		`"inputSchema":{"type":"object","properties":null,"required":null}`, `"inputSchema":{"type":"object","properties":[]}`,
		`"inputSchema":{"type":"object","properties":{"a":true,"b":"string","c":null,"d":false}}`, `"inputSchema":{"type":"object","required":[1]}`, `"inputSchema":{"type":"object","required":true}`,
	}
	var tools []string
	for i, fault := range faults {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d",%s}`, i, fault))
	}
	home, _ := homeListing(t, tools...)
	shell(t, home, "manifest")
	shell(t, home, "config", "set", "exposure", "full")
	for _, args := range [][]string{{"serve"}, {"serve", "--no-prefix"}} {
		list := string(testkit.Connect(t, testkit.Pith(t, home, args...)).Request("tools/list", `{}`).Result)
		check := exec.Command(node, "-e", `require("@modelcontextprotocol/sdk/types.js").ListToolsResultSchema.parse(JSON.parse(require("fs").readFileSync(0)))`)
		check.Dir, check.Stdin = filepath.Join(testkit.Root(), ".tools"), strings.NewReader(list)
		if out, err := check.CombinedOutput(); err != nil {
			t.Errorf("the TypeScript SDK refuses the list of %v: %s", args, out)
		}
		for i := range faults {
			wantIn(t, list, fmt.Sprintf(`t%d"`, i))
		}
		wantIn(t, list, `"annotations":{"openWorldHint":false}`)
		wantIn(t, list, `"icons":[{"src":"data:,kept"}]`)
	}
}

func TestToolsOnlyForAnAppAreOnNoRoute(t *testing.T) {
	t.Parallel()
	hidden := []string{
		`{"name":"poll_a","description":"Redraw the chart.","_meta":{"ui":{"visibility":["app"]}}}`,
		`{"name":"poll_b","description":"Redraw the chart.","_meta":{"openai/visibility":"private"}}`,
	}
	home, journal := homeListing(t, append(hidden,
		`{"name":"chart","description":"Draw the chart.","_meta":{"ui":{"resourceUri":"ui://chart","visibility":["model","app"]},"ui/resourceUri":"ui://chart","own":1}}`)...)
	shown := shell(t, home, "manifest")

	// An earlier version cached every tool.
	caches, _ := filepath.Glob(filepath.Join(home, ".pith", "catalogs", "*.json"))
	cached, err := os.ReadFile(caches[0])
	if err == nil {
		err = os.WriteFile(caches[0], []byte(strings.Replace(string(cached), `"tools":[`, `"tools":[`+strings.Join(hidden, ",")+",", 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	gateway, wrapper := testkit.Connect(t, testkit.Pith(t, home, "serve", "--no-prefix")), testkit.Connect(t, testkit.Pith(t, home, "--config", ".pith/config.json"))
	listed := string(gateway.Request("tools/list", `{}`).Result)
	wantIn(t, listed, `"_meta":{"own":1}`) // a view could not reach its tools
	for _, text := range []string{
		shown, listed, shell(t, home, "search", "redraw chart"), gateway.Call("pith_search", `{"query":"redraw chart"}`).Text(),
		string(wrapper.Request("tools/list", `{}`).Result), string(wrapper.Request("resources/read", `{"uri":"compressor://uncompressed-tools"}`).Result),
	} {
		wantIn(t, text, "chart")
		wantNotIn(t, text, "poll_")
	}
	for _, name := range []string{"poll_a", "poll_b"} {
		wantIn(t, shell(t, home, "call", "m", name), "no tool")
		wantIn(t, gateway.Call("m_"+name, `{}`).Text(), "no tool")
		wantIn(t, gateway.Call("pith_call", `{"tool":"m/`+name+`"}`).Text(), "no tool")
		want(t, "the wrapper refuses", wrapper.Call("invoke_tool", `{"tool_name":"`+name+`"}`).Failed(), true)
	}
	wantNotIn(t, journal(), "tools/call")
}
