package gateway

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/schema"
	"github.com/pith/pith/internal/tool/schema/schematest"
)

// listing is what a host is sent when it connects.
type listing struct {
	*testkit.Host
	text  string // the result of tools/list
	tools map[string]rawjson.Object
	cost  int // with the instructions
}

func (p *place) list(client string, args ...string) listing {
	p.t.Helper()
	l := listing{Host: testkit.StartHost(p.t, p.command(append([]string{"serve"}, args...)...)), tools: map[string]rawjson.Object{}}
	greeting := l.Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"`+client+`","version":"1"}}`)
	l.text = string(l.Request("tools/list", "{}").Result)
	l.cost = tokens.Count(l.text) + tokens.Count(rawjson.AsObject(rawjson.Value(greeting.Result)).Text("instructions"))
	for _, tool := range rawjson.AsObject(rawjson.Value(l.text)).Array("tools") {
		l.tools[rawjson.AsObject(tool).Text("name")] = rawjson.AsObject(tool)
	}
	return l
}

func (l listing) writes() string { return l.tools["pith_call"].Text("description") }
func (l listing) reads() string  { return l.tools["pith_call_readonly"].Text("description") }

// manyTools writes a catalog of n tools, each with a required and an optional parameter.
func (p *place) manyTools(server string, n int) string {
	var tools []string
	for i := range n {
		tools = append(tools, fmt.Sprintf(`{"name":"update_invoice_%d","inputSchema":{"type":"object","properties":{"customer":{"type":"string"},"remark_for_staff":{"type":"string"}},"required":["customer"]}}`, i))
	}
	p.write(server+".json", `{"tools":[`+strings.Join(tools, ",")+`]}`)
	return mock(server, "", "-catalog", server+".json")
}

func TestTheListingIsCallable(t *testing.T) {
	p := newPlace(t, mock("m", `"excludeTools":["hang"]`), `"broken":{"command":"mockserver","args":["-fail","no"],"description":"Invoices of the shop"}`)
	first := p.list("test")
	testkit.Contains(t, first.writes(), "\nm: ", "delete_item(id)", "set_value(text?)", "\nbroken (not listed yet): Invoices of the shop", "m says: Mock instructions.")
	testkit.Contains(t, first.reads(), "say(text)«Return text»", "tags?:[]")
	testkit.Lacks(t, first.writes(), "hang", "say(")
	equal(t, "the answer", first.Call("pith_call_readonly", via("m/say", textInput("hi"))).Text(), "hi")

	// Neither a new run of the server nor a lost cache changes a byte, and nothing does during a connection.
	equal(t, "the next listing", p.list("test").text, first.text)
	must(t, os.RemoveAll(filepath.Join(p.home, ".pith", "cache")))
	equal(t, "the listing made anew", p.list("test").text, first.text)
	first.Call("pith_call", via("m/add_tool", textInput("newcomer")))
	first.Call("pith_call", via("m/newcomer", "{}"))
	equal(t, "the listing after a change", string(first.Request("tools/list", "{}").Result), first.text)
	testkit.Contains(t, p.list("test").writes(), "newcomer()")
}

func TestAnAgentThatDefersStaysCompact(t *testing.T) {
	p := newPlace(t, mock("m", ""))
	claude, codex := p.list("claude-code"), p.list("codex-mcp-client")
	testkit.Lacks(t, claude.text+codex.text+p.list("test", "--agent", "codex").text, "delete_item")
	for name, want := range map[string]bool{"pith_search": true, "pith_call": true, "pith_retrieve": true, "pith_usage": false} {
		equal(t, name+" is always loaded", claude.tools[name].Object("_meta").IsTrue("anthropic/alwaysLoad"), want)
	}
	testkit.Lacks(t, codex.text, "alwaysLoad")

	// The server's instructions come once, and never into a result that is to stay as it came.
	equal(t, "a raw result", claude.Call("pith_call", `{"tool":"m/say","text":"hi","raw":true}`).Text(), "hi")
	equal(t, "a script's result", codex.Call("pith_call", via("m/say", textInput("hi"))).Text(), "hi")
	equal(t, "the first view", claude.Call("pith_call", via("m/say", textInput("hi"))).Text(), "hi\n[The server m says: Mock instructions.]")
	testkit.Lacks(t, claude.Call("pith_call", via("m/say", textInput("hi"))).Text()+claude.Call("pith_search", `{"query":"say"}`).Text(), "Mock instructions")
	testkit.Contains(t, codex.Call("pith_search", `{"query":"say"}`).Text(), "Mock instructions.")
	testkit.Lacks(t, codex.Call("pith_inspect", `{"tool":"say"}`).Text(), "Mock instructions")
	var rows []json.RawMessage
	must(t, json.Unmarshal([]byte(codex.Call("pith_call", via("m/rows", `{"n":2000}`)).Text()), &rows))
	equal(t, "rows that a script gets", len(rows), 2000)
}

func TestTheListingStepsDown(t *testing.T) {
	p := newPlace(t)
	p.configure(p.manyTools("billing", 300))
	for _, step := range []struct{ budget, want, unwanted string }{
		{"6000", "update_invoice_299(customer,remark_for_staff?)", "left out"},
		{"4200", "update_invoice_299(customer,…)", " update_invoice_298 "},
		{"2800", " update_invoice_298 update_invoice_299\n", "remark"},
		{"1300", "billing (300 tools): invoice", "update_invoice_299"},
	} {
		p.run("config", "set", "listing", step.budget)
		l := p.list("test")
		testkit.Contains(t, l.writes(), step.want)
		testkit.Lacks(t, l.writes(), step.unwanted)
		var budget int
		must(t, json.Unmarshal([]byte(step.budget), &budget))
		atMost(t, "tokens of the listing", l.cost, budget)
	}
	l := p.list("test")
	testkit.Contains(t, l.writes(), "pith_search finds the tools")
	for range 4 {
		l.Call("pith_call", via("billing/update_invoice_299", `{"customer":"a"}`))
	}
	equal(t, "the listing after four calls", p.list("test").text, l.text)
	p.run("call", "--no-daemon", "billing", "update_invoice_299", "--customer", "a")
	testkit.Contains(t, p.list("test").writes(), "update_invoice_299(customer,remark_for_staff?)")
}

func TestListTools(t *testing.T) {
	p := newPlace(t)
	p.write("t.json", `{"tools":[{"name":"deploy","inputSchema":{"type":"object"},"_meta":{"anthropic/requiresUserInteraction":true}},
		{"name":"pay","inputSchema":{"type":"object"},"_meta":{"anthropic/requiresUserInteraction":true}},{"name":"plain_one","inputSchema":{"type":"object"}}]}`)
	p.configure(mock("t", `"listTools":["dep*"]`, "-catalog", "t.json"))
	for _, exposure := range []string{"auto", "compact"} {
		p.run("config", "set", "exposure", exposure)
		l, before := p.list("test"), p.calls("t")
		equal(t, "the mark", l.tools["t_deploy"].Object("_meta").IsTrue("anthropic/requiresUserInteraction"), true)
		equal(t, "a tool that is not to be listed", l.tools["t_plain_one"] == nil, true)
		for _, refused := range []testkit.Message{l.Call("pith_call", via("t_deploy", "{}")), l.Call("deploy", "{}"), l.Call("t_pay", "{}"), l.Call("pith_call", via("pay", "{}"))} {
			testkit.Contains(t, refused.Text(), "did not run", "listTools")
		}
		equal(t, "the listed tool failed", l.Call("t_deploy", "{}").Failed(), false)
		equal(t, "calls that reached the server", p.calls("t")-before, 1)
	}
}

func TestAWrongCallTeaches(t *testing.T) {
	p := newPlace(t, mock("m", ""))
	l := p.list("test")
	testkit.Contains(t, l.Call("pith_call", via("m/delete_itme", "{}")).Text(), `did you mean "delete_item"`, "m_delete_item(id): Delete an item for good")
	testkit.Contains(t, l.Call("pith_call", via("erase_item", "{}")).Text(), "m_delete_item(id)")
	for _, slip := range []string{`{"tag":["a"]}`, `{"Options":{}}`, `{"txet":"a"}`} {
		testkit.Contains(t, l.Call("pith_call", via("m/echo", slip)).Text(), "echo has no parameter", "did you mean")
	}
	testkit.Contains(t, l.Call("pith_call", `{"tool":"m/echo","arguments":{"n":1},"tag":["a"]}`).Text(), `did you mean "tags"?`)
	testkit.Lacks(t, l.Call("pith_call", via("m/echo", `{"colour":"red","tag":"a","tags":[]}`)).Text()+
		l.Call("pith_call", `{"tool":"m/echo","arguments":{"tag":"a"},"raw":true}`).Text()+
		p.run("call", "--no-daemon", "m", "echo", `{"tag":"a"}`), "did you mean")

	both := l.Call("pith_inspect", `{"tools":["m/say","nothing","m_rows"]}`)
	testkit.Contains(t, both.Text(), "m_say(text:string)", `there is no tool "nothing"`, "m_rows(n?:")
	equal(t, "failed with one wrong name of three", both.Failed(), false)
}

// realServers configures catalogs of the corpus, or all for no names.
func realServers(t *testing.T, names ...string) (*place, []schematest.Tool) {
	testkit.SkipHeavy(t)
	tools := slices.DeleteFunc(schematest.Catalogs(t), func(tool schematest.Tool) bool { return names != nil && !slices.Contains(names, tool.Server) })
	var servers []string
	for _, tool := range tools {
		servers = append(servers, fmt.Sprintf(`%q:{"command":"mockserver","args":["-catalog",%q]}`, tool.Server, testkit.Corpus(t, "catalogs", tool.Server+".json")))
	}
	p := newPlace(t, slices.Compact(servers)...)
	p.run("manifest")
	return p, tools
}

// hasParameters reports whether the index has a tool with its required parameters.
func hasParameters(l listing, tool schematest.Tool) bool {
	pattern := `(?m)^` + regexp.QuoteMeta(tool.Server) + `[: ].* ` + regexp.QuoteMeta(tool.Name) + `\(`
	for _, name := range schema.Parse(tool.Schema).Missing(nil) {
		pattern += `.*?` + regexp.QuoteMeta(name) + `[,:«)]`
	}
	return regexp.MustCompile(pattern).MatchString(l.writes() + l.reads())
}

func TestCorpusListing(t *testing.T) {
	p, tools := realServers(t, "filesystem", "memory", "playwright", "github", "slack")
	l := p.list("test")
	atMost(t, fmt.Sprint("tokens of the listing for ", len(tools), " tools"), l.cost, 3500)
	for _, tool := range tools {
		if !hasParameters(l, tool) {
			t.Errorf("the listing lacks %s/%s or one of its required parameters", tool.Server, tool.Name)
		}
	}
}

func TestCorpusListingOfAll(t *testing.T) {
	p, tools := realServers(t)
	var l listing
	for _, budget := range []int{1000, 1500, 2500, 6000, 12000, 3500} {
		p.run("config", "set", "listing", fmt.Sprint(budget))
		l = p.list("test")
		atMost(t, fmt.Sprint("tokens of the listing for ", len(tools), " tools"), l.cost, budget)
	}
	used := tools[slices.IndexFunc(tools, func(tool schematest.Tool) bool { return tool.Name == "list_issues" && tool.Server == "github" })]
	for range 5 {
		l.Call("pith_call", via("github/list_issues", `{"owner":"a","repo":"b"}`))
	}
	next := p.list("test")
	equal(t, "parameters before and after five calls", [2]bool{hasParameters(l, used), hasParameters(next, used)}, [2]bool{false, true})
	atMost(t, "tokens of the next listing", next.cost, 3500)
}

func TestCorpusSearchAnswers(t *testing.T) {
	p, _ := realServers(t, strings.Fields("filesystem memory playwright github slack notion kubernetes mongodb supabase circleci firecrawl brave-search")...)
	data, err := os.ReadFile(testkit.Corpus(t, "search", "everyday", "queries.jsonl"))
	must(t, err)
	var inputs []string
	var relevant [][]string
	for line := range strings.Lines(string(data)) {
		var query struct {
			Query    string
			Relevant []string
		}
		must(t, json.Unmarshal([]byte(line), &query))
		inputs, relevant = append(inputs, `{"query":`+testkit.Quote(query.Query)+`}`), append(relevant, query.Relevant)
	}
	l := p.list("test")
	listed, missed, largest, total := listedNames(l.Host, slices.Concat(relevant...)), 0, 0, 0
	for i, text := range callAll(l.Host, "pith_search", inputs) {
		largest, total = max(largest, tokens.Count(text)), total+tokens.Count(text)
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \n(", r) })
		if !slices.ContainsFunc(relevant[i], func(tool string) bool { return slices.Contains(words, listed[tool]) }) {
			missed++
		}
	}
	t.Logf("an answer takes %d tokens on average", total/len(inputs))
	atMost(t, "tokens of the largest answer", largest, 700)
	atMost(t, "share of answers that name no right tool", float64(missed)/float64(len(inputs)), 0.1)
}
