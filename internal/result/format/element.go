package format

import (
	"slices"
	"strings"
)

// element is a node of the accessibility tree.
type element struct {
	role, name, text, states, url string
	ref                           string // its own, and then those of the texts that its name repeats
	indent                        int
	pointer                       bool
	kids                          []*element
}

// readElement reads a line as Playwright writes it, - link "Home" [ref=e5]: text,
// or as Chrome DevTools does, uid=1_5 link "Home" url="/".
func readElement(line string) (e element, ok bool) {
	e.indent = indentOf(line)
	rest := strings.TrimRight(line[e.indent:], " ")
	if after, found := strings.CutPrefix(rest, "uid="); found {
		e.ref, rest, _ = strings.Cut(after, " ")
		e.readAttributes(rest)
		return e, e.ref != ""
	}
	if rest == "ignored" && e.indent > 0 {
		return element{indent: e.indent, role: rest}, true
	}
	if rest, ok = strings.CutPrefix(rest, "- "); !ok || rest == "" {
		return e, false
	}
	if rest[0] == '\'' {
		end := closingQuote(rest)
		rest = strings.ReplaceAll(rest[1:end], "''", "'") + rest[min(end+1, len(rest)):]
	}
	end := strings.IndexAny(rest+" ", " :")
	if e.role, rest = rest[:end], strings.TrimPrefix(rest[end:], " "); strings.HasPrefix(rest, `"`) {
		end = closingQuote(rest)
		e.name, rest = unescape(rest[1:end]), strings.TrimPrefix(rest[min(end+1, len(rest)):], " ")
	}
	for strings.HasPrefix(rest, "[") && strings.Contains(rest, "]") {
		var marks string
		marks, rest, _ = strings.Cut(rest[1:], "]")
		for mark := range strings.SplitSeq(marks, ", ") {
			if ref, isRef := strings.CutPrefix(mark, "ref="); isRef {
				e.ref = ref
			} else if mark == "cursor=pointer" {
				e.pointer = true
			} else {
				e.states += " " + mark
			}
		}
		rest = strings.TrimPrefix(rest, " ")
	}
	if e.text = strings.TrimPrefix(strings.TrimPrefix(rest, ":"), " "); len(e.text) > 1 && e.text[0] == '"' && closingQuote(e.text) == len(e.text)-1 {
		e.text = unescape(e.text[1 : len(e.text)-1])
	}
	return e, e.role != "" && (e.ref != "" || (rest == "" || rest[0] == ':') && (e.role[0] == '/' || isRole(e.role)))
}

// closingQuote returns the position of the quote that ends the string which opens text, or its length.
func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[0] == '"' && text[i] == '\\' || text[0] == '\'' && strings.HasPrefix(text[i:], "''") {
			i++
		} else if text[i] == text[0] {
			return i
		}
	}
	return len(text)
}

// readAttributes reads what follows a uid. Quotes in a name are not escaped there.
func (e *element) readAttributes(text string) {
	if !strings.HasPrefix(text, `"`) {
		e.role, text, _ = strings.Cut(text, " ")
	}
	if strings.HasPrefix(text, `"`) && len(text) > 1 {
		end := strings.LastIndexByte(text, '"')
		if assigned := strings.Index(text, `="`); assigned > 0 && !isPlainRole(e.role) {
			end = strings.LastIndexByte(text[:assigned], '"')
		}
		if end > 0 {
			e.name, text = text[1:end], text[end+1:]
		}
	}
	if before, rest, found := strings.Cut(" "+text, ` url="`); found {
		e.url, rest, _ = strings.Cut(rest, `"`)
		text = before + rest
	}
	if text = strings.TrimSpace(text); text != "" && (e.role != "listitem" || !strings.HasPrefix(text, "level=") || strings.Contains(text, " ")) {
		e.states = " " + text
	}
}

// isPlainRole reports whether a role says no more than that there is text.
func isPlainRole(role string) bool {
	switch role {
	case "", "generic", "text", "StaticText", "InlineTextBox", "LabelText", "ListMarker", "none", "ignored", "paragraph", "strong", "emphasis", "listitem", "cell", "gridcell", "LayoutTableCell":
		return true
	}
	return false
}

func isControl(role string) bool {
	return role == "button" || role == "tab" || role == "switch" || role == "radio" || role == "slider" || role == "spinbutton" || strings.HasSuffix(role, "box")
}

func isCell(role string) bool {
	return strings.HasSuffix(role, "cell") || role == "columnheader" || role == "rowheader"
}

var otherRoles = strings.Fields(`alert alertdialog application article banner blockquote caption code complementary contentinfo definition deletion dialog document figure form
	grid group heading iframe img insertion link list log main mark math menu menubar menuitem navigation note option progressbar radiogroup region row rowgroup search separator
	status subscript superscript table tablist tabpanel term time toolbar tooltip tree treeitem`)

func isRole(word string) bool {
	return isPlainRole(word) || isControl(word) || isCell(word) || slices.Contains(otherRoles, word)
}
