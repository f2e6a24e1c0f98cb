package frontend

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend/toolindex"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
	"github.com/pith/pith/internal/tool/signature"
)

// withNotes adds what a model should know beside a result, unless that is to stay as it came.
func (f *Gateway) withNotes(reply gateway.Reply, request gateway.Request) gateway.Reply {
	if !f.Notes || !reply.HasResult() || reply.Raw || reply.Body.Get("content").Kind() != '[' {
		return reply
	}
	reply.Notes = append(reply.Notes, slips(reply.Target.Tool, reply.Arguments, request.Arguments.Flattened)...)
	for _, argument := range reply.Arguments {
		if value := argument.Value; value.Kind() == '"' && len(value) < 2000 && bytes.Contains(value, []byte(schema.FromKey)) &&
			reply.Target.Tool.Schema().Property(argument.Name).IsReference(rawjson.AsObject(rawjson.Value(rawjson.Unquote(value)))) {
			reply.Notes = append(reply.Notes, fmt.Sprintf("%q was a string, and was sent as that very text; a reference is an object, also where the tool takes a string", argument.Name))
		}
	}
	if text := f.instructionsOnce(reply.Target.Server, math.MaxInt); text != "" {
		reply.Notes = append(reply.Notes, text)
	}
	return reply
}

// slips words each argument that the tool does not have, and that nearly is one that it has and did not get.
func slips(tool *catalog.Tool, arguments, beside rawjson.Object) (notes []string) {
	names := tool.Schema().Names()
	for i, argument := range slices.Concat(arguments, beside) {
		if slices.Contains(names, argument.Name) || len(notes) == 3 || i >= len(arguments) && arguments.Has(argument.Name) {
			continue
		}
		if near := nearParameter(argument.Name, slices.DeleteFunc(slices.Clone(names), arguments.Has)); near != "" {
			notes = append(notes, fmt.Sprintf("%s has no parameter %q, and may have ignored it; did you mean %q?", tool.Name, argument.Name, near))
		}
	}
	return notes
}

// nearParameter allows for another style of name, a plural, and a slip or two of the pen.
func nearParameter(given string, names []string) string {
	plain := func(name string) string { return strings.Join(signature.Words(name), "") }
	best, least := "", min(len(plain(given))/4+1, 3)
	for _, name := range names {
		a, b := plain(given), plain(name)
		distance := levenshtein.ComputeDistance(a, b)
		if sorted := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }; distance == 2 && slices.Equal(sorted(a), sorted(b)) {
			distance = 1 // two letters swapped
		}
		if distance < least || best == "" && strings.TrimSuffix(a, "s") == strings.TrimSuffix(b, "s") {
			best, least = name, distance
		}
	}
	return best
}

// instructionsOnce returns a server's own instructions, if they take at most room tokens and this connection has not had them.
// One that has not asked for the listing may be a single request over HTTP, which would get them every time.
func (f *Gateway) instructionsOnce(server *backend.Server, room int) string {
	listed, known := f.listing.Load(), server.Catalog()
	if f.Exposure != Auto || listed == nil || known == nil || known.Instructions == "" || slices.Contains(listed.index.Instructed, server.Name) {
		return ""
	}
	if _, given := f.instructed.Load(server.Name); given {
		return ""
	}
	text := toolindex.Instructions(server.Name, config.Redact(known.Instructions, server.Secrets()))
	if tokens.EstimateString(text) > room {
		return ""
	}
	if _, given := f.instructed.LoadOrStore(server.Name, true); given {
		return ""
	}
	return text
}

// withNearest adds to the error for an unknown tool the nearest ones, ready to call.
func (f *Gateway) withNearest(err error, request gateway.Request) error {
	if errors.As(err, new(backend.Refusal)) {
		return err // the name was right
	}
	scope, name := (*backend.Server)(nil), request.Tool
	for _, server := range f.Servers() {
		rest, named := strings.CutPrefix(request.Tool, server.Name)
		if named && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "_")) {
			scope, name = server, rest[1:]
		} else if strings.EqualFold(server.Name, request.Server) {
			scope = server
		}
	}
	var lines []string
	for _, entry := range f.Index().Suggest(name, scope, 4) {
		lines = append(lines, callable(entry))
	}
	if lines == nil {
		return err
	}
	return fmt.Errorf("%w\n\nThe nearest tools:\n%s", err, strings.Join(lines, "\n"))
}
