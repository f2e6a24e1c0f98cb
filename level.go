package pith

import (
	"cmp"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/frontend"
)

// Level chooses the tools that a model sees. Every level lists pith_retrieve.
type Level string

// The levels. From low to max, each server stands behind NAME_get_tool_schema
// and NAME_invoke_tool, and the first one's description lists its tools.
const (
	LevelCompact Level = "compact" // pith_search, pith_call and a few more, however many servers there are
	LevelFull    Level = "full"    // those, and every server's tools with simplified schemas
	LevelLow     Level = "low"     // names, parameters and descriptions
	LevelMedium  Level = "medium"  // names, parameters and first sentences
	LevelHigh    Level = "high"    // names and parameters
	LevelMax     Level = "max"     // no list; NAME_list_tools gives it
)

// open returns the gateway, and the frontend that the level puts before it.
func (l Level) open(options app.Options) (app.App, frontend.Frontend, error) {
	switch l = cmp.Or(l, Level(options.Config.Settings.Exposure)); l {
	case LevelCompact, LevelFull:
		g := app.Open(options)
		return g, g.Frontend(frontend.Exposure(l)), nil
	case LevelLow, LevelMedium, LevelHigh, LevelMax:
		prefixes, err := frontend.Prefixes(options.Config.Servers, func(server string) string { return server })
		options.Wrapped = true
		g := app.Open(options)
		return g, g.Wrapper(frontend.Level(l), prefixes), err
	}
	return app.App{}, nil, hint.Errorf("%q is no level", l).Hintf("use compact, full, low, medium, high or max")
}
