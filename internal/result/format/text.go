package format

import (
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi/parser"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
)

// text is what formats are detected in. Its lines are split on first use.
type text struct {
	Origin
	whole     string
	oversized bool // too many lines or values to study: only its top is read

	split   []string
	sampled sample
}

// lines returns the lines, without their endings.
func (t *text) lines() []string {
	const cellsPerLine, top = 2, 1 << 20 // a line takes about twice the memory of a cell
	if t.split != nil {
		return t.split
	}
	read := t.whole
	if len(read) > rawjson.MaxValues {
		cells := cellsPerLine * strings.Count(read, "\n")
		for _, separator := range [...]string{",", "\t", ";", "|", "[", "{"} {
			cells += strings.Count(read, separator)
		}
		if t.oversized = cells > rawjson.MaxValues; t.oversized {
			read = read[:top]
		}
	}
	t.split = strings.Split(strings.TrimRight(strings.TrimPrefix(read, "\uFEFF"), "\r\n"), "\n")
	for i, line := range t.split {
		t.split[i] = strings.TrimRight(line, "\r")
	}
	return t.split
}

// sample is some of a text's lines that are not blank, in runs from all over it.
type sample []string

func (t *text) sample() sample {
	const runs, runLength = 10, 30
	if t.sampled != nil {
		return t.sampled
	}
	all := t.lines()
	for start := 0; start < len(all); start += max(runLength, len(all)/runs) {
		for _, line := range all[start:min(start+runLength, len(all))] {
			if line = fit.Clip(visible(line), 400); !isBlank(line) {
				t.sampled = append(t.sampled, line)
			}
		}
	}
	return t.sampled
}

// percent returns the share of the lines that match.
func (s sample) percent(matches func(string) bool) int {
	count := 0
	for _, line := range s {
		if matches(line) {
			count++
		}
	}
	return count * 100 / len(s)
}

// containing returns the share of the lines that hold part.
func (s sample) containing(part string) int {
	return s.percent(func(line string) bool { return strings.Contains(line, part) })
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// pattern compiles an expression on first use, since a shell call pays for start-up.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// visible returns what a terminal would show of a line: no escape sequences, and
// only the last state of a progress bar. Package ansi has a Strip, but what it
// imports takes tens of milliseconds at start-up.
func visible(line string) string {
	if line = line[strings.LastIndexByte(line, '\r')+1:]; strings.IndexByte(line, 0x1b) < 0 {
		return line
	}
	shown, state := make([]byte, 0, len(line)), parser.GroundState
	for _, c := range []byte(line) {
		if c != 0x1b && (state == parser.GroundState || state == parser.Utf8State) {
			shown, state = append(shown, c), parser.GroundState
		} else {
			state, _ = parser.Table.Transition(state, c)
		}
	}
	return string(shown)
}
