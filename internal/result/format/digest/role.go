package digest

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
)

// role is what a field is for, going by its name.
type role uint8

const (
	plain     role = iota
	identity       // id, key, number
	reference      // user_id: an id, but perhaps of something else
	label          // name, title
	message        // a line of text that may report trouble
	body           // long text
	state
	class   // type, kind
	fault   // error: bad when it is set
	success // ok: bad when it is false
	exit    // exit_code: bad when it is not 0
	timestamp
	amount  // price, size, done: what a row is measured by
	paging  // cursors and totals
	address // the link that a person would open
	noise   // avatars, etags
)

// words returns the letters and digits of name in lower case, where its first
// word ends among them, and where its last word starts.
func words(buffer []byte, name string) (letters []byte, firstEnd, lastStart int) {
	letters, last := buffer, byte(' ')
	inWord := func(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c >= 0x80 }
	for i := range len(name) {
		c := name[i]
		upper := c-'A' < 26
		if inWord(c) && len(letters) > 0 && (!inWord(last) || upper && last-'a' < 26) {
			firstEnd, lastStart = cmp.Or(firstEnd, len(letters)), len(letters)
		}
		if last = c; upper {
			letters = append(letters, c|0x20)
		} else if inWord(c) {
			letters = append(letters, c)
		}
	}
	return letters, firstEnd, lastStart
}

// roleOf returns the role of a field, and whether its whole name says so
// ("name") or only a part ("branch_name").
func roleOf(name string) (r role, exact bool) {
	letters, firstEnd, lastStart := words(make([]byte, 0, 64), name)
	if r = roleOfWord(string(letters)); r != plain || firstEnd == 0 {
		return r, r != plain
	}
	firstWord, lastWord := string(letters[:firstEnd]), string(letters[lastStart:])
	first, last := roleOfWord(firstWord), roleOfWord(lastWord)
	switch {
	case first == noise || last == noise:
		return noise, false
	case first == paging || last == paging:
		return paging, false
	case first == fault && (last == message || last == state || lastWord == "code"), last == fault:
		return fault, false
	case last == identity || firstWord == "id":
		return reference, false
	case firstWord == "date":
		return timestamp, false
	case last == success || last == address || last == class:
		return plain, false
	}
	return last, false
}

func roleOfWord(word string) role {
	switch word {
	case "id", "iid", "uid", "uuid", "guid", "key", "number", "sha", "hash", "oid", "arn", "sku", "identifier", "pk", "pid", "row":
		return identity
	case "name", "title", "summary", "subject", "login", "username", "displayname", "fullname", "path", "filename", "file",
		"label", "names", "image", "slug", "headline", "hostname", "plaintext", "test":
		return label
	case "message", "msg", "text", "output", "log", "line", "reason", "detail", "details", "note", "stdout", "stderr":
		return message
	case "body", "description", "desc", "content", "snippet", "excerpt", "comment", "observations":
		return body
	case "state", "status", "conclusion", "result", "phase", "level", "severity", "priority", "outcome", "health", "action", "statuscode":
		return state
	case "type", "kind", "category", "labels", "tags":
		return class
	case "error", "errors", "err", "exception", "failure", "failures", "failed", "fault", "iserror":
		return fault
	case "ok", "success", "succeeded", "successful", "passed", "healthy", "ready", "valid":
		return success
	case "exitcode", "returncode", "exitstatus", "rc":
		return exit
	case "at", "date", "time", "timestamp", "ts", "created", "updated", "modified", "mtime", "due":
		return timestamp
	case "price", "amount", "close", "cost", "balance", "quantity", "qty", "size", "score", "done", "completed":
		return amount
	case "cursor", "next", "total", "count", "page", "pages", "paging", "pagination", "pageinfo", "offset", "limit", "more", "hasmore", "islast",
		"truncated", "continue", "continuation", "token", "marker", "startat", "maxresults", "nextlink", "incompleteresults", "after", "scrollid",
		"lastevaluatedkey", "odatanextlink", "odatadeltalink", "deltalink", "bookmark", "prev", "remaining", "nbhits", "numfound":
		return paging
	case "htmlurl", "weburl", "permalink", "shorturl", "link":
		return address
	case "nodeid", "etag", "avatar", "gravatar", "icon", "self", "selflink", "expand", "color", "signature", "typename", "class", "managedfields":
		return noise
	}
	return plain
}

// isWrapper reports whether a field only groups a record's own fields, so that
// what it holds is no less important for being nested.
func isWrapper(name string) bool {
	switch strings.ToLower(name) {
	case "fields", "metadata", "attributes", "properties", "node", "data", "_source", "spec", "status", "commit", "profile":
		return true
	}
	return false
}

// namesAuthor reports whether the field says who wrote the record: user, sender_id, author.login.
func (f *field) namesAuthor() bool {
	name := f.name
	if outer, inner, nested := strings.Cut(name, "."); nested && isWrapper(outer) {
		name = inner
	}
	letters, firstEnd, _ := words(nil, name)
	switch string(letters[:cmp.Or(firstEnd, len(letters))]) {
	case "user", "username", "author", "sender", "from", "speaker", "actor":
		return firstEnd == 0 || f.role == label || f.role == identity || f.role == reference
	}
	return false
}

// isIncidental reports whether the field is an id that the record picked up on its
// way, such as client_msg_id or trace_id, and not one by which it is asked for.
func (f *field) isIncidental() bool {
	letters, firstEnd, lastStart := words(nil, f.name)
	switch string(letters[:firstEnd]) {
	case "client":
		return f.role == reference && f.order > 0 && lastStart > firstEnd
	case "correlation", "idempotency", "dedup", "trace", "span":
		return f.role == reference && f.order > 0
	}
	return false
}

// telling reports whether the role says which thing this is, or how it fares.
func (r role) telling() bool {
	return r == identity || r == label || r == state || r == class || r == fault || r == success || r == exit || r == message
}

// trouble rates a scalar in a field of this role.
func (r role) trouble(n *node) fit.Severity {
	bad := false
	switch kind := n.Kind(); {
	case r == fault:
		bad = !isEmpty(n) && n.Raw != "false" && n.Raw != "0" && !strings.EqualFold(n.Raw, `"none"`)
	case r == success:
		bad = kind == 'f'
	case r == exit:
		bad = kind == '0' && n.Raw != "0"
	case r == state && kind == '0':
		code, _ := strconv.Atoi(n.Raw)
		bad = code >= 400 && code < 600
	case kind != '"':
	case r == state, r == class, (r == plain || r == amount) && len(n.Raw) <= 24:
		return fit.Trouble(n.Raw)
	case r == message || r == body || r == plain && strings.Contains(n.Raw[:min(len(n.Raw), 40)], " "):
		// Text that mentions an error is a weaker sign than a status.
		return min(fit.Trouble(n.Raw[:min(len(n.Raw), 400)]), fit.Warning)
	}
	if bad {
		return fit.Failure
	}
	return fit.Calm
}

func isEmpty(n *node) bool {
	return n.Raw == "null" || n.Raw == `""` || !n.IsScalar() && len(n.Kids) == 0
}

func isLink(n *node) bool {
	return strings.HasPrefix(n.Raw, `"http:`) || strings.HasPrefix(n.Raw, `"https:`)
}

func isDate(n *node) bool {
	return len(n.Raw) >= 12 && len(n.Raw) < 40 && n.Raw[0] == '"' && n.Raw[1]-'0' < 10 && n.Raw[5] == '-' && n.Raw[8] == '-'
}

// Identifies reports whether a member says which thing a record is, how it fares or where it is.
func Identifies(member *rawjson.Node) bool {
	r, exact := roleOf(member.Name)
	return r == identity && exact || r == state || r == fault || r == success || isLink(member)
}

// IsLabel reports whether a member is a record's name or title.
func IsLabel(member *rawjson.Node) bool {
	r, exact := roleOf(member.Name)
	return r == label && exact
}
