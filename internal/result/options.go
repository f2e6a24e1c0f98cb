package result

import (
	"github.com/pith/pith/internal/mcp/wire"
	"github.com/pith/pith/internal/result/excerpt"
	"github.com/pith/pith/internal/result/shrink"
)

// Options say how one result is to be shown.
type Options struct {
	JQ string
	// Head, if not 0, keeps the first items of a list, or the first lines of a text.
	Head uint
	// Mode overrides the config's policies and setting.
	Mode shrink.Mode
	// Budget overrides the config's.
	Budget int
	Toon   Toon
	Quiet  bool
}

// Check finds a fault that can be known before the tool runs.
func (o Options) Check() error {
	if o.JQ == "" {
		return nil
	}
	return excerpt.CheckJQ(o.JQ)
}

// Toon says when JSON text becomes TOON.
type Toon int

// The choices of Toon.
const (
	ToonNever Toon = iota
	ToonWhereSmaller
	ToonAlways
)

func (t Toon) apply(result wire.Body) wire.Body {
	if t != ToonNever {
		if converted, changed := shrink.Toonify(result.Object, t == ToonWhereSmaller); changed {
			return wire.BodyOf(converted)
		}
	}
	return result
}
