package frontend

import (
	"context"
	"fmt"
	"time"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/tool/catalog"
)

// ListingTokens counts, exactly, what a model is sent of listed tools: the
// name, description and input schema of each, as minified JSON.
func ListingTokens(tools []rawjson.Value) int { return listingCost(tools, tokens.Count) }

func listingCost(tools []rawjson.Value, count func(string) int) int {
	total := 0
	for _, raw := range tools {
		var seen rawjson.Object
		members := rawjson.AsObject(raw)
		for _, name := range []string{"name", "description", "inputSchema"} {
			if value := members.Get(name); value != nil {
				seen = seen.With(name, value)
			}
		}
		// Escapes are the wire's business: the model reads the characters.
		text := seen.JSON()
		_ = text.Format(rawjson.Lenient) // it was valid when it was parsed
		total += count(string(text))
	}
	return total
}

// DirectTokens is what tools cost when their server is connected without pith.
func DirectTokens(tools []*catalog.Tool) int {
	listed := make([]rawjson.Value, len(tools))
	for i, tool := range tools {
		listed[i] = tool.Raw
	}
	return ListingTokens(listed)
}

// Tokens is what the gateway costs on every turn.
func (f *Gateway) Tokens() int {
	return ListingTokens(f.Tools(wire.Nobody{})) + tokens.Count(f.Instructions(wire.Nobody{}))
}

// listingChange compares the gateway's listing with the servers' own. The tokenizer
// would double a gateway's memory, and in a ratio the estimator's bias cancels.
func (f *Gateway) listingChange() string {
	var tools []rawjson.Value
	for _, entry := range f.Index().Entries {
		tools = append(tools, entry.Tool.Raw)
	}
	direct := listingCost(tools, tokens.EstimateString)
	own := listingCost(f.Tools(wire.Nobody{}), tokens.EstimateString) + tokens.EstimateString(f.Instructions(wire.Nobody{}))
	switch {
	case direct == 0:
		return ""
	case own > direct:
		return fmt.Sprintf("; tool lists: about %d%% longer", 100*(own-direct)/direct)
	}
	return fmt.Sprintf("; tool lists: about %d%% shorter", 100*(direct-own)/direct)
}

func (f *Gateway) usage(ctx context.Context, _ lookup) (wire.Body, error) {
	totals, err := f.Results.Ledger.Totals(ctx)
	if err != nil {
		return wire.Body{}, err
	}
	saved, verdict := totals.All.Saved(), "saved about %d"
	if saved < 0 {
		saved, verdict = -saved, "cost about %d more"
	}
	since := "so far"
	if !totals.Since.IsZero() {
		since = "since " + totals.Since.Local().Format(time.DateOnly)
	}
	return textAnswer(fmt.Sprintf("%s "+verdict+" tokens on %s %s (estimated, net of its own searches and retrievals)%s; compression: %s.",
		f.Identity.Name, saved, phrase.Count(int(totals.All.Calls), "result"), since, f.listingChange(), f.Config().Settings.Compress))
}
