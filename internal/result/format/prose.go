package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
)

const minLines = 12

var speaker = pattern(`^(?:(?:@?\pL[\pL\d_.#-]{0,31}|\pL[\pL.'-]*(?: \p{Lu}[\pL.'-]*)?(?: #?\d+)?)(?: \([\pL\d _]+\))?(?:: |：)|<\pL[\pL\d_.-]*> )`)

// isShort reports whether the text has too few lines to tell what it is.
func isShort(t *text) bool { return len(t.sample()) < minLines }

// isTranscript reports whether the text is speech or subtitles, whose times do not make a log.
func isTranscript(t *text) bool {
	return t.sample().percent(isSpeech) >= 60 || t.sample().containing(" --> ") >= 20
}

// isProse reports whether a line is a sentence, a part of one, or Markdown.
func isProse(line string) bool {
	words, plain := strings.Fields(line), 0
	for _, word := range words {
		if isPlain(word) {
			plain++
		}
	}
	sentence := strings.HasSuffix(line, ".") && !strings.HasSuffix(line, "..") || strings.HasSuffix(line, "?") || strings.HasSuffix(line, "!")
	return line[0] == '#' || len(line) > 300 || strings.Contains(line, "。") || plain >= 11 || sentence && plain >= 5
}

// isSpeech reports whether a line is, after its time and speaker, only words that people say.
func isSpeech(line string) bool {
	said := wording(line)
	if len(said) == len(line) {
		return false
	}
	words := strings.Fields(said)
	if len(words) < 6 && !strings.ContainsAny(said, "。，、") {
		return false
	}
	shouts := func(word string) bool {
		return len(word) > 3 && word == strings.ToUpper(word) && word != strings.ToLower(word)
	}
	if name := speaker().FindString(said); name != "" && !slices.ContainsFunc(strings.Fields(name), isAnyLevel) {
		said = said[len(name):]
		if len(words) > 8 && strings.IndexByte(".?!", line[len(line)-1]) >= 0 {
			// A whole sentence may mention a number or a name from code.
			return len(slices.DeleteFunc(words[1:], isPlain))*6 <= len(words) && !strings.ContainsAny(said, "[]=")
		}
	} else if slices.ContainsFunc(words[:min(2, len(words))], func(word string) bool { return isLevel(word) || shouts(word) }) {
		return false
	}
	return isPlain(said) && !strings.ContainsAny(said, "[]")
}

// isPlain reports whether text has no number, path or identifier.
func isPlain(text string) bool { return !strings.ContainsAny(text, "0123456789/_=") }

// isAnyLevel reports whether a word is a log's level, calm or not.
func isAnyLevel(word string) bool {
	word = strings.ToUpper(strings.Trim(word, "<>:"))
	return isLevel(word) || fit.Trouble(word) > fit.Calm || slices.Contains([]string{"NOTICE", "LOG", "VERBOSE", "FINE", "INFORMATION"}, word)
}
