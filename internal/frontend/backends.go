package frontend

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/gateway"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
)

// Backends passes through everything but tools: unchanged to a single server,
// and merged for several.
type Backends struct {
	Gateway  *gateway.Gateway
	Identity wire.Implementation
}

const (
	catalogScheme = "compressor://"
	catalogPath   = "uncompressed-tools"
	// greetLimit is how long several servers wait for the slowest to start.
	greetLimit = 5 * time.Second
)

// only returns the server, if there is just one.
func (b *Backends) only() *gateway.Server {
	if servers := b.Gateway.Servers(); len(servers) == 1 {
		return servers[0]
	}
	return nil
}

// Greet implements mcpserver.Handler.
func (b *Backends) Greet(ctx context.Context, caller wire.Caller) (mcpserver.Greeting, error) {
	server := b.only()
	if server == nil {
		return mcpserver.Greeting{Identity: b.Identity, Capabilities: mergedCapabilities(true), Instructions: b.allInstructions(ctx, caller)}, nil
	}
	info, err := server.Connect(ctx, caller)
	if err != nil {
		return mcpserver.Greeting{}, err
	}
	capabilities := rawjson.AsObject(info.Capabilities).Without("tasks", "extensions").With("tools", rawjson.Value(`{"listChanged":true}`))
	if !capabilities.Has("resources") {
		capabilities = capabilities.With("resources", rawjson.Value(`{}`))
	}
	return mcpserver.Greeting{Identity: b.Identity, Capabilities: capabilities, Instructions: info.Instructions}, nil
}

func (b *Backends) allInstructions(ctx context.Context, caller wire.Caller) string {
	ctx, cancel := context.WithTimeout(ctx, greetLimit)
	defer cancel()
	servers := b.Gateway.Servers()
	parts := make([]string, len(servers))
	var started sync.WaitGroup
	for i, server := range servers {
		started.Go(func() {
			if info, err := server.Connect(ctx, caller); err == nil && info.Instructions != "" {
				parts[i] = fmt.Sprintf("# %s\n%s\n\n", server.Name, info.Instructions)
			} else if err != nil && ctx.Err() != nil {
				// It has had its wait. Listed in the background from now on, it holds up no other answer.
				b.Gateway.Await(ctx, caller, []*gateway.Server{server}, gateway.NeedTools, nil)
			}
		})
	}
	started.Wait()
	return strings.TrimSpace(strings.Join(parts, ""))
}

// refresh lists the servers again, as the host asked. One of several that is
// slow or broken does not fail the others.
func (b *Backends) refresh(ctx context.Context, caller wire.Caller) error {
	server := b.only()
	if server == nil {
		b.Gateway.AwaitBriefly(ctx, caller, b.Gateway.Servers(), gateway.NeedFresh)
		return nil
	}
	b.Gateway.Await(ctx, caller, []*gateway.Server{server}, gateway.NeedFresh, nil)
	return server.Absence()
}

// Handle answers any request but those about tools.
func (b *Backends) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	if call.Method == wire.ReadResource {
		if server := b.catalogOwner(call.Params.Text("uri")); server != nil {
			return b.readCatalog(ctx, call, server)
		}
	}
	response, err := b.forward(ctx, call)
	if err != nil || call.Method != wire.ListResources || response.Error != nil || response.Body.Text("nextCursor") != "" {
		return response, err
	}
	resources := response.Body.Array("resources")
	for _, server := range b.Gateway.Servers() {
		resources = append(resources, rawjson.Marshal(struct {
			URI         string `json:"uri"`
			Name        string `json:"name"`
			Description string `json:"description"`
			MIMEType    string `json:"mimeType"`
		}{b.catalogURI(server), catalogPath, "The tools of " + server.Name + ", as it lists them", "application/json"}))
	}
	return wire.Result(wire.BodyOf(response.Body.With("resources", rawjson.Array(resources...)))), nil
}

func (b *Backends) forward(ctx context.Context, call wire.Call) (*wire.Message, error) {
	server := b.only()
	switch {
	case server == nil:
		return merged(ctx, b.Gateway, call)
	case strings.HasPrefix(call.Method, "tasks/"):
		return nil, errNoMethod(call)
	case call.Method == wire.ListResources || call.Method == wire.ListTemplates:
		// pith offers resources even where the server does not.
		info, err := server.Connect(ctx, call.Caller)
		if err != nil {
			return nil, err
		}
		if !rawjson.AsObject(info.Capabilities).Has("resources") {
			if call.Method == wire.ListTemplates {
				return listResponse("resourceTemplates", nil), nil
			}
			return listResponse("resources", nil), nil
		}
	}
	return server.Forward(ctx, call)
}

func (b *Backends) catalogURI(server *gateway.Server) string {
	if b.only() != nil {
		return catalogScheme + catalogPath
	}
	return catalogScheme + strings.TrimSuffix(Prefix(server.Name), "_") + "/" + catalogPath
}

// catalogOwner also accepts the URI with a name in it for a single server.
func (b *Backends) catalogOwner(uri string) *gateway.Server {
	if !strings.HasPrefix(uri, catalogScheme) || !strings.HasSuffix(uri, "/"+catalogPath) {
		return nil
	}
	for _, server := range b.Gateway.Servers() {
		if strings.EqualFold(uri, b.catalogURI(server)) {
			return server
		}
	}
	return b.only()
}

func (b *Backends) readCatalog(ctx context.Context, call wire.Call, server *gateway.Server) (*wire.Message, error) {
	if err := b.Gateway.Ready(ctx, call.Caller, server); err != nil {
		return nil, err
	}
	var tools []rawjson.Value
	for _, tool := range server.Tools() {
		tools = append(tools, tool.Raw)
	}
	return listResponse("contents", []rawjson.Value{rawjson.Object{
		{Name: "uri", Value: call.Params.Get("uri")},
		{Name: "mimeType", Value: rawjson.Quote("application/json")},
		{Name: "text", Value: rawjson.Quote(string(rawjson.Array(tools...)))},
	}.JSON()}), nil
}
