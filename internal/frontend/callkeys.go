package frontend

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	"github.com/pith/pith/internal/result"
)

// takeKey takes a key for pith out of those that stand beside a tool's name. Such
// keys may be the tool's arguments, so without others, one that the tool has stays its own.
func (f *Gateway) takeKey(ctx context.Context, request *gateway.Request, name string) rawjson.Value {
	beside := request.Arguments.Flattened
	if !beside.Has(name) {
		return nil
	}
	if len(objectIn(request.Arguments.Value)) == 0 && f.hasParameter(ctx, *request, name) {
		return nil
	}
	request.Arguments.Flattened = beside.Without(name)
	return beside.Get(name)
}

func (f *Gateway) hasParameter(ctx context.Context, request gateway.Request, name string) bool {
	target, err := f.Resolve(ctx, gateway.Lookup{Server: request.Server, Tool: request.Tool, Caller: request.Caller, ToCall: true})
	return err == nil && slices.Contains(target.Tool.Schema().Names(), name)
}

// takeFilters reads jq, grep and context from a call's keys.
func (f *Gateway) takeFilters(ctx context.Context, keys rawjson.Object, request *gateway.Request, options *result.Options) error {
	grep := f.takeKey(ctx, request, "grep")
	for name, value := range map[string]rawjson.Value{"jq": keys.Get("jq"), "grep": grep} {
		if kind := value.Kind(); kind == '{' || kind == '[' || kind == 't' {
			return hint.Errorf("%s did not run: %q is %s", request.Tool, name, rawjson.KindName(kind)).Hintf("give it as one string")
		}
	}
	if options.JQ, options.Grep = keys.Text("jq"), rawjson.Unquote(grep); grep.Kind() == '0' {
		options.Grep = string(grep)
	}
	// Anything but a count for grep, such as "staging", is meant for the tool.
	if count, err := strconv.Atoi(strings.Trim(string(keys.Get("context")), `"`)); err == nil && options.Grep != "" && f.takeKey(ctx, request, "context") != nil {
		options.Context = count
	}
	return nil
}

// takeStore reads the key store. Any value but a switch, such as "main-street", is meant for the tool.
func (f *Gateway) takeStore(ctx context.Context, request *gateway.Request) bool {
	on, err := strconv.ParseBool(strings.Trim(string(request.Arguments.Flattened.Get("store")), `"`))
	return err == nil && request.Arguments.Flattened.Get("store").Kind() != '0' && f.takeKey(ctx, request, "store") != nil && on
}

// noteUnsent says which keys beside a tool's name were neither pith's nor sent to the tool.
func noteUnsent(reply gateway.Reply, request gateway.Request) gateway.Reply {
	if reply.Message == nil || request.Arguments.Flattened == nil {
		return reply
	}
	nested := objectIn(request.Arguments.Value)
	return noteIgnored(reply, request.Arguments.Flattened, func(key rawjson.Member) bool {
		if inner := nested.Get(key.Name); inner != nil {
			return string(inner) == string(key.Value)
		}
		// Where there are no other arguments, an object under a key such as tool_input stands for them.
		return reply.Arguments.Get(key.Name) != nil || len(nested) == 0 && objectIn(key.Value) != nil
	})
}

func noteIgnored(reply gateway.Reply, keys rawjson.Object, used func(rawjson.Member) bool) gateway.Reply {
	var ignored []string
	for _, key := range keys {
		if key.Name != "_meta" && keys.Has(key.Name) && !used(key) {
			ignored = append(ignored, strconv.Quote(key.Name[:min(len(key.Name), 40)]))
		}
	}
	if ignored != nil {
		reply.Notes = append(reply.Notes, "pith ignored "+phrase.Abridge(ignored, 5))
	}
	return reply
}
