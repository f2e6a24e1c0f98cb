package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/schema"
)

// person is the host of a shell call: whoever sits at the terminal, if anyone does.
type person struct {
	host    wire.Host
	stderr  io.Writer
	mu      sync.Mutex
	answers *bufio.Reader
}

// listingCaller is the host for which catalogs are listed. It has the
// capabilities of a call's, since some servers choose their tools by them.
func (a *cli) listingCaller() *person {
	return &person{stderr: a.stderr, host: wire.Host{
		Version: wire.Legacy, Unattended: true,
		Capabilities: rawjson.Object{{Name: "elicitation", Value: rawjson.Value(`{"form":{},"url":{}}`)}},
	}}
}

func (a *cli) caller(ctx context.Context) *person {
	p := a.listingCaller()
	if isTerminal(a.stdin) && isTerminal(a.stderr) {
		p.host.Unattended, p.answers = false, bufio.NewReader(a.input(ctx))
	}
	return p
}

func (p *person) Host() *wire.Host     { return &p.host }
func (p *person) Notify(*wire.Message) {}

func (p *person) Ask(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	if request.Method != wire.Elicit {
		return wire.Nobody{}.Ask(ctx, request)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	action, content := "decline", rawjson.Object(nil)
	if p.host.Unattended {
		fmt.Fprintln(p.stderr, "note: the server asked a question, and pith declined it because there is no terminal to ask in")
	} else {
		action, content = p.elicit(request.Body)
	}
	answer := rawjson.Object{{Name: "action", Value: rawjson.Quote(action)}}
	if content != nil {
		answer = answer.With("content", content.JSON())
	}
	return wire.Result(wire.BodyOf(answer)), nil
}

func (p *person) prompt(text string) (answer string, ok bool) {
	fmt.Fprint(p.stderr, phrase.Printable(text))
	line, err := p.answers.ReadString('\n')
	return strings.TrimRight(line, "\r\n"), err == nil
}

func (p *person) elicit(params wire.Body) (action string, content rawjson.Object) {
	fmt.Fprintf(p.stderr, "The server asks (Ctrl-D cancels): %s\n", phrase.Printable(params.Text("message")))
	form := rawjson.AsObject(params.Get("requestedSchema"))
	fields := schema.Parse(params.Get("requestedSchema"))
	if params.Text("mode") != "url" {
		content = rawjson.Object{}
	}
	if len(fields.Names()) == 0 {
		question := "Accept? [y/N] "
		if content == nil {
			question = params.Text("url") + "\nOpen that address if you trust it. Done? [y/N] "
		}
		if answer, ok := p.prompt(question); !ok {
			return "cancel", nil
		} else if !strings.HasPrefix(strings.ToLower(answer), "y") {
			return "decline", nil
		}
	}
	for _, name := range fields.Names() {
		required := slices.ContainsFunc(form.Array("required"), func(item rawjson.Value) bool { return rawjson.Unquote(item) == name })
		value, ok := p.askField(name, fields.Property(name), choiceTitles(form.Object("properties").Object(name)), required)
		if !ok {
			return "cancel", nil
		}
		if value != nil {
			content = content.With(name, value)
		}
	}
	return "accept", content
}

// choiceTitles returns what a form's field calls its choices, by their wire.Key.
func choiceTitles(field rawjson.Object) map[string]string {
	if field.Has("items") {
		field = field.Object("items")
	}
	titles := map[string]string{}
	for _, option := range slices.Concat(field.Array("oneOf"), field.Array("anyOf")) {
		members := rawjson.AsObject(option)
		titles[wire.Key(members.Get("const"))] = members.Text("title")
	}
	values, names := field.Array("enum"), field.Array("enumNames") // the form of older revisions
	for i := range min(len(values), len(names)) {
		titles[wire.Key(values[i])] = rawjson.Unquote(names[i])
	}
	return titles
}

// askField asks until the answer fits. An empty one means the default, or nothing.
func (p *person) askField(name string, field *schema.Schema, titles map[string]string, required bool) (value rawjson.Value, ok bool) {
	kind, choices := strings.Join(field.Types().Names(), " or "), field.Choices()
	if field.Types() == schema.Array {
		kind, choices = "list, with commas", field.Item(0).Choices()
	}
	if choices != nil {
		shown := make([]string, len(choices))
		for i, choice := range choices {
			if shown[i] = string(choice); titles[wire.Key(choice)] != "" {
				shown[i] += " for " + titles[wire.Key(choice)]
			}
		}
		kind += ": " + strings.Join(shown, ", ")
	}
	if field.Default() != nil {
		kind += "; default " + string(field.Default())
	} else if !required {
		kind += "; optional"
	}
	for {
		answer, ok := p.prompt(strings.TrimLeft(fmt.Sprintf("%s\n%s (%s): ", field.Description(), name, kind), "\n"))
		if !ok || answer == "" && (field.Default() != nil || !required) {
			return field.Default(), ok
		}
		if value := fieldValue(field, answer); value != nil {
			return value, true
		}
		fmt.Fprintln(p.stderr, "That does not fit.")
	}
}

func fieldValue(field *schema.Schema, answer string) rawjson.Value {
	value := rawjson.Quote(answer)
	switch types := field.Types(); {
	case answer == "":
		return nil
	case types == schema.Array:
		var items []rawjson.Value
		for word := range strings.SplitSeq(answer, ",") {
			if items = append(items, fieldValue(field.Item(0), strings.TrimSpace(word))); items[len(items)-1] == nil {
				return nil
			}
		}
		return rawjson.Array(items...)
	case types != 0 && !types.Has(schema.String):
		switch strings.ToLower(answer) {
		case "y", "yes":
			answer = "true"
		case "n", "no":
			answer = "false"
		}
		var fits bool
		if value, fits = types.Decode([]byte(answer)); !fits {
			return nil
		}
	}
	if choices := field.Choices(); choices != nil && !slices.ContainsFunc(choices, func(choice rawjson.Value) bool { return wire.Key(choice) == wire.Key(value) }) {
		return nil
	}
	return value
}
