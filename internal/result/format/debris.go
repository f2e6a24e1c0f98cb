package format

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/result/format/fit"
)

var markdownEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\_`, "_", `\[`, "[", `\]`, "]", `\*`, "*", `\\`, `\`)
})

// detectDebris detects Markdown or text from a converter that took a page's
// scripts and styles for text. They come as long lines, outside any code block.
func detectDebris(t *text) *Document {
	var runs []Span
	size, at, fenced := 0, 0, false
	if t.File != NotFile || !strings.Contains(t.whole, "{") || len(t.sample()) == 0 {
		return nil
	}
	for line := range strings.Lines(t.whole) {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "```") {
			fenced = !fenced
		} else if len(line) >= shortestDebris && !fenced && line[0] != '\t' && line[0] != '|' && (at == 0 || !strings.HasPrefix(line, "    ")) {
			for _, run := range scriptRuns(line) {
				runs, size = append(runs, Span{at + run.Start, at + run.End}), size+run.End-run.Start
			}
		}
		// Debris starts in a page's head, and a text without it need not be read through.
		if at += len(line); size == 0 && at > 256<<10 {
			return nil
		}
	}
	if size < 400 || size*20 < len(t.whole) || detectHits(t) != nil {
		return nil
	}
	out, escapes, escapable, at := []byte("[pith: the page without its scripts]\n"), 0, 0, 0
	for _, run := range runs {
		script := t.whole[run.Start:run.End]
		escapes, escapable = escapes+strings.Count(script, `\_`)+strings.Count(script, `\[`), escapable+strings.Count(script, "_")+strings.Count(script, "[")
		out, at = append(append(out, t.whole[at:run.Start]...), "[script]"...), run.End
	}
	out = append(out, t.whole[at:]...)
	// Minified source has neither Markdown's links nor its escapes.
	if (escapes < 3 || escapes*10 < escapable*9) && bytes.Count(out, []byte("](http"))+bytes.Count(out, []byte("](/")) < 3 || bytes.Contains(out, []byte("\n@@ ")) {
		return nil
	}
	view := fit.View{Text: string(out), Omitted: []string{"scripts and styles at each [script]"}}
	if slices.ContainsFunc(runs, func(run Span) bool {
		return strings.Count(t.whole[run.Start:run.End], `":`)+strings.Count(t.whole[run.Start:run.End], `null,`) >= 30
	}) {
		view.Omitted[0] += ", some with embedded JSON that may hold the page's data (in jq, $text)"
	}
	return &Document{convert: func() fit.View { return view }}
}

const shortestDebris = 120

// scriptRuns returns the stretches of a line that are JavaScript or CSS. A run
// ends before a sentence's worth of plain words.
func scriptRuns(line string) (runs []Span) {
	const sentence = 10
	run, plain, at, scripted := Span{-1, -1}, 0, 0, false
	finish := func() {
		if run.End-run.Start >= shortestDebris {
			runs, scripted = append(runs, run), scripted || isScript(line[run.Start:run.End])
		}
		run = Span{-1, -1}
	}
	for word := range strings.SplitSeq(strings.TrimRight(line, "\r\n"), " ") {
		switch {
		case word == "":
		case isCodeWord(word):
			if plain = 0; run.Start < 0 {
				run.Start = at
			}
			run.End = at + len(word)
		case run.Start >= 0:
			if plain++; plain == sentence || isLinkWord(word) {
				finish()
			}
		}
		at += len(word) + 1
	}
	// A script's strings may hold sentences, which split it into runs that have no marks.
	if finish(); !scripted {
		return nil
	}
	return runs
}

func isLinkWord(word string) bool {
	return (strings.Contains(word, "](http") || strings.Contains(word, "](/")) && !strings.ContainsAny(word, "{}")
}

func isCodeWord(word string) bool {
	return (strings.ContainsAny(word, "{}=;") || strings.Contains(word, `":`) || strings.Contains(word, `",`) || strings.HasPrefix(word, "window.") || word == "var" || word == "const" || word == "function" || word == "(function()") && !isLinkWord(word)
}

// isScript reports whether text has the marks of a program or a style sheet, which a formula lacks.
func isScript(text string) bool {
	top, marks := text[:min(len(text), 4000)], 0
	for _, mark := range [...]string{"function", "var ", "const ", `";`, "window.", "document.", "=>", ");", "};", "px;", "px}", "; }", ";}", "color:", "!important", `"@context"`, `"@type"`} {
		marks += min(strings.Count(top, mark), 3)
	}
	return marks >= 3 && (!strings.HasPrefix(top, `{"`) || strings.HasPrefix(top, `{"@`)) && strings.Count(top, "`") < 2+len(top)/200
}
