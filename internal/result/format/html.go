package format

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/format/table"
)

var (
	htmlDocument = pattern(`(?i)<!doctype html|<html[\s>]`)
	htmlTag      = pattern(`<(/?)([a-zA-Z][\w:-]*)(\s[^<>]*)?/?>`)
	templateMark = pattern(`<\?php|<%|\{%|\{\{[ #.$-]| className=| v-(?:if|for)=| \*ng|(?m)^\s*` + "```")
	webSource    = pattern(`(?i)(?:^|[\s"'=])(?:[\w.~-]*[/\\:])?(?:[\w.~-]+[/\\])*[\w.-]+\.(?:x?html?|vue|svelte|astro|[jt]sx|php|erb|ejs|hbs|j2|tm?pl)\b`)
)

// detectHTML detects a web page, or a part of one, after at most a few lines such as headers.
func detectHTML(t *text) *Document {
	const preamble, examined = 1500, 32 << 10
	top := t.whole[:min(len(t.whole), examined)]
	if !strings.Contains(top[:min(len(top), preamble)], "<") {
		return nil
	}
	start := htmlDocument().FindStringIndex(top[:min(len(top), preamble)])
	if start == nil {
		start = denseMarkup(top)
	}
	if start == nil || start[0] > preamble || !isPreamble(top[:start[0]]) {
		return nil
	}
	return &Document{
		// What a command printed of a file is that file's source.
		protected: t.File != NotFile || slices.ContainsFunc(t.Arguments, func(a rawjson.Member) bool { return webSource().MatchString(fit.Clip(rawjson.Unquote(a.Value), 2000)) }),
		convert:   func() fit.View { return t.toMarkdown(start[0]) },
	}
}

// denseMarkup finds the first tag of a text that is largely HTML with attributes,
// and no template or Markdown.
func denseMarkup(top string) []int {
	const fewest = 12
	if strings.Count(top, "</") < fewest || strings.Count(top, `="`) < fewest {
		return nil
	}
	tags, known, size := htmlTag().FindAllStringSubmatchIndex(top, 150), 0, 0
	for _, tag := range tags {
		if size += tag[1] - tag[0]; atom.Lookup([]byte(top[tag[4]:tag[5]])) != 0 || strings.Contains(top[tag[4]:tag[5]], "-") {
			known++
		}
	}
	if len(tags) < fewest || known*10 < len(tags)*8 || size*4 < tags[len(tags)-1][1] || templateMark().MatchString(top) || strings.Contains(top, "\n#") || strings.Contains(top, "<?xml") ||
		!slices.ContainsFunc([]string{"<div", "<a ", "<td", "<p", "<li"}, func(tag string) bool { return strings.Contains(top, tag) }) || strings.HasPrefix(top[tags[0][0]:], "<svg") {
		return nil
	}
	return tags[0]
}

// isPreamble reports whether text could stand before a page, and is no program or diff that quotes one.
func isPreamble(text string) bool {
	last := text[strings.LastIndexByte(text, '\n')+1:]
	return !strings.Contains(text, "\n@@ ") && !strings.ContainsAny(last, "\"'`=(") && !strings.HasPrefix(last, "+") && !lineNumber().MatchString(last) &&
		!sourceOpening().MatchString(strings.TrimPrefix(strings.TrimLeft(text, " \r\n\uFEFF"), "<")) && !slices.ContainsFunc(strings.Split(text, "\n"), declares) && !templateMark().MatchString(text) && !strings.Contains(text, "{{")
}

func (t *text) toMarkdown(start int) fit.View {
	page, rest := t.whole[start:], ""
	if end := strings.LastIndex(page, "</html>"); end >= 0 && !strings.Contains(page[end+1:], "<") {
		page, rest = page[:end], page[end+len("</html>"):]
	}
	// A converter that gave up leaves the markup with Markdown's escapes.
	escaped := strings.Contains(page, `\_`) && !htmlDocument().MatchString(page[:min(len(page), 20)])
	if escaped {
		page = markdownEscapes().Replace(page)
	}
	c := converter{tokens: html.NewTokenizer(strings.NewReader(page))}
	c.out = append(make([]byte, 0, len(page)/3), "[pith: the page as Markdown]"...)
	c.verbatim(t.whole[:start])
	c.run()
	c.verbatim(rest)
	view := fit.View{Text: string(c.out), Omitted: []string{"markup, scripts and styles"}}
	if size := c.data.End - c.data.Start; size >= 500 {
		view.Omitted = append(view.Omitted, fmt.Sprintf("%d bytes of JSON embedded in a script, which may hold the page's data", size))
		if !escaped {
			view.JQ = t.slice(Span{start + c.data.Start, start + c.data.End}, "keys")
		}
	}
	return view
}

// converter turns HTML into Markdown in one pass over its tokens. It builds no
// tree, so its cost is linear however the tags nest.
type converter struct {
	markdown
	tokens     *html.Tokenizer
	offset     int
	attributes map[string]string
	skipping   atom.Atom // the element whose content is dropped
	jsonScript bool
	inSelect   bool
	data       Span // the largest JSON in a script
}

func (c *converter) run() {
	c.attributes = map[string]string{}
	for {
		kind := c.tokens.Next()
		raw := c.tokens.Raw()
		switch c.offset += len(raw); kind {
		case html.ErrorToken:
			c.closeAll()
			return
		case html.TextToken:
			switch c.skipping {
			case atom.Script:
				c.noteData(raw)
			case 0:
				c.text(c.tokens.Text())
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			name, hasAttributes := c.tokens.TagName()
			if tag := atom.Lookup(name); c.skipping == 0 {
				c.open(tag, hasAttributes)
				if kind == html.SelfClosingTagToken && (tag == c.skipping || tag == atom.A || tag == atom.Title || tag == atom.Textarea) {
					c.tokens.NextIsNotRawText()
					c.close(tag)
				}
			}
		case html.EndTagToken:
			name, _ := c.tokens.TagName()
			if tag := atom.Lookup(name); c.skipping == 0 || tag == c.skipping {
				c.close(tag)
			}
		}
	}
}

// noteData looks for JSON that is a whole script, or that a script assigns.
func (c *converter) noteData(script []byte) {
	start := bytes.IndexAny(script, "{[")
	if !c.jsonScript {
		if start = bytes.Index(script, []byte(`{"`)); start > 0 && script[start-1] == '[' {
			start--
		}
	}
	if start < 0 || len(script)-start <= c.data.End-c.data.Start {
		return
	}
	value, err := jsontext.NewDecoder(bytes.NewBuffer(script[start:]), rawjson.Lenient).ReadValue()
	if start += c.offset - len(script); err == nil && len(value) > c.data.End-c.data.Start {
		c.data = Span{start, start + len(value)}
	}
}

func (c *converter) readAttributes(more bool) map[string]string {
	clear(c.attributes)
	for more {
		var name, value []byte
		name, value, more = c.tokens.TagAttr()
		switch known := atom.Lookup(name); {
		case known == atom.Class || known == atom.Style || known == atom.Id:
		case known != 0:
			c.attributes[known.String()] = string(value)
		case string(name) == "aria-label" || string(name) == "alttext":
			c.attributes["label"] = string(value)
		}
	}
	return c.attributes
}

func (c *converter) open(tag atom.Atom, hasAttributes bool) {
	attributes := func() map[string]string { return c.readAttributes(hasAttributes) }
	switch tag {
	case atom.Script, atom.Style:
		c.skipping, c.jsonScript = tag, strings.Contains(attributes()["type"], "json")
	case atom.Noscript, atom.Noframes:
		c.tokens.NextIsNotRawText()
	case atom.Math:
		if formula := attributes()["label"]; formula != "" {
			c.skipping = tag
			c.word("$" + formula + "$")
		}
	case atom.Meta:
		if a := attributes(); a["name"] == "description" || strings.EqualFold(a["http-equiv"], "refresh") {
			c.verbatim(a["content"])
		}
	case atom.A:
		c.endSpan(tag)
		if a := attributes(); a["href"] != "" && a["href"][0] != '#' && !strings.HasPrefix(a["href"], "javascript:") {
			c.startSpan(span{tag: tag, opening: "[", closing: "](" + address(a["href"]) + ")", fallback: cmp.Or(a["label"], a["title"], " ")})
		}
	case atom.Img:
		if a := attributes(); !isBlank(a["alt"]) {
			c.word("![" + a["alt"] + "](" + address(a["src"]) + ")")
		}
	case atom.Iframe, atom.Video, atom.Audio, atom.Source, atom.Embed:
		c.tokens.NextIsNotRawText()
		if a := attributes(); a["src"] != "" {
			c.word("[" + tag.String() + "](" + address(a["src"]) + ")")
		}
	case atom.Form, atom.Input:
		c.field(tag, attributes(), "]")
	case atom.Select, atom.Textarea:
		c.field(tag, attributes(), ":")
		c.startSpan(span{tag: tag, closing: "]", started: true})
		c.inSelect = false
	case atom.Option:
		if c.inSelect {
			c.spaced("|")
		}
		if _, selected := attributes()["selected"]; selected {
			c.spaced("(selected)")
		}
		c.inSelect = true
	case atom.Button:
		c.space = true
		c.startSpan(span{tag: tag, opening: "[button: ", closing: "]", fallback: attributes()["label"]})
	case atom.Code, atom.Kbd, atom.Samp:
		c.startSpan(span{tag: tag, opening: "`", closing: "`"})
	case atom.Del, atom.S, atom.Strike:
		c.startSpan(span{tag: tag, opening: "~~", closing: "~~"})
	case atom.Sup:
		c.startSpan(span{tag: tag, opening: "^"})
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		c.heading(int(tag.String()[1] - '0'))
	case atom.Ul, atom.Menu:
		c.startList(-1)
	case atom.Ol:
		first, _ := strconv.Atoi(cmp.Or(attributes()["start"], "1"))
		c.startList(max(first, 0))
	case atom.Li:
		c.item()
	case atom.Pre:
		c.fence(true)
	case atom.Br:
		c.lineBreak()
	case atom.Blockquote:
		c.block(2)
		c.marker = "> "
	case atom.Table:
		c.startTable()
	case atom.Tr:
		c.startRow()
	case atom.Td, atom.Th:
		a := attributes()
		columns, _ := strconv.Atoi(a["colspan"])
		rows, _ := strconv.Atoi(a["rowspan"])
		c.startCell(columns, rows)
	default:
		c.boundary(tag)
	}
}

func (c *converter) close(tag atom.Atom) {
	switch c.skipping = 0; tag {
	case atom.Ul, atom.Ol, atom.Menu:
		c.endList()
	case atom.Pre:
		c.fence(false)
	case atom.Table:
		c.endTable()
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Li, atom.Blockquote:
		c.marker = ""
		c.block(1)
	default:
		c.endSpan(tag)
		c.boundary(tag)
	}
}

// boundary keeps the texts on either side of an element apart.
func (c *converter) boundary(tag atom.Atom) {
	switch tag {
	case atom.P, atom.Hr, atom.Title:
		c.block(2)
	case atom.Div, atom.Section, atom.Article, atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Aside, atom.Form, atom.Fieldset, atom.Legend, atom.Figure,
		atom.Figcaption, atom.Caption, atom.Dl, atom.Dt, atom.Dd, atom.Details, atom.Summary, atom.Address, atom.Center, atom.Dialog, atom.Body, atom.Template:
		c.block(1)
	case atom.Label, atom.Button, atom.Svg, atom.Time:
		c.space = true
	}
}

// field writes a form or one of its controls, with what says how to fill it in.
func (c *converter) field(tag atom.Atom, attributes map[string]string, end string) {
	text := "[" + tag.String()
	for _, name := range [...]string{"method", "action", "type", "name", "label", "placeholder", "value", "checked", "disabled", "required"} {
		switch value, has := attributes[name]; {
		case has && (name == "checked" || name == "disabled" || name == "required"):
			text += " " + name
		case value != "":
			text += " " + name + "=" + string(table.AppendText(nil, fit.Clip(value, 200)))
		}
	}
	c.spaced(text + end)
}

func address(url string) string {
	if strings.HasPrefix(url, "data:") {
		return "data:"
	}
	return strings.TrimSpace(url)
}
