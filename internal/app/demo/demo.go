// Package demo plays one task of an agent through the real pipeline, against
// sample servers in this process. It uses no file, variable or network.
package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/backend"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/frontend"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/excerpt"
	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/result/tokens"
)

// budget is below the default, so that the whole view fits on the screen.
const budget = 400

// Cost is what a model reads, in tokens, without pith and with it.
type Cost struct {
	Direct int `json:"direct"`
	Pith   int `json:"pith"`
}

// Step is one call of one of pith's tools.
type Step struct {
	Tool      string        `json:"tool"`
	Arguments rawjson.Value `json:"arguments"`
	Answer    string        `json:"answer"`
	Tokens    Cost          `json:"tokens"`
	handle    string
}

// Report is what happened, and what it cost.
type Report struct {
	Task      string `json:"task"`
	Tokenizer string `json:"tokenizer"`
	Budget    int    `json:"budget"`
	Servers   int    `json:"servers"`
	Tools     int    `json:"tools"`
	// Listed is how many tools pith shows in their place.
	Listed   int  `json:"listed"`
	Catalog  Cost `json:"catalog"`
	Search   Step `json:"search"`
	Call     Step `json:"call"`
	Retrieve Step `json:"retrieve"`
	Total    Cost `json:"total"`
	// OriginalBytes is the size of the stored result, which Run has compared with the server's.
	OriginalBytes int `json:"originalBytes"`
}

// Run searches for a tool, calls it, and retrieves a part that the view left out.
func Run(ctx context.Context) (Report, error) {
	cfg := &config.Config{Settings: config.Defaults()}
	cfg.Settings.Budget = budget
	for _, sample := range catalogs {
		cfg.Servers = append(cfg.Servers, config.Server{Name: sample.server})
	}
	g := app.Open(app.Options{Options: backend.Options{Config: cfg, Dial: dial}, Store: store.NewMemory(store.Limits{MaxBytes: store.DefaultMaxBytes})})
	defer g.Close()
	g.Await(ctx, wire.Nobody{}, g.Servers(), backend.NeedTools)
	tools := g.Frontend(frontend.Compact)

	r := Report{Task: "Why did the nightly build fail?", Tokenizer: "o200k_base", Budget: budget, Servers: len(catalogs), Listed: len(tools.Tools(wire.Nobody{}))}
	r.Catalog.Pith = tools.Tokens()
	for _, server := range g.Servers() {
		r.Tools += len(server.Tools())
		r.Catalog.Direct += frontend.DirectTokens(server.Tools())
	}
	var err error
	if r.Search, err = play(ctx, tools, "pith_search", `{"query":"status of the jobs in a build","limit":1}`); err != nil {
		return r, err
	}
	if r.Call, err = play(ctx, tools, "pith_call", `{"tool":"ci_list_jobs","arguments":{"project":"acme/shop","pipeline":"nightly"}}`); err != nil {
		return r, err
	}
	if r.Call.handle == "" {
		return r, errors.New("the sample result was not shortened")
	}
	if r.Retrieve, err = play(ctx, tools, "pith_retrieve", fmt.Sprintf(`{"handle":%q,"jq":".jobs[] | select(.error) | .url"}`, r.Call.handle)); err != nil {
		return r, err
	}

	original, err := g.Results.Original(ctx, r.Call.handle)
	if err != nil {
		return r, err
	}
	sent := jobs()
	if excerpt.Text(rawjson.AsObject(original.Result)) != sent {
		return r, errors.New("the stored original differs from what the sample server sent")
	}
	r.OriginalBytes, r.Call.Tokens.Direct = len(sent), tokens.Count(sent)
	for _, cost := range []Cost{r.Catalog, r.Search.Tokens, r.Call.Tokens, r.Retrieve.Tokens} {
		r.Total.Direct += cost.Direct
		r.Total.Pith += cost.Pith
	}
	return r, nil
}

func play(ctx context.Context, tools *frontend.Gateway, tool, arguments string) (Step, error) {
	step := Step{Tool: tool, Arguments: rawjson.Value(arguments)}
	response, err := tools.Call(ctx, wire.Call{Method: wire.CallTool, Caller: wire.Nobody{}, Params: wire.BodyOf(rawjson.Object{
		{Name: "name", Value: rawjson.Quote(tool)}, {Name: "arguments", Value: step.Arguments},
	})})
	if err != nil {
		return step, err
	}
	if step.Answer = excerpt.Text(response.Body.Object); response.Body.IsTrue("isError") {
		return step, fmt.Errorf("%s failed: %s", tool, step.Answer)
	}
	step.Tokens.Pith, step.handle = tokens.Count(step.Answer), response.Handle
	return step, nil
}
