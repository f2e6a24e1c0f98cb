package lines

import (
	"slices"
	"strings"
)

// showReports shows trouble with the lines that explain it, up to reach on either
// side. The templates take turns, each for its first few places. A place is passed
// over if its explanation is in the view already, as a recurring stack trace is.
func (e *excerpt) showReports(templates []*template, places, reach int) {
	templates = templates[:min(len(templates), 200)]
	for turn := range places {
		for _, t := range templates {
			if turn >= len(t.places) || e.spare.Tokens < 8 {
				continue
			}
			at := t.places[turn]
			report := slices.Concat(e.explanation(at, 1, reach), e.explanation(at, -1, reach))
			if slices.ContainsFunc(report, func(i int) bool { return e.byLine[i] != t && !e.said[untimed(e.lines[i])] }) && e.show(at, usualClip) {
				for _, i := range report {
					e.show(i, usualClip)
				}
			}
		}
	}
}

// explanation returns up to reach lines in one direction from a line, as far as
// the log's routine resumes.
func (l *log) explanation(from, direction, reach int) (found []int) {
	blanks := 0
	for i := from + direction; i >= 0 && i < len(l.lines) && len(found) < reach && blanks <= 2; i += direction {
		switch {
		case l.byLine[i] == nil:
			blanks++
		case l.isRoutine(i):
			return found
		default:
			found, blanks = append(found, i), 0
		}
	}
	return found
}

// isRoutine reports whether a line would be there without any trouble: it has a
// calm level or verdict, or stands at the margin and is far more common than trouble.
func (l *log) isRoutine(i int) bool {
	line := l.lines[i]
	words := strings.Fields(line[:min(len(line), 64)])
	if slices.ContainsFunc(words[:min(len(words), 4)], isLevel) {
		return true
	}
	count := l.byLine[i].count
	return line[0] != ' ' && line[0] != '\t' && (count > 2*l.troubled || count*8 > len(l.lines))
}
