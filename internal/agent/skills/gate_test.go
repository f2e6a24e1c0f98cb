package skills

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestContentHash(t *testing.T) {
	scratch(t)
	for _, path := range []string{"SKILL.md", "a/b", "a-b", "a.txt", "字", ".env", "a/.x/y", "_index", "__pycache__/c", "a/sync_log.json", ledgerName} {
		put(t, "s/"+path, "<"+path+">\r\n")
	}
	link(t, "a.txt", "s/file-link")
	link(t, "a", "s/folder-link")
	link(t, "gone", "s/broken")
	const hashed = "SKILL.md<SKILL.md>\r\n" + "a-b<a-b>\r\n" + "a.txt<a.txt>\r\n" + "a/b<a/b>\r\n" + "file-link<a.txt>\r\n" + "字<字>\r\n"
	if got, err := contentHash("s"); err != nil || got != fmt.Sprintf("%x", sha256.Sum256([]byte(hashed))) {
		t.Errorf("got %s, %v", got, err)
	}
}

// As Python writes it.
const incumbentLedger = `{
  "Zed": {},
  "a": {
    "at": "2026-01-02 03:04",
    "by": [
      1.0,
      "<é\u001f\t` + "\u2028" + `>"
    ],
    "hash": "HASH",
    "version": "\"1.0\""
  },
  "～": {},
  "😀": {}
}`

func TestLedgerOfAnIncumbent(t *testing.T) {
	scratch(t)
	t.Setenv("MCPTOON_SKILLS_LEDGER", "ledger.json")
	put(t, "src/a/SKILL.md", "---\nname: a\ndescription: d\nmetadata:\n  version: \"1.0\"\n---\n")
	hash, err := contentHash("src/a")
	check(t, err)
	text := strings.Replace(incumbentLedger, "HASH", hash, 1)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		entries, err := parseLedger([]byte(saved))
		check(t, err)
		if got, err := entries.encode(); err != nil || unixLines(string(got)) != text {
			t.Fatalf("got %s, %v", got, err)
		}
	}
	opts := SyncOptions{Source: Source{Dir: "src"}, Views: []string{"view"}, Gate: true}
	put(t, "ledger.json", text)
	runSync(t, opts)
	put(t, "src/a/notes.txt", "changed")
	if c := runSync(t, opts); len(c.Blocked) != 1 {
		t.Errorf("blocked %v", c.Blocked)
	}
	if got, _ := os.ReadFile("ledger.json"); string(got) != text {
		t.Errorf("the ledger became %s", got)
	}
	opts.Force = true
	runSync(t, opts)
	if got, _ := os.ReadFile("ledger.json"); strings.Contains(string(got), hash) || !strings.Contains(string(got), `"version": "\"1.0\""`) || !strings.Contains(string(got), "Zed") {
		t.Errorf("the ledger became %s", got)
	}
}

func FuzzLedger(f *testing.F) {
	for _, seed := range []string{incumbentLedger, "", "null", `{"a":null}`, "[]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := parseLedger(data)
		if err != nil {
			return
		}
		encoded, err := entries.encode()
		check(t, err)
		if again, err := parseLedger(encoded); err != nil || entries == nil || len(again) != len(entries) {
			t.Errorf("%s became %v, %v", encoded, again, err)
		}
	})
}
