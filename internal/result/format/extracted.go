package format

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pith/pith/internal/result/format/fit"
)

var (
	pageMark  = pattern(`(?i)^[\s=#*<!\[(-]*(?:page|seite|página|slide|第) ?\d+(?: ?(?:of|/) ?\d+| ?页)?[\s=#*>\]):-]*$|^-- \d+ of \d+ --$`)
	ligatures = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")
	})
	dotLeader = pattern(`(?: ?\.){6,} ?`)
)

func isPageMark(line string) bool {
	// Authors put a form feed on a line of its own, extractors before a page's first words.
	return len(line) > 1 && line[0] == '\f' || len(line) < 60 && strings.ContainsAny(line, "0123456789") && (strings.ContainsAny(line, "PpS第") || strings.HasPrefix(line, "-- ")) && pageMark().MatchString(line)
}

// detectExtracted detects running text out of a PDF or the like, by its page
// marks, ligatures or words broken between lines. Text that an author wrapped has none.
func detectExtracted(t *text) *Document {
	s, top := t.sample(), t.whole[:min(len(t.whole), 64<<10)]
	// Some extractors put each mark of Chinese or Japanese punctuation on a line of its own.
	fragmented := s.percent(func(line string) bool { return len(line) == len("，") && strings.Contains("，、。；：）", line) }) >= 10
	if !fragmented && s.percent(isRunningText) < 20 && s.percent(func(line string) bool { return strings.Contains(line, ". . . .") || strings.Contains(line, "......") }) < 20 ||
		s.percent(isLogLine) >= 30 || s.percent(func(line string) bool { return strings.IndexByte(";{}", line[len(line)-1]) >= 0 }) >= 15 {
		return nil
	}
	broken := 0
	for i, line := range s[1:] {
		if brokenWord(strings.TrimSpace(s[i]), strings.TrimSpace(line)) != "" {
			broken++
		}
	}
	if !fragmented && (broken < 3 || broken*30 < len(s)) && !strings.ContainsAny(top, "ﬁﬂ") && !slices.ContainsFunc(t.lines()[:min(len(t.lines()), 500)], isPageMark) {
		return nil
	}
	return &Document{protected: t.File != NotFile, convert: func() fit.View {
		return fit.View{Text: reflow(t.lines(), fragmented), Omitted: []string{"only the layout"}}
	}}
}

// isRunningText reports whether a line is words, and no row of a table or line of code.
func isRunningText(line string) bool {
	line = strings.TrimSpace(line)
	letters, spaces, symbols := 0, 0, 0
	for i := range len(line) {
		switch c := line[i]; {
		case c|0x20-'a' < 26 || c >= utf8.RuneSelf:
			letters++
		case c == ' ':
			spaces++
		case c == '\t' || c == '|' || c == '{' || c == '}' || c == '=' || c == '_' || c == '#':
			symbols++
		}
	}
	return len(line) >= 30 && letters*10 >= len(line)*7 && symbols < 2 && (spaces >= 3 || isIdeograph(firstRune(line)) || isIdeograph(lastRune(line))) && !strings.Contains(line, "   ")
}

func firstRune(text string) rune {
	c, _ := utf8.DecodeRuneInString(text)
	return c
}

func lastRune(text string) rune {
	c, _ := utf8.DecodeLastRuneInString(text)
	return c
}

func isIdeograph(c rune) bool { return c >= 0x3000 && c <= 0x9FFF || c >= 0xFF00 && c <= 0xFF60 }

// brokenWord returns the word whose halves end one line and open the next, or "".
func brokenWord(line, next string) string {
	head, hyphenated := strings.CutSuffix(line, "-")
	if !hyphenated {
		return ""
	}
	head, tail := head[len(strings.TrimRightFunc(head, unicode.IsLetter)):], next[:len(next)-len(strings.TrimLeftFunc(next, unicode.IsLower))]
	if len(head) < 2 || len(tail) < 2 {
		return ""
	}
	return head + tail
}

// reflow joins the lines of each paragraph. A hyphen goes only where the text has
// the word without it elsewhere, so that no word is made up.
func reflow(original []string, fragmented bool) string {
	lines, size := make([]string, len(original)), 0
	whole := map[string]bool{}
	for i, line := range original {
		if line = strings.TrimRight(line, " \t"); strings.Contains(line, "\xef\xac") {
			line = ligatures().Replace(line)
		}
		if strings.Contains(line, "......") || strings.Contains(line, ". . . .") {
			line = dotLeader().ReplaceAllString(line, " ... ")
		}
		if lines[i], size = line, size+len(line)+1; i > 0 {
			whole[strings.ToLower(brokenWord(lines[i-1], strings.TrimLeft(line, " ")))] = false
		}
	}
	const searched = 20_000 // lines; common words come early
	for _, line := range lines[:min(len(lines), searched)] {
		for word := range strings.FieldsFuncSeq(strings.ToLower(line), func(c rune) bool { return !unicode.IsLetter(c) }) {
			if _, wanted := whole[word]; wanted {
				whole[word] = true
			}
		}
	}

	out, running, joined := make([]byte, 0, size), false, false
	for i, line := range lines {
		text, last := strings.TrimLeft(line, " "), ""
		if i > 0 {
			last = strings.TrimLeft(lines[i-1], " ")
		}
		wasRunning, inParagraph := running, joined
		joined = true
		if running = isRunningText(text); running {
			line = text
		}
		switch word := brokenWord(last, text); {
		case text == "" && last == "":
			joined = false
			continue
		case i == 0:
			joined = false
		case fragmented && isIdeograph(firstRune(text)) && isIdeograph(lastRune(last)) && lastRune(last) != '。' && !isPageMark(text) && !isPageMark(last):
			line = text
		case word != "" && (wasRunning || running):
			if line = text; whole[strings.ToLower(word)] {
				out = out[:len(out)-1]
			}
		case wasRunning && (continues(last, text, running) || inParagraph && running && isFull(last, text)):
			if line = text; !isIdeograph(lastRune(last)) {
				out = append(out, ' ')
			}
		default:
			out, joined = append(out, '\n'), false
		}
		out = append(out, line...)
	}
	return string(out)
}

// continues reports whether a line goes on with the running text before it.
func continues(last, line string, running bool) bool {
	first := firstRune(line)
	end := lastRune(last)
	switch {
	case line == "" || strings.ContainsRune(".!?:。：", end) || strings.Contains(line, "   ") || isPageMark(line):
		return false
	case unicode.IsLower(first):
		// Two rows of a table, or items of a list, may each start in lower case.
		return len(last)*10 >= len(line)*7 && (running || len(line) < 30 && !strings.ContainsAny(line, "0123456789=(") || strings.HasSuffix(line, ".")) && !strings.HasPrefix(line[1:], ") ")
	case isIdeograph(first):
		return isIdeograph(end) && len(last) >= 75 && len(last)*10 >= len(line)*9
	}
	// Before a capital, only a comma or a word that cannot end a sentence tells.
	switch last[strings.LastIndexByte(last, ' ')+1:] {
	case "a", "an", "the", "of", "and", "or", "in", "on", "to", "for", "with", "by", "as", "from", "that", "is", "are", "our", "et":
		return running
	}
	return running && end == ','
}

// isFull reports whether the layout ended a line, since the next one's first word would not have fitted.
func isFull(last, line string) bool {
	first := firstRune(line)
	word, _, _ := strings.Cut(line, " ")
	return len(last) >= 45 && len(last)+len(word) > len(line) && (unicode.IsLetter(first) || first == '(') && !strings.ContainsRune(".!?:。：", lastRune(last)) && !strings.ContainsAny(word, ".):")
}
