package lines

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/shrink/fit"
)

// holdsSource reports whether a source file starts anywhere among the lines, as
// when one command prints a log and then a program. A sample would miss a short one.
// The source that compilers and test runners quote is indented or numbered.
func (t Text) holdsSource() bool {
	const mostTries = 50
	for i, tries := 0, 0; i < len(t.lines) && tries < mostTries; i++ {
		if !declares(t.lines[i]) {
			continue
		}
		var run sample
		for ; i < len(t.lines) && len(run) < 2*minLines; i++ {
			if line := fit.Clip(t.lines[i], 400); patterns().logged.MatchString(line) && !isCode(line) {
				break
			} else if strings.TrimSpace(line) != "" {
				run = append(run, line)
			}
		}
		if tries++; len(run) >= minLines && run.percent(isCode) >= 50 && run.percent(declares) < 100 {
			return true
		}
	}
	return false
}

// declares reports whether a line is one with which source files begin.
func declares(line string) bool {
	return line != "" && strings.IndexByte("#<cdefipu", line[0]) >= 0 && slices.ContainsFunc(declarations, func(word string) bool { return strings.HasPrefix(line, word) })
}

var declarations = []string{"#!/", "#include", "<?php", "class ", "const ", "def ", "export ", "fn ", "from ", "func ", "function ", "import ", "package ", "pub ", "use ", "using "}

func isCode(line string) bool {
	p := patterns()
	event := strings.HasPrefix(line, `{"`) && strings.HasSuffix(line, "}")
	return !event && p.code.MatchString(strings.TrimSpace(p.numbered.ReplaceAllString(line, "")))
}
