package search

import (
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// longestWord is in bytes. Longer runs are hashes or encoded data.
const longestWord = 48

type class uint8

const (
	separator class = iota
	lower
	upper
	digit
	unspaced // a script written without spaces between words
	accent
)

func classify(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r < utf8.RuneSelf:
		return separator
	case 0x300 <= r && r <= 0x36f:
		return accent
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspaced
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsDigit(r):
		return lower
	}
	return separator
}

// splitter cuts text into lower-case words, reusing one buffer.
type splitter struct{ run []byte }

// split calls emit with each word, which is valid only during the call.
// "getHTTPUrl" gives get, http, url and gethttpurl, so that "GitHub" meets
// "github". Text without spaces gives each character and each adjacent pair.
func (s *splitter) split(text string, emit func(word []byte)) {
	text = fold(text)
	run, start, previous := s.run[:0], 0, separator
	for i := 0; i <= len(text); {
		r, size := ' ', 1
		if i < len(text) {
			if r = rune(text[i]); previous == lower && 'a' <= r && r <= 'z' {
				run = append(run, byte(r))
				i++
				continue
			} else if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(text[i:])
			}
		}
		i += size
		current := classify(r)
		if current == accent {
			continue
		}
		if len(run) > 0 && (current == separator || (current == unspaced) != (previous == unspaced)) {
			if previous != unspaced {
				emit(run[start:])
				if start > 0 {
					emit(run)
				}
			}
			run, start = run[:0], 0
		}
		switch {
		case current == separator:
		case current == unspaced:
			pair := len(run) > 0
			last := run[start:]
			start = len(last)
			run = utf8.AppendRune(append(run[:0], last...), r)
			if emit(run[start:]); pair {
				emit(run)
			}
		default:
			if len(run) > 0 && startsPart(previous, current, text[i:]) {
				emit(run[start:])
				start = len(run)
			}
			run = utf8.AppendRune(run, unicode.ToLower(r))
		}
		previous = current
	}
	s.run = run
}

// startsPart reports whether a character begins a new part of an identifier.
func startsPart(previous, current class, rest string) bool {
	if previous == upper && current == upper { // the U of HTTPUrl, but not the L of URLs
		return len(rest) > 1 && classify(rune(rest[0])) == lower && rest[0] < utf8.RuneSelf &&
			(rest[0] != 's' || classify(rune(rest[1])) == lower)
	}
	return current == upper || (current == digit) != (previous == digit)
}

// fold separates accents from their letters and turns full-width forms into plain ones.
func fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return text[:i] + norm.NFKD.String(text[i:])
		}
	}
	return text
}

func stem(word string) string {
	if len(word) < 3 || word[len(word)-1] >= utf8.RuneSelf {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// isStopWord reports whether an English word only holds a sentence together.
func isStopWord(word string) bool {
	switch word {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "each", "every", "such", "other", "another", "both", "either",
		"i", "me", "my", "we", "us", "our", "you", "your", "he", "him", "his", "she", "her", "it", "its", "they", "them", "their",
		"myself", "yourself", "itself", "something", "anything",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "doing", "have", "has", "had", "having",
		"can", "could", "may", "might", "must", "shall", "should", "will", "would",
		"and", "or", "but", "nor", "if", "then", "than", "so", "as", "because", "while", "whether", "also", "not", "no",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "into", "onto", "through", "via", "within", "during",
		"what", "which", "who", "whom", "whose", "when", "where", "why", "how", "there", "here",
		"very", "really", "just", "too", "only", "please", "hi", "hello", "hey", "thanks", "thank", "etc",
		"s", "t", "m", "ll", "ve", "re", "don", "doesn", "isn":
		return true
	}
	return false
}
