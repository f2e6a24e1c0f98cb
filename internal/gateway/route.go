package gateway

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/tool/catalog"
)

// item is a resource, template or prompt on offer. It keeps its own name. Where
// two servers use one, each gets an alias: server_prompt, or backend.Alias.
type item struct {
	server      *backend.Server
	members     rawjson.Object
	own, listed string // its key at its server, and for the host
}

func items(servers []*backend.Server, list catalog.List) []item {
	var all []item
	owners := map[string]*backend.Server{}
	shared := map[string]bool{}
	for _, server := range servers {
		if known := server.Catalog(); known != nil {
			for _, raw := range known.Lists[list.Method] {
				members := rawjson.AsObject(raw)
				key := members.Text(list.Key)
				shared[key] = shared[key] || owners[key] != nil && owners[key] != server
				owners[key] = server
				all = append(all, item{server, members, key, key})
			}
		}
	}
	for i, it := range all {
		if !shared[it.own] {
			continue
		}
		if all[i].listed = backend.Alias(it.server.Name, it.own); list == catalog.Prompts {
			if all[i].listed = it.server.Name + "_" + it.own; owners[all[i].listed] != nil {
				all[i].listed = hashedName(it.server.Name, it.own)
			}
			owners[all[i].listed] = it.server
		}
	}
	return all
}

// List returns one of the lists beside the tools, for all servers. Those
// that run are asked; the others are not woken if their lists are cached.
func (g *Gateway) List(ctx context.Context, caller wire.Caller, list catalog.List) []rawjson.Value {
	servers := g.Servers()
	g.AwaitBriefly(ctx, caller, servers, backend.NeedLists)
	g.RefreshList(ctx, caller, list)
	var listed []rawjson.Value
	for _, it := range items(servers, list) {
		if it.listed != it.own {
			it.members = it.members.With(list.Key, rawjson.Quote(it.listed))
		}
		listed = append(listed, it.members.JSON())
	}
	return listed
}

// Route passes a request about a resource or a prompt to the server that has it.
func (g *Gateway) Route(ctx context.Context, call wire.Call) (*wire.Message, error) {
	subject, key := call.Params.Object, "uri"
	if call.Method == wire.Complete {
		subject = call.Params.Object.Object("ref")
	}
	if call.Method == wire.GetPrompt || call.Method == wire.Complete && subject.Text("type") == "ref/prompt" {
		key = "name"
	}
	listed := subject.Text(key)
	owners, own, certain := g.owners(ctx, call.Caller, key, listed)
	switch {
	case len(owners) > 1 && certain:
		return nil, ambiguous(owners, key, own)
	case len(owners) == 0 && key == "name":
		return nil, wire.Errorf(wire.CodeInvalidParams, "there is no prompt %q", listed)
	case len(owners) == 0:
		return nil, wire.NoResource(call.Caller.Host(), listed)
	}
	if own != listed {
		if subject = subject.With(key, rawjson.Quote(own)); call.Method == wire.Complete {
			subject = call.Params.With("ref", subject.JSON())
		}
		call.Params = wire.BodyOf(subject)
	}
	var response *wire.Message
	var err error
	for _, server := range owners {
		if call.Method == wire.Complete && !server.Catalog().Offers("completions") {
			return wire.Result(wire.BodyFrom(rawjson.Value(`{"completion":{"values":[]}}`))), nil
		}
		if response, err = server.Forward(ctx, call); err == nil && response.Error == nil {
			server.NoteLinks(response.Body.Get("messages"))
			break
		}
	}
	if err == nil && own != listed && call.Method == wire.ReadResource && response.Body.Has("contents") {
		contents := response.Body.Array("contents")
		for i, content := range contents {
			if members := rawjson.AsObject(content); members.Text("uri") == own {
				contents[i] = members.With("uri", rawjson.Quote(listed)).JSON()
			}
		}
		response.Body = wire.BodyOf(response.Body.With("contents", rawjson.Array(contents...)))
	}
	return response, err
}

func ambiguous(owners []*backend.Server, key, own string) error {
	names := make([]string, len(owners))
	for i, server := range owners {
		if names[i] = backend.Alias(server.Name, own); key == "name" {
			names[i] = server.Name + "_" + own
		}
	}
	return hint.Wrap(wire.Errorf(wire.CodeInvalidParams, "several servers have %q", own), "use one of %s", phrase.Abridge(names, 20))
}

// owners returns the servers that have a prompt or resource, and its name
// there. If none lists it, it returns those that might, and is not certain.
func (g *Gateway) owners(ctx context.Context, caller wire.Caller, key, listed string) (owners []*backend.Server, own string, certain bool) {
	if rest, aliased := strings.CutPrefix(listed, backend.AliasScheme); aliased && key == "uri" {
		escaped, own, _ := strings.Cut(rest, "/")
		name, _ := url.PathUnescape(escaped)
		if server, err := g.Server(name); err == nil {
			return []*backend.Server{server}, own, true
		}
	}
	servers, lists := g.Servers(), []catalog.List{catalog.Resources, catalog.Templates}
	if key == "name" {
		lists = []catalog.List{catalog.Prompts}
	}
	// Only what no cached list has is worth waiting for servers that are still starting.
	for _, wait := range []bool{false, true} {
		if wait {
			g.AwaitBriefly(ctx, caller, servers, backend.NeedLists)
		}
		owners = slices.DeleteFunc(slices.Clone(servers), func(server *backend.Server) bool { return key == "name" || !server.Linked(listed) })
		for _, list := range lists {
			for _, it := range items(servers, list) {
				if it.listed == listed && it.own != listed {
					return []*backend.Server{it.server}, it.own, true
				}
				if it.own == listed && !slices.Contains(owners, it.server) {
					owners = append(owners, it.server)
				}
			}
		}
		if len(owners) > 0 {
			return owners, listed, true
		}
	}
	// A template only says what a server might have.
	for _, it := range items(servers, catalog.Templates) {
		if key == "uri" && fitsTemplate(it.own, listed) && !slices.Contains(owners, it.server) {
			owners = append(owners, it.server)
		}
	}
	if len(owners) > 0 {
		return owners, listed, true
	}
	// A result's text may name a resource that no list has. Its server is still running.
	owners = slices.DeleteFunc(slices.Clone(servers), func(server *backend.Server) bool { return !server.Catalog().Offers(lists[0].Capability) })
	if len(owners) > 1 {
		owners = slices.DeleteFunc(owners, func(server *backend.Server) bool { return key == "name" || !server.Running() })
	}
	return owners, listed, false
}

// fitsTemplate lets a variable hold any character, a slash too, as servers do. They judge the rest.
func fitsTemplate(text, uri string) bool {
	ascii := regexp.MustCompile(`[^!-~]`)
	template, err := uritemplate.New(ascii.ReplaceAllString(regexp.MustCompile(`\{\b`).ReplaceAllString(text, "{+"), "_"))
	return err == nil && template.Regexp().MatchString(ascii.ReplaceAllString(uri, "_"))
}
