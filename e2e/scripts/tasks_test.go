package scripts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/testkit"
)

// model stands for one that makes no mistake. It counts what it writes and reads, and its calls.
type model struct {
	t             *testing.T
	host          *testkit.Host
	tokens, turns int
}

func (m *model) count(tool, arguments string, answer testkit.Message) string {
	m.t.Helper()
	if answer.Failed() {
		m.t.Fatalf("%s: %s", tool, answer.Text())
	}
	m.turns, m.tokens = m.turns+1, m.tokens+tokens.Count(tool+arguments)+tokens.Count(answer.Text())
	return answer.Text()
}

// plain calls a server's tool as it would without pith.
func (m *model) plain(tool, arguments string) string {
	m.t.Helper()
	return m.count(tool, arguments, m.host.Call("pith_call", `{"raw":true,"tool":"`+tool+`","arguments":`+arguments+`}`))
}

func (m *model) own(tool, arguments string) string {
	m.t.Helper()
	return m.count(tool, arguments, m.host.Call(tool, arguments))
}

func (m *model) store(tool, arguments string) (handle string) {
	m.t.Helper()
	return handlePattern.FindStringSubmatch(m.own("pith_call_readonly", `{"tool":"`+tool+`","arguments":`+arguments+`,"store":true}`))[1]
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type graph struct {
	Entities []struct {
		Name, EntityType string
		Observations     []string
	}
}

type page struct {
	Orders []struct {
		Customer, State string
		Total           int
	}
	Next string
}

// seed writes 200 customers for the memory server, and for the other 300 orders on 6 pages, 30 notes and a report.
func seed(t *testing.T, home string) {
	var customers, report strings.Builder
	for i := range 200 {
		fmt.Fprintf(&customers, `{"type":"entity","name":"Customer %d","entityType":%q,"observations":["joined in %d"]}`+"\n", i, []string{"retail", "trade", "partner"}[i%3], 1990+i%35)
		fmt.Fprintf(&report, "Depot %d shipped %d parcels in week %d, and %d came back.\n", i%13, i*37%900, i%52, i%7)
	}
	write(t, home, "memory.jsonl", customers.String())
	write(t, home, "files/report.txt", report.String())
	for p := range 6 {
		var orders []string
		for i := p * 50; i < p*50+50; i++ {
			orders = append(orders, fmt.Sprintf(`{"id":%d,"customer":"Customer %d","state":%q,"total":%d}`, 7000+i, i*7%200, []string{"paid", "open", "paid", "late"}[i*i%7%4], i*53%400))
		}
		next := map[bool]string{true: fmt.Sprintf("orders-%d.json", p+1)}[p < 5]
		write(t, home, fmt.Sprintf("files/orders-%d.json", p), fmt.Sprintf(`{"orders":[%s],"next":%q}`, strings.Join(orders, ","), next))
	}
	for i := range 30 {
		write(t, home, fmt.Sprintf("files/notes/%d.txt", i), strings.Repeat("note ", i*i%41))
	}
}

// Each task is done both ways on the same real servers, and must come out the same.
// go test -v prints the table of docs/performance.md.
func TestTasks(t *testing.T) {
	t.Parallel()
	testkit.SkipHeavy(t)
	home := t.TempDir()
	seed(t, home)
	pith(t, home, "add", "files", "--", testkit.Tool(t, "mcp-server-filesystem"), "files")
	pith(t, home, "add", "memory", "-e", "MEMORY_FILE_PATH="+filepath.Join(home, "memory.jsonl"), "--", testkit.Tool(t, "mcp-server-memory"))
	host := testkit.Connect(t, testkit.Pith(t, home, "serve", "--agent", "claude-code"))
	file := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(home, name))
		return string(text)
	}
	// observed returns what the memory server has last been told of a customer.
	observed := func(name string) string {
		found := decode[graph](t, (&model{t: t, host: host}).plain("memory_open_nodes", `{"names":["`+name+`"]}`)).Entities[0].Observations
		return found[len(found)-1]
	}
	for _, task := range []struct {
		name        string
		movesData   bool
		plain, pith func(*model) string
	}{{"200 rows into a CSV file", true, func(m *model) string {
		var rows []string
		for _, e := range decode[graph](t, m.plain("memory_read_graph", `{}`)).Entities {
			rows = append(rows, fmt.Sprintf("%q,%q,%q", e.Name, e.EntityType, e.Observations[0]))
		}
		m.plain("files_write_file", `{"path":"plain.csv","content":`+testkit.Quote(strings.Join(rows, "\n"))+`}`)
		return file("files/plain.csv")
	}, func(m *model) string {
		m.own("pith_call", `{"tool":"files_write_file","arguments":{"path":"pith.csv","content":{"$from":"`+m.store("memory_read_graph", `{}`)+
			`","jq":".entities[]|[.name,.entityType,.observations[0]]|@csv"}}}`)
		return file("files/pith.csv")
	}}, {"A join of two servers' results", false, func(m *model) string {
		kinds, total := map[string]string{}, 0
		for _, e := range decode[graph](t, m.plain("memory_read_graph", `{}`)).Entities {
			kinds[e.Name] = e.EntityType
		}
		for _, order := range decode[page](t, m.plain("files_read_text_file", `{"path":"orders-0.json"}`)).Orders {
			if kinds[order.Customer] == "trade" {
				total += order.Total
			}
		}
		return strconv.Itoa(total)
	}, func(m *model) string {
		return m.own("pith_run_readonly", code(`const [graph, file] = await Promise.all([tools.memory.read_graph(), tools.files.read_text_file({path: "orders-0.json"})])
const trade = new Set(graph.entities.filter(e => e.entityType == "trade").map(e => e.name))
return JSON.parse(file.content).orders.filter(o => trade.has(o.customer)).reduce((sum, o) => sum + o.total, 0)`))
	}}, {"A file into another server's field", true, func(m *model) string {
		text := m.plain("files_read_text_file", `{"path":"report.txt"}`)
		m.plain("memory_add_observations", `{"observations":[{"entityName":"Customer 1","contents":[`+testkit.Quote(text)+`]}]}`)
		return observed("Customer 1")
	}, func(m *model) string {
		// The server answers with all that it was sent, so that is stored too.
		m.own("pith_call", `{"tool":"memory_add_observations","store":true,"arguments":{"observations":[{"entityName":"Customer 2","contents":[{"$from":"`+
			m.store("files_read_text_file", `{"path":"report.txt"}`)+`"}]}]}}`)
		return observed("Customer 2")
	}}, {"A loop over 30 items", false, func(m *model) string {
		total := 0
		for _, name := range regexp.MustCompile(`\d+\.txt`).FindAllString(m.plain("files_list_directory", `{"path":"notes"}`), -1) {
			size, _ := strconv.Atoi(strings.Fields(m.plain("files_get_file_info", `{"path":"notes/`+name+`"}`))[1])
			total += size
		}
		return strconv.Itoa(total)
	}, func(m *model) string {
		return m.own("pith_run_readonly", code(`const names = (await tools.files.list_directory({path: "notes"})).content.match(/\d+\.txt/g)
const infos = await Promise.all(names.map(name => tools.files.get_file_info({path: "notes/" + name})))
return infos.reduce((sum, info) => sum + +info.content.match(/size: (\d+)/)[1], 0)`))
	}}, {"A count over 6 pages", false, func(m *model) string {
		open := 0
		for p := (page{Next: "orders-0.json"}); p.Next != ""; {
			p = decode[page](t, m.plain("files_read_text_file", `{"path":"`+p.Next+`"}`))
			for _, order := range p.Orders {
				if order.State == "open" {
					open++
				}
			}
		}
		return strconv.Itoa(open)
	}, func(m *model) string {
		return m.own("pith_run_readonly", code(`let open = 0
for (let path = "orders-0.json"; path; ) {
  const page = JSON.parse((await tools.files.read_text_file({path})).content)
  open += page.orders.filter(o => o.state == "open").length
  path = page.next
}
return open`))
	}}} {
		plain, with := &model{t: t, host: host}, &model{t: t, host: host}
		want, got := task.plain(plain), strings.TrimSuffix(task.pith(with), "\n[end]")
		if got != want || len(want) < 2 {
			t.Errorf("%s: got %.300q, want %.300q", task.name, got, want)
		}
		if task.movesData && with.tokens*10 > plain.tokens || with.tokens >= plain.tokens || with.turns > plain.turns {
			t.Errorf("%s saves too little", task.name)
		}
		t.Logf("| %s | %d in %d | %d in %d | %.3f |", task.name, plain.tokens, plain.turns, with.tokens, with.turns, float64(with.tokens)/float64(plain.tokens))
	}
}
