package search

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pith/pith/internal/base/rawjson"
)

var catalog = []Document{
	{Server: "github", Name: "create_issue_comment", Description: "Create a comment on an issue."},
	{Server: "github", Name: "create_issue", Description: "Open a ticket in a repository."},
	{Server: "github", Name: "list_issues", Description: "Show tickets.", Parameters: "milestone"},
	{Server: "github", Name: "issues_report", Description: "Issues, issues and more issues."},
	{Server: "gitlab", Name: "create_issue", Description: "Create an issue."},
	{Server: "filesystem", Name: "delete_directory", Description: "Delete a directory."},
	{Server: "filesystem", Name: "getHTTPHeaders", Description: "Headers of URLs, as on YouTube."},
	{Server: "cluster", Name: "apply", Description: "Apply a configuration.", ServerDescription: "Kubernetes"},
	{Server: "地图", Name: "lookup", Description: "查询城市天气预报"},
	{Server: "misc", Name: "hon", Description: "ニュースを検索します"},
	{Server: "misc", Name: "chaek", Description: "도서를 검색합니다"},
	{Server: "misc", Name: "order", Description: "Commander un café"},
	{Server: "misc", Name: "whoami"},
	{Server: "misc", Name: "pull_request_read"},
	{Server: "misc", Name: "airqualityindex"},
}

func TestSearch(t *testing.T) {
	x := NewIndex(catalog)
	for query, want := range map[string]string{
		"create_issue_comment":      "github/create_issue_comment",
		"github/create_issue":       "github/create_issue",
		"gitlab_create_issue":       "gitlab/create_issue",
		" GitHub createIssue ":      "github/create_issue",
		"issues":                    "github/list_issues", // a suffix beats any score
		"creating issues on gitlab": "gitlab/create_issue",
		"by milestones":             "github/list_issues",
		"remove a folder":           "filesystem/delete_directory",
		"http header":               "filesystem/getHTTPHeaders",
		"youtube":                   "filesystem/getHTTPHeaders",
		"file system deletion":      "filesystem/delete_directory",
		"k8s":                       "cluster/apply",
		"kuberentes":                "cluster/apply",
		"configur":                  "cluster/apply",
		"quality":                   "misc/airqualityindex",
		"明天的天气":                     "地图/lookup",
		"城":                         "地图/lookup",
		"weather":                   "地图/lookup",
		"删除目录":                      "filesystem/delete_directory",
		"ﾆｭｰｽ":                      "misc/hon",
		"도서 검색":                     "misc/chaek",
		"CAFE":                      "misc/order",
		"ｃａｆｅ\u0301":                "misc/order",
		"my PRs":                    "misc/pull_request_read",
		"purge it":                  "filesystem/delete_directory",
		"get rid of it":             "filesystem/delete_directory",
		"file a bug on gitlab":      "gitlab/create_issue",
		"my pods":                   "cluster/apply",
		"removal":                   "filesystem/delete_directory",
		"https://example.com":       "filesystem/getHTTPHeaders",
		"who am I":                  "misc/whoami",
	} {
		hits := x.Search(query, 1, nil)
		if len(hits) != 1 || catalog[hits[0].Doc].Server+"/"+catalog[hits[0].Doc].Name != want {
			t.Errorf("%q: got %v, want %s", query, hits, want)
		}
	}
	for _, query := range []string{"", "  ", "the of", "zebra", "?!", "qwfp zxcv", "#", "good news"} {
		if hits := x.Search(query, 5, nil); len(hits) > 0 {
			t.Errorf("%q: got %v", query, hits)
		}
	}
	if hits := NewIndex(nil).Search("issue", 5, nil); len(hits) > 0 {
		t.Errorf("an empty index gave %v", hits)
	}
}

func TestLimitAndFilterOnlyCutTheRanking(t *testing.T) {
	text := rapid.StringMatching(`((get|issue|issues|file|Url|天气)[ _]?){0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		docs := make([]Document, rapid.IntRange(0, 30).Draw(t, "count"))
		for i := range docs {
			docs[i] = Document{Name: text.Draw(t, "name"), Description: text.Draw(t, "description"), Server: fmt.Sprint(i % 3)}
		}
		x, query, limit := NewIndex(docs), text.Draw(t, "query"), rapid.IntRange(0, 6).Draw(t, "limit")
		want := slices.DeleteFunc(x.Search(query, math.MaxInt, nil), func(hit Hit) bool { return hit.Doc%2 == 1 })
		if got := x.Search(query, limit, func(doc int) bool { return doc%2 == 0 }); !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("got %v, want the start of %v", got, want)
		}
	})
}

func TestManyDistinctWords(t *testing.T) {
	var words []string
	for i := range 3000 {
		words = append(words, fmt.Sprintf("q%c%c%c", 'b'+i%20, 'b'+i/20%20, 'b'+i/400)+strings.Repeat("z", i%9))
	}
	x := NewIndex([]Document{{Description: strings.Join(words, " ")}})
	for _, word := range words {
		if !x.has(word) || x.has(word+"a") {
			t.Fatalf("the vocabulary is wrong about %q", word)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"list_issues", "get_issue", "create_issue", "list_commits", "getFileContents", "search_code", "id", "查询天气"}
	for name, want := range map[string]string{
		"list_issue":        "list_issues",
		"lsit_issues":       "list_issues",
		"ListIssues":        "list_issues",
		"issues_list":       "list_issues",
		"get_file_content":  "getFileContents",
		"github_get_issue":  "get_issue",
		"commits":           "list_commits",
		"search_repository": "",
		"天气":                "查询天气",
		"weather":           "",
		"x":                 "",
		"":                  "",
	} {
		if got := strings.Join(Nearest(name, names, 1), " "); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestParameters(t *testing.T) {
	got := Parameters(rawjson.Value(`{"properties":{"sort":{"description":"The order","enum":["asc",1]},"rows":{"items":{"$ref":"#/$defs/row"}}},
	 "$defs":{"row":{"properties":{"cell":{"type":"string"}}},"unused":{"description":"never"}}}`))
	if got = strings.Join(strings.Fields(got), " "); got != "sort The order asc rows cell" {
		t.Errorf("got %q", got)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("getHTTPUrl", "查询 café x86_64 ies \xff", "get-http URLs 天")
	f.Fuzz(func(t *testing.T, name, description, query string) {
		x := NewIndex(append([]Document{{Name: name, Description: description}}, catalog...))
		for _, hit := range x.Search(query, 5, nil) {
			if !(hit.Score > 0) || math.IsInf(hit.Score, 0) {
				t.Errorf("score %v", hit.Score)
			}
		}
		if hits := x.Search(name, 1, nil); strings.TrimSpace(name) != "" && (len(hits) == 0 || hits[0].Doc != 0 && nameMatch(name, x.docs[hits[0].Doc]) != exactly) {
			t.Errorf("its own name finds %v", hits)
		}
		if near := Nearest(query, []string{name, description}, 1); len(near) > 1 {
			t.Errorf("near %q", near)
		}
	})
}

func TestADeprecatedToolYieldsToItsSuccessor(t *testing.T) {
	x := NewIndex([]Document{
		{Name: "send_mail", Description: "Send a mail. DEPRECATED: use send_mail_message."},
		{Name: "send_mail_message", Description: "Send a mail. The cc parameter is deprecated."},
	})
	for query, want := range map[string]int{"send a mail": 1, "send_mail": 0} {
		if got := x.Search(query, 1, nil)[0].Doc; got != want {
			t.Errorf("%q finds tool %d, want %d", query, got, want)
		}
	}
}

func TestOrder(t *testing.T) {
	for name, test := range map[string]struct {
		query, want string
		docs        []Document
	}{
		"the rest of a matching server follows, and no other": {"invoice", "invoice refund", []Document{
			{Server: "a", Name: "refund"}, {Server: "a", Name: "invoice"}, {Server: "b", Name: "paint"},
		}},
		"a lone server adds nothing": {"invoice", "invoice", []Document{{Server: "a", Name: "refund"}, {Server: "a", Name: "invoice"}}},
		"a skill brings no other":    {"invoice", "invoice", []Document{{Name: "refund"}, {Name: "invoice"}, {Server: "a", Name: "paint"}}},
		"another server comes before a third tool": {"an invoice", "invoice_ab invoice_cd invoice_gh invoice_ef", []Document{
			{Server: "a", Name: "invoice_ab"}, {Server: "a", Name: "invoice_cd"}, {Server: "a", Name: "invoice_ef"}, {Server: "b", Name: "invoice_gh"},
		}},
		"deleting is not assumed": {"an invoice", "pay_invoice delete_invoice", []Document{{Name: "delete_invoice"}, {Name: "pay_invoice"}}},
		"deleting is asked for":   {"purge an invoice", "delete_invoice pay_invoice", []Document{{Name: "pay_invoice"}, {Name: "delete_invoice"}}},
		"a name stands in for a foreign description": {"an invoice", "invoice_cd invoice_ab", []Document{
			{Name: "invoice_ab", Description: "One bill"}, {Name: "invoice_cd", Description: "Один счёт"},
		}},
		"a word does not take the synonyms of its stem": {"terminal", "shell", []Document{{Name: "kill"}, {Name: "shell"}}},
		"a task's word leads one way":                   {"delete", "", []Document{{Name: "purge"}}},
	} {
		var got []string
		for _, hit := range NewIndex(test.docs).Search(test.query, 10, nil) {
			got = append(got, test.docs[hit.Doc].Name)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: %q finds %v, want %s", name, test.query, got, test.want)
		}
	}
}

func TestThesaurusHoldsOnlyWordsThatCanMatch(t *testing.T) {
	for _, entry := range strings.Fields(strings.NewReplacer(">", " ", "-", " ").Replace(synonyms + toolWords)) {
		if !NewIndex([]Document{{Name: entry}}).has(entry) {
			t.Errorf("no text splits into %q", entry)
		}
	}
}
