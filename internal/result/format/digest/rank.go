package digest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/tokens"
)

// rate scores how much the field tells for what it costs. At 0 or below it is not shown.
func (f *field) rate(rows int) {
	sampled, links, dates, mails, keys := 0, 0, 0, 0, 0
	for i := 0; i < len(f.Cells); i += len(f.Cells)/sampleCells + 1 {
		if cell := f.Cells[i]; !isEmpty(cell) {
			sampled++
			f.cost += tokens.EstimateString(fit.Clip(strings.Trim(cell.Raw, `"`), 120))
			if isLink(cell) {
				links++
			} else if isDate(cell) {
				dates++
			} else if isMail(cell) {
				mails++
			} else if isOpaque(cell) {
				keys++
			}
		}
	}
	if f.filled == 0 {
		f.score = -100
		return
	}
	f.cost /= max(sampled, 1)
	named := f.role == timestamp
	if dates*2 > sampled {
		f.role, f.cost = timestamp, max(f.cost, 12)
	} else if links*2 > sampled && f.role != address && f.role != identity {
		f.role = noise
	}
	f.score = [...]int{plain: 50, identity: 100, reference: 36, label: 96, message: 84, body: 52, state: 92, class: 66, fault: 90,
		success: 70, exit: 70, timestamp: 72, amount: 68, address: 16, noise: -20}[f.role]
	if f.role.telling() && !f.exact || f.role == timestamp && !named {
		f.score -= 28
	}
	if f.depth > 0 && (f.role == identity || f.role == class) {
		f.score /= 2 // of another thing, the name says more
	}
	if f.opaque = keys*2 > sampled; f.opaque && (f.role != identity || f.depth > 0) {
		f.score /= 2
	}
	if f.mail = mails*2 > sampled && f.role != noise; f.mail {
		f.score = max(f.score, 84) // it says who, and is what the next call takes
	}
	for range f.depth {
		f.score = f.score * 7 / 10
	}
	if f.Many {
		f.score = f.score * 8 / 10
	}
	if f.score > 0 {
		f.score = f.score * 60 / (60 + min(f.cost*len(f.Cells)/f.filled, 60))
		f.score = f.score * (rows + 2*f.filled) / (3 * rows)
	}
}

// rank sorts fields from most to least telling. Each further date, and each
// further detail of one nested thing, tells less than the one before.
func rank(fields []*field, rows int) {
	byScore := func(a, b *field) int { return cmp.Or(b.score-a.score, a.order-b.order) }
	slices.SortFunc(fields, byScore)
	timestamps, details := 0, map[string]int{}
	for i, f := range fields {
		if f.score <= 0 {
			break
		}
		if f.depth > 0 {
			parent := pathName(f.Path[:len(f.Path)-1])
			f.score = max(1, f.score*2/(2+details[parent]))
			details[parent]++
		}
		if f.constant(rows) {
			continue
		}
		if f.role == timestamp {
			if f.score = max(1, f.score*2/(2+timestamps)); timestamps == 0 && f.depth < 2 {
				f.score = max(f.score, 66)
			}
			timestamps++
		}
		for _, better := range fields[:min(i, 200)] {
			if better.derived || f.derived {
				continue
			}
			if f.follows(better) {
				f.derived, f.score = true, 0
			} else if better.opaque && better.follows(f) {
				// A short hash takes the place of the long one that it opens.
				f.role, f.exact, f.score, f.opaque = better.role, better.exact, better.score, false
				better.derived, better.score = true, 0
			}
		}
	}
	slices.SortFunc(fields, byScore)
}

// follows reports whether the field's values are another's, in any letter case, or
// are hashes of which the other has the short form.
func (f *field) follows(other *field) bool {
	return f.cost > 2 && slices.EqualFunc(f.Cells, other.Cells, func(a, b *node) bool {
		x, y := strings.Trim(a.Raw, `"`), strings.Trim(b.Raw, `"`)
		return strings.EqualFold(x, y) || f.opaque && other.unique && len(y) >= 7 && strings.HasPrefix(strings.TrimPrefix(x, "sha256:"), y)
	}) && slices.Equal(f.Rows, other.Rows)
}

func isMail(n *node) bool {
	name, host, found := strings.Cut(n.Raw, "@")
	return found && len(name) > 1 && strings.Contains(host, ".") && host[0] > '9' && !strings.ContainsAny(n.Raw, " /:")
}

// isOpaque reports whether a value is one long word that costs what random letters do.
func isOpaque(n *node) bool {
	text := n.Raw[:min(len(n.Raw), 120)]
	return n.Kind() == '"' && len(text) >= 14 && !strings.ContainsFunc(text, func(c rune) bool { return c == ' ' || c == '.' || c > '~' }) &&
		strings.ContainsFunc(text[len(text)/2:], unicode.IsLetter) && tokens.EstimateString(text)*5 > len(text)*2
}
