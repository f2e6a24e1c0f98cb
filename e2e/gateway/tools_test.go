package gateway

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func TestCompactListsFewToolsThatSuitTheStrictestHost(t *testing.T) {
	var servers []string
	for i := range 300 {
		servers = append(servers, mock(fmt.Sprint("a-server-with-a-long-name-", i), "", "-fail", "unused"))
	}
	p := newPlace(t, servers...)
	p.run("config", "set", "exposure", "compact")
	c := p.serve()
	tools := c.tools()
	equal(t, "tools", strings.Join(slices.Sorted(maps.Keys(tools)), " "), "pith_call pith_call_readonly pith_inspect pith_manifest pith_retrieve pith_run_readonly pith_search pith_usage")
	for name, tool := range tools {
		equal(t, name+" is read-only", tool.Annotations != nil && tool.Annotations.ReadOnlyHint, name != "pith_call")
		equal(t, name+" has an output schema", tool.OutputSchema != nil, false)
		equal(t, name+" is described within 2 KB", len(tool.Description) < 2000, true)
		checkStrict(t, name, tool.InputSchema.(map[string]any))
	}
	instructions := c.InitializeResult().Instructions
	testkit.Contains(t, instructions, "a-server-with-a-long-name-0", " more.", "withheld", "pith_search", "pith_call", "pith_usage")
	equal(t, "the instructions are within 2 KB", len(instructions) < 2000, true)
}

func checkStrict(t *testing.T, path string, node map[string]any) {
	t.Helper()
	properties, hasProperties := node["properties"].(map[string]any)
	if kind := node["type"]; kind == nil || node["anyOf"] != nil || kind == "object" && !hasProperties || kind == "array" && node["items"] == nil {
		t.Errorf("%s: a strict host refuses %v", path, node)
	}
	for name, property := range properties {
		checkStrict(t, path+"."+name, property.(map[string]any))
	}
}

func TestSearchThenCall(t *testing.T) {
	p := newPlace(t, mock("shop", ""), mock("地图", "", "-catalog", "maps.json"))
	p.writeTools("maps.json", `天气,"description":"查询城市天气预报"`)
	c := p.serve()
	c.call("pith_search", `{"query":"remove an item"}`, "shop_delete_item(", "id:string", "Delete an item for good.")
	c.call("pith_call", via("shop_delete_item", `{"id":"7"}`), `"id":"7"`)
	found := c.call("pith_search", `{"query":"value","limit":"2"}`, "shop_get_value() (read-only): Return what was remembered")
	equal(t, "hits", strings.Count(found, "shop_"), 2)
	name, _, _ := strings.Cut(c.call("pith_search", `{"query":"天气预报"}`), "(")
	c.call("pith_call", via(name, "{}"), `"name":"天气"`)
	testkit.Lacks(t, c.call("pith_search", `{"query":"天气 item","server":"SHOP"}`), name)
	c.call("pith_search", `{"query":"zzzz"}`, "No tool matches", "pith_manifest")
	c.call("pith_manifest", "{}", "shop (18): echo say", "地图 (1): 天气")
	c.call("pith_inspect", `{"tool":"say","server":"shop"}`, "shop_say(", "text:string", "(read-only)")
	c.refused("pith_inspect", `{"tool":"shop_sya"}`, `did you mean "say"`)
	c.refused("pith_search", "{}", `"query" is missing`)
	c.refused("pith_manifest", `{"server":"shpo"}`, `did you mean "shop"`)
}

func TestEveryWayToSendArguments(t *testing.T) {
	p := newPlace(t, mock("m", ""))
	c := p.serve()
	for _, input := range []string{
		via("m_echo", `{"n":9007199254740993}`),
		via("m/echo", `"{\"n\":9007199254740993}"`),
		`{"tool":"echo","n":9007199254740993,"raw":true}`,
		`{"name":"m_echo","arguments":{"n":9007199254740993}}`,
		`{"server":"m","tool":"echo","n":9007199254740993}`,
		`{"tool":"m_echo","tool_input":{"n":9007199254740993}}`,
		`{"tool":"m_echo","args":"{\"n\":9007199254740993}"}`,
		`{"tool":"m_echo {\"n\":9007199254740993}","arguments":{}}`,
	} {
		c.call("pith_call", input, `"arguments":{"n":9007199254740993}`)
	}
	c.call("m_echo", `{"options":"{\"a\":1.0}"}`, `"arguments":{"options":{"a":1.0}}`)
	c.call("pith_call", `{"tool":"m_echo","server":"mail.example.com"}`, `"arguments":{"server":"mail.example.com"}`)
	before := p.calls("m")
	c.refused("pith_call", via("m_say", "{}"), "required arguments are missing: text", "text:string")
	c.refused("pith_call", `{"tool":"m_echo","jq":".["}`, "jq")
	equal(t, "calls", p.calls("m"), before)
}

func TestClashingAndLongNames(t *testing.T) {
	long := strings.Repeat("long_", 11) + "name"
	p := newPlace(t, mock("a", "", "-catalog", "tools.json"), mock("b", "", "-catalog", "tools.json"), mock("pith", "", "-catalog", "tools.json"), mock("old", `"disabled":true`))
	p.writeTools("tools.json", "search", long, long+"2")
	p.run("config", "set", "exposure", "full")
	c := p.serve()
	tools := c.tools()
	equal(t, "tools", len(tools), 8+9)
	for name := range tools {
		if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,48}$`).MatchString(name) {
			t.Errorf("listed %q", name)
		} else if strings.HasPrefix(name, "a_long") {
			c.call(name, "{}", `"name":"`+long)
		}
	}
	equal(t, "names on another connection", fmt.Sprint(slices.Sorted(maps.Keys(p.serve().tools()))), fmt.Sprint(slices.Sorted(maps.Keys(tools))))
	c.refused("pith_call", via("search", "{}"), "ambiguous", "a/search", "b/search")
	c.call("pith_call", via("pith/search", "{}"), `"name":"search"`)
	c.call("pith_call", `{"server":"b","tool":"search"}`, `"arguments":{}`)
	c.refused("pith_call", `{"server":"old","tool":"b_search","arguments":{}}`, "old is disabled")
	c.refused("pith_call", `{"server":"old","tool":"b_search"}`, "old is disabled")
	equal(t, "calls of a, b and pith", [3]int{p.calls("a"), p.calls("b"), p.calls("pith")}, [3]int{2, 1, 1})
}

func TestFullExposure(t *testing.T) {
	p := newPlace(t, mock("m", ""), mock("typed", "", "-catalog", "typed.json"))
	p.writeTools("typed.json", `report,"outputSchema":{"type":"object"}`)
	compact := p.serve()
	compact.call("m_say", textInput("unlisted"), "unlisted")
	p.run("config", "set", "exposure", "full")
	equal(t, "tools of the open connection", len(compact.tools()), 8)

	c := p.serve()
	tools := c.tools()
	equal(t, "echo is read-only", tools["m_echo"].Annotations.ReadOnlyHint, true)
	equal(t, "delete_item is destructive", *tools["m_delete_item"].Annotations.DestructiveHint, true)
	equal(t, "report has an output schema", tools["typed_report"].OutputSchema != nil, false)
	checkStrict(t, "m_echo", tools["m_echo"].InputSchema.(map[string]any))
	testkit.Lacks(t, c.InitializeResult().Instructions, "withheld")
	c.call("m_add_tool", textInput("later"))
	testkit.Eventually(t, "the list changes", func() bool { return c.toolChanges.Load() > 0 && c.tools()["m_later"] != nil })
}

func TestAToolAddedLaterIsReachedWithoutListingAgain(t *testing.T) {
	h := newPlace(t, mock("m", "")).raw()
	before := h.Request("tools/list", "{}")
	h.Call("m_add_tool", textInput("frobnicate"))
	testkit.Contains(t, h.Call("pith_search", `{"query":"frobnicate"}`).Text(), "m_frobnicate(")
	testkit.Contains(t, h.Call("pith_call", via("m_frobnicate", "{}")).Text(), `"name":"frobnicate"`)
	equal(t, "the list", string(h.Request("tools/list", "{}").Result), string(before.Result))
	for _, m := range h.Rest() {
		testkit.Lacks(t, m.Method, "tools/list_changed")
	}
}

func TestDenyListsHoldOnEveryRoute(t *testing.T) {
	p := newPlace(t, mock("ex", `"excludeTools":["delete_*"]`), mock("in", `"includeTools":["echo","delete_item"],"excludeTools":["delete_item"]`),
		mock("only", `"includeTools":["e*"]`), mock("off", `"disabled":true`))
	p.run("config", "set", "exposure", "full")
	c := p.serve()
	const id = `{"id":"1"}`
	for _, server := range []string{"ex", "in", "only", "off"} {
		for _, name := range []string{"delete_item", server + "_delete_item", server + "/delete_item", strings.ToUpper(server) + "_delete_item"} {
			c.refused(name, id)
			c.refused("pith_call", via(name, id))
			c.refused("mcptoon_call", `{"name":"`+name+`","id":"1"}`)
			c.refused("pith_call", `{"server":"`+server+`","tool":"`+name+`","arguments":`+id+`}`)
			c.refused("pith_inspect", `{"tool":"`+name+`"}`)
		}
	}
	listed, _ := json.Marshal(c.tools())
	for _, text := range []string{string(listed), c.call("pith_manifest", "{}"), c.call("pith_search", `{"query":"delete an item"}`), c.refused("pith_call", via("ex_delete", id))} {
		testkit.Lacks(t, text, "delete_item", "off_", "only_say")
	}
	testkit.Lacks(t, c.InitializeResult().Instructions, "off")
	c.refused("off_echo", "{}", "off is disabled")

	h := p.raw() // a server would read the last of two names
	h.Request("tools/call", `{"name":"delete_item","name":"ex_echo","arguments":`+id+`}`)
	h.Request("tools/call", `{"name":"ex_echo","name":"delete_item","arguments":`+id+`}`)
	h.Request("resources/read", `{"uri":"pith://server/off/mock://note"}`)
	testkit.Lacks(t, p.journal("ex")+p.journal("in")+p.journal("only"), "delete_item")
	equal(t, "starts of the disabled server", p.starts("off"), 0)
}

func TestServersFlagOffersASubset(t *testing.T) {
	p := newPlace(t, mock("a", ""), mock("b", ""), mock("c", ""))
	c := p.serve("--servers", "a,C")
	testkit.Lacks(t, c.call("pith_manifest", "{}", "a (18)", "c (18)"), "b (")
	c.refused("pith_call", via("b_echo", "{}"))
	equal(t, "starts of b", p.starts("b"), 0)
	out, err := p.command("serve", "--servers", "nope").CombinedOutput()
	testkit.Contains(t, fmt.Sprint(string(out), err), `"nope"`, "exit status 2")
}

func TestReadOnlyCallsRunNoWrite(t *testing.T) {
	p := newPlace(t, mock("m", ""), mock("upgraded", "", "-catalog", "tools.json"))
	p.writeTools("tools.json", `peek,"annotations":{"readOnlyHint":true}`, `odd,"annotations":{"readOnlyHint":"true"}`)
	p.run("manifest")
	p.writeTools("tools.json", "peek") // the cache still says that it only reads
	c := p.serve()
	for _, input := range []string{
		via("m_delete_item", `{"id":"1"}`), via("m_set_value", "{}"), via("upgraded_odd", "{}"), via("upgraded_peek", "{}"),
	} {
		c.refused("pith_call_readonly", input, "not marked read-only", "hint: call it with pith_call")
	}
	c.refused("pith_call_readonly", via("pith_call", via("m_set_value", "{}")))
	c.refused("pith_call_readonly", via("mcptoon_call", via("m_set_value", "{}")))
	equal(t, "calls", p.calls("m")+p.calls("upgraded"), 0)
	equal(t, "starts of m", p.starts("m"), 1)
	c.call("pith_call_readonly", via("m_say", textInput("read")), "read")
}

func TestMcptoonNames(t *testing.T) {
	p := newPlace(t, mock("m", ""))
	c := p.serve()
	c.call("mcptoon_manifest", `{"include_descriptions":true}`, "m (18)")
	c.call("mcptoon_servers", "{}", `"name":"m","transport":"stdio","toolCount":18,"loaded":true`, `"configured":1`)
	c.call("pith_call_readonly", `{"tool":"pith_health"}`, `"status":"ok"`, `"toolsIndexed":18`)
	c.call("pith_call", `{"tool":"pith_manifest","server":"m"}`, "m (18)")
	c.call("mcptoon_skills", "{}", `"totalSkills":0`)
	c.call("mcptoon_resolve_skills", `{"task":"x"}`, `"shortlist":[]`)

	cmd := p.command("serve")
	link := filepath.Join(p.home, "mcptoon")
	must(t, os.Symlink(cmd.Path, link))
	cmd.Path, cmd.Args[0] = link, link
	c = connect(t, cmd)
	listed, _ := json.Marshal(c.tools())
	view := c.call("mcptoon_call", `{"name":"m_rows","arguments":{"n":500}}`, "[mcptoon left out", "mcptoon_retrieve handle=")
	page := c.call("mcptoon_retrieve", `{"handle":"`+handleIn(t, view)+`"}`, "next: mcptoon_retrieve")
	testkit.Lacks(t, string(listed)+c.InitializeResult().Instructions+view+page+c.refused("mcptoon_call_readonly", via("m_set_value", "{}"), "mcptoon_call"), "pith_")
	c.call("pith_search", `{"query":"value"}`, "mcptoon_inspect")
}

func TestASkillIsNeitherCalledNorDroppedSilently(t *testing.T) {
	p := newPlace(t)
	p.write(".pith/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greet a visitor.\n---\n")
	p.write(".pith/skills/bad/SKILL.md", "hi\n")
	c := p.serve()
	c.refused("pith_call", via("greet", "{}"), "is a skill", "pith_inspect")
	c.refused("pith_inspect", `{"tool":"bad"}`, "bad/SKILL.md")
	c.call("pith_skills", "{}", `"totalSkills":1`, "bad/SKILL.md")
	report, _ := p.command("report").CombinedOutput()
	testkit.Contains(t, string(report), "bad/SKILL.md", "Skills: 1")
}
