package gateway

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func joined(n int, line string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(line))
	}
	return text.String()
}

func TestRetrievalGivesTheRowsAndFiltersThatAViewNames(t *testing.T) {
	c := newPlace(t, mock("m", "")).serve("--agent", "cline")
	for name, text := range map[string]string{
		"CSV":         "id,name\n" + joined(900, "#,item#x\n"),
		"two tables":  "| id | name |\n|---|---|\n" + joined(500, "| # | item#x |\n") + "\n| no | ref |\n|---|---|\n" + joined(500, "| # | other#x |\n"),
		"YAML":        "items:\n" + joined(900, "  - id: #\n    name: item#x\n    note: n#\n"),
		"Python":      "Rows: [" + joined(900, "{'id': #, 'name': 'item#x'}, ") + "]",
		"spreadsheet": `{"cells":[` + strings.TrimSuffix(joined(900, `{"address":"A@","value":#},{"address":"B@","value":"item#x"},`), ",") + "]}",
	} {
		view := c.call("m_say", textInput(text))
		ask := func(query string) string {
			return c.call("pith_retrieve", `{"handle":"`+handleIn(t, view)+`",`+query+`}`)
		}
		equal(t, name+" fits the agent's cap", len(view) <= 8000, true)
		rows := regexp.MustCompile(`(?m)^(\d+),.*,(\w+x)\b`).FindAllStringSubmatch(view, -1)
		last := rows[len(rows)-1]
		testkit.Contains(t, ask(`"limit":1,"offset":`+last[1]), last[2])
		testkit.Contains(t, ask(`"jq":"$rows[`+last[1]+`]"`), last[2])
		testkit.Contains(t, ask(`"jq":`+testkit.Quote(regexp.MustCompile(`such as (.*)\), grep`).FindStringSubmatch(view)[1])), "item0x")
	}
}

func TestAFirstPageLeadsToTheRest(t *testing.T) {
	p := newPlace(t, mock("m", ""))
	c := p.serve("--agent", "cline")
	page := "<!doctype html><body>" + joined(300, "<h2 class=a>Part #</h2><p>On day # we moved the jars to the school, and then we went home.</p>")
	view := c.call("m_say", textInput(page))
	equal(t, "the page fits the agent's cap", len(view) <= 8000, true)
	ask := func(offset string) string {
		return c.call("pith_retrieve", `{"handle":"`+handleIn(t, view)+`","limit":6,"offset":`+offset+`}`)
	}
	testkit.Contains(t, ask(regexp.MustCompile(`offset=(\d+)`).FindStringSubmatch(view)[1]), fmt.Sprintf("On day %d ", strings.Count(view, "On day")))
	entry := regexp.MustCompile(`\n(\d+): (## Part \d+)\n`).FindStringSubmatch(view)
	equal(t, "the outline's offset", strings.HasPrefix(ask(entry[1]), entry[2]+"\n"), true)
	equal(t, "the original", p.run("retrieve", handleIn(t, view)), page)

	prose := joined(3000, "On day # we moved the jars to the school, and then we went home.\n")
	p.write("result", `{"content":[{"type":"text","text":`+testkit.Quote(prose)+`}]}`)
	equal(t, "in the shell", strings.TrimSpace(p.run("call", "m", "raw_file", "--no-daemon", "--text", "result")), strings.TrimSpace(prose))
}

func TestAFailedCallsLogIsFolded(t *testing.T) {
	h := newPlace(t, mock("m", "")).raw()
	log := joined(900, "10:00:00 INFO copied block # to the mirror\n") + "10:00:01 ERROR disk full"
	answer := h.Call("m_raw", textInput(`{"content":[{"type":"text","text":`+testkit.Quote(log)+`}],"isError":true}`))
	equal(t, "it failed", answer.Failed(), true)
	testkit.Contains(t, answer.Text(), "ERROR disk full", " of 901 lines", "pith_retrieve handle=")
}
