package result

import (
	"context"
	"errors"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/excerpt"
	"github.com/pith/pith/internal/result/shrink"
	"github.com/pith/pith/internal/result/store"
	"github.com/pith/pith/internal/result/tokens"
	"github.com/pith/pith/internal/result/usage"
)

// Original returns a stored original whole.
func (p *Presenter) Original(ctx context.Context, handle string) (store.Original, error) {
	if p.Store == nil {
		return store.Original{}, errors.New("no originals are kept, since results pass unchanged")
	}
	return p.Store.Get(ctx, excerpt.StoredHandle(strings.TrimPrefix(handle, "handle=")))
}

// Page returns as much of what a query selects from an original as fits the budget. It is never shrunk.
func (p *Presenter) Page(ctx context.Context, handle string, query excerpt.Query) (wire.Body, error) {
	stored, err := p.Original(ctx, handle)
	if err != nil {
		return wire.Body{}, err
	}
	query.Tool = p.Program + "_retrieve"
	page, err := excerpt.Page(ctx, rawjson.AsObject(stored.Result), strings.TrimPrefix(handle, "handle="), query, p.Config().Settings.Budget)
	if err == nil {
		p.Ledger.Record(usage.Event{Server: stored.Server, Kind: usage.Retrieval, Sent: shrink.Cost(page)})
	}
	return wire.BodyOf(page), err
}

// Select returns all that a query selects from an original, for a shell: as text, or as a CallToolResult.
func (p *Presenter) Select(ctx context.Context, handle string, query excerpt.Query, asResult bool) (string, error) {
	stored, err := p.Original(ctx, handle)
	if err != nil {
		return "", err
	}
	text := string(stored.Result)
	if !asResult || !query.IsWhole() {
		if text, err = excerpt.Select(ctx, rawjson.AsObject(stored.Result), query); err != nil {
			return "", err
		} else if asResult {
			text = string(wire.TextResult(text).JSON())
		}
	}
	p.Ledger.Record(usage.Event{Server: stored.Server, Kind: usage.Retrieval, Sent: tokens.EstimateString(text)})
	return text, nil
}
