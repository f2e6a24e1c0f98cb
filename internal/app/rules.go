package app

import (
	"cmp"
	"context"
	"os"
	"reflect"
	"sync"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
	mcpserver "github.com/pith/pith/internal/mcp/server"
	"github.com/pith/pith/internal/mcp/wire"
)

// Rules holds a gateway to the rules of the agent that it serves, as they change.
type Rules struct {
	machine hosts.Machine
	learn   sync.Once

	mu       sync.Mutex
	selector string
	watch    *hosts.Watch // nil while the agent is not known
	version  int          // of the rules that gave offered
	own      config.AgentServers
	selected []config.Server
	offered  []config.Server
}

// FollowRules puts the selected servers under the rules of the agent that a value of --agent
// names. Without one, the agent is the first caller, unless the gateway is shared by many.
func (o *Options) FollowRules(selector string, shared bool) *Rules {
	machine, _ := hosts.ThisMachine() // without a folder there is no project, and without a home no file of the user's
	machine.Dir = cmp.Or(os.Getenv(config.ProjectVariable), machine.Dir)
	r := &Rules{machine: machine, selector: selector}
	if selector != "" {
		r.watch = machine.Watch(selector)
	}
	if selector != "" || shared {
		r.learn.Do(func() {})
	}
	all := o.Select
	o.Select = func(cfg *config.Config) []config.Server { return r.restrict(cfg, all(cfg)) }
	o.Reselects = r.changed
	return r
}

func (r *Rules) restrict(cfg *config.Config, servers []config.Server) []config.Server {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.selected, r.offered, r.own = servers, servers, cfg.Agents[r.selector]; r.watch != nil && len(servers) > 0 {
		r.version = r.watch.Version()
		r.offered = r.watch.Restrict(servers, r.own)
	}
	return r.offered
}

// changed reports whether restrict would now offer something else. Agents write their files often, mostly for other reasons.
func (r *Rules) changed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watch == nil || len(r.selected) == 0 {
		return false
	}
	version := r.watch.Version()
	if version == r.version {
		return false
	} else if !reflect.DeepEqual(r.watch.Restrict(r.selected, r.own), r.offered) {
		return true
	}
	r.version = version
	return false
}

// Handler returns the tools of one connection, under the agent's rules.
func (r *Rules) Handler(tools *frontend.Gateway) mcpserver.Handler {
	tools.Rules = func(caller wire.Caller) *hosts.Watch {
		r.meet(tools, caller)
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.watch
	}
	return ruled{tools, r}
}

// meet learns the agent from its first request.
func (r *Rules) meet(tools *frontend.Gateway, caller wire.Caller) {
	r.learn.Do(func() {
		if id := tools.AgentOf(caller).ID; id != "" {
			r.mu.Lock()
			r.selector, r.watch = id, r.machine.Watch(id)
			r.mu.Unlock()
			tools.Reselect()
		}
	})
}

type ruled struct {
	*frontend.Gateway
	rules *Rules
}

func (h ruled) Greet(ctx context.Context, caller wire.Caller) (mcpserver.Greeting, error) {
	h.rules.meet(h.Gateway, caller)
	return h.Gateway.Greet(ctx, caller)
}

func (h ruled) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	h.rules.meet(h.Gateway, call.Caller)
	return h.Gateway.Handle(ctx, call)
}
