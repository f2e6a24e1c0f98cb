package shrink

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
)

// closingLine says what a view lacks and how to get it.
type closingLine struct {
	program string
	omitted []string
	jq      string
}

func (c *closingLine) text(handle string) string {
	omitted := "only the layout"
	if len(c.omitted) > 0 {
		omitted = strings.Join(c.omitted, "; ")
	}
	narrow := "grep, offset or limit"
	if c.jq != "" {
		narrow = "jq (such as " + c.jq + "), " + narrow
	}
	return "[" + c.program + " left out: " + omitted + ". For the original: " + c.program + "_retrieve handle=" + handle + " with " + narrow + "]"
}

// size is taken before the handle is asked for, with one as costly as any.
func (c *closingLine) size() fit.Room { return fit.Of("\n" + c.text("a1b2c3d4e5f6a7b8")) }

// cut shortens the parts that bear it, so that all fit room if they can. It
// returns nil if it cut none.
func cut(parts []*block, room fit.Room, program string) *closingLine {
	const mostParts = 8 // more than this cannot each have a useful share
	closing := &closingLine{program: program}
	spare := room.Minus(closing.size()).Minus(fit.Room{Tokens: 12, Bytes: 40})
	var large []*block
	cutters := map[*block]fit.Cutter{}
	for _, p := range parts {
		if len(p.shown()) >= min(shortResult, room.Bytes/4) {
			cutters[p] = p.Cutter()
		}
		if cutters[p] != nil {
			large = append(large, p)
		} else {
			spare = spare.Minus(fit.Of(p.shown()))
		}
	}
	// Text that must stay whole does not squeeze the rest to nothing.
	if len(large) < len(parts) && !spare.Holds(room.Share(1, 4)) {
		spare = room.Share(1, 2)
	}
	slices.SortStableFunc(large, func(a, b *block) int { return len(a.shown()) - len(b.shown()) })
	changed := false
	for i, p := range large {
		share := spare.Share(1, len(large)-i)
		if floor := room.Share(1, mostParts+2); !share.Holds(floor) {
			share = floor
		}
		size := fit.Of(p.shown())
		if !share.Holds(size) {
			if view := p.renderWithin(cutters[p], share); view.Size().Tokens < size.Tokens {
				p.view, size, changed = view.Text, view.Size(), true
				closing.add(view, p.structured)
			}
		}
		spare = spare.Minus(size)
	}
	if !changed {
		return nil
	}
	return closing
}

// renderWithin renders a view, again and smaller while it overruns.
func (p *block) renderWithin(render fit.Cutter, room fit.Room) fit.View {
	for _, percent := range []int{100, 92, 80, 60, 40} {
		if view := render(room.Share(percent, 100)); room.Holds(view.Size()) {
			return view
		}
	}
	return fit.Ends(p.text)(room)
}

func (c *closingLine) add(view fit.View, structured bool) {
	for _, phrase := range view.Omitted {
		if !slices.Contains(c.omitted, phrase) {
			c.omitted = append(c.omitted, phrase)
		}
	}
	if structured {
		c.jq = strings.Replace("$structured"+view.JQ, "$structured.[", "$structured[", 1)
	} else if c.jq == "" {
		c.jq = view.JQ
	}
}
