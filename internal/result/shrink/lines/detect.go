package lines

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/result/shrink/fit"
)

const (
	minLines  = 12
	minOutput = 100 // fewer lines may be a list in which each one counts
)

type patternSet struct{ logged, code, numbered, yaml, entry, hunk, opening, diagnostic, blamed, fieldName, speaker *regexp.Regexp }

var patterns = sync.OnceValue(func() patternSet {
	return patternSet{
		logged: regexp.MustCompile(`^(?:.{0,48}\d\d:\d\d:\d\d|\[ *\d+\.\d+\]|\W{0,3}\d{4}[-/]\d\d[-/]\d\d|\d{10,13}\b|` +
			`(?:\S+ ){0,2}\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b[^=]{3}|\[(?i:debug|info|warn|warning|error)\]|(?:level|time|ts)=|` +
			`\s*(?:=== [A-Z]+ |--- (?:PASS|FAIL|SKIP)|(?:PASS|FAIL|ok|not ok)\s|[✓✔✗✘✕] |at \S+ ?\(|File ".*", line \d|(?:Compiling|Downloading|Collecting|Installing|Unpacking|Setting up|Preparing to) \S|npm (?:ERR|WARN|warn|error))|` +
			`#\d+ [\d\[A-Z]|\[ *\d+(?:%|/\d+)\]|.* (?:PASSED|FAILED|SKIPPED|\.\.\. ok)\b|\{".*\}$)`),
		code: regexp.MustCompile(`[{}\[(;,\\]$|^[)\]}]|^(?://|/\*|\* |#!|#include|#define|<[/!?a-zA-Z]|@\w|` + "```" + `)|` +
			`^(?:def|class|func|fn|function|import|from|package|return|if|elif|else|for|while|let|var|const|pub|use|end|fi|done|echo|export|local|module|require|assert|` +
			`SELECT|INSERT|CREATE|FROM|RUN|COPY|mov|push|call)\b|^[\w.\[\]"$-]+(?:: \S+)? *(?:[:+]?=|<-)(?: |\S*$)|^[\w.]+\(.*\)$|^\(\w.*\)$|^\[[\w. "-]+\]$`),
		numbered:   regexp.MustCompile(`^ *\d+(?:\t|→| ?\| ?|: )`),
		yaml:       regexp.MustCompile(`^ *(?:(?:- +)*["']?[\w./:@$-]+["']?:(?: |$)|- |---$)`),
		entry:      regexp.MustCompile(`^(?:[-dlcbps][-rwxsStT]{9}\S? +\d+ +\S+ +\S+ +(\S+) +(?:\S+ +\d+ +[\d:]+|\d{4}-\S+ [\d:.]+(?: [-+]\d{4})?) (.+)|\[(FILE|DIR)\] +(.+))$`),
		opening:    regexp.MustCompile(`^(?://|/\*|#!|#(?:include|define|if|pragma)|<[?!]|<html|<svg|"""|package [\w.:]+;?$|import \S|from \S+ import |use [\w:]+|["']use strict|(?:#|--|;+|%) *(?i:copyright|licen[cs]e|spdx|-\*-))`),
		diagnostic: regexp.MustCompile(`^(?:\S+(?::\d+|\(\d+,\d+\))(?::| -) )?(?:fatal )?(?:error|warning)(?:\[\w+\]| [A-Z]+\d+)?: `),
		blamed:     regexp.MustCompile(`^\^?[0-9a-f]{7,40} .*?[-+]\d{4} +\d+\)`),
		fieldName:  regexp.MustCompile(`^\pL[\pL _-]{0,30}$`),
		speaker:    regexp.MustCompile(`^(?:(?:@?\pL[\pL\d_.#-]{0,31}|\pL[\pL.'-]*(?: \p{Lu}[\pL.'-]*)?(?: #?\d+)?)(?: \([\pL\d _]+\))?(?:: |：)|<\pL[\pL\d_.-]*> )`),
		hunk:       regexp.MustCompile(`^(?:@@+ -\d|diff --git |\*{15}$)`),
	}
})

// sample is some of a text's lines that are not blank, in runs from all over it.
type sample []string

func sampleOf(all []string) sample {
	const runs, runLength = 10, 30
	var s sample
	step := max(runLength, len(all)/runs)
	for start := 0; start < len(all); start += step {
		for _, line := range all[start:min(start+runLength, len(all))] {
			if line = fit.Clip(visible(line), 400); strings.TrimSpace(line) != "" {
				s = append(s, line)
			}
		}
	}
	return s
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

func (t Text) detect() Shape {
	s, p := sampleOf(t.lines), patterns()
	if len(s) > 1 && s.percent(func(line string) bool { return line[0] == '{' }) == 100 && isJSON(t.lines[0]) {
		return JSONLines
	}
	if len(s) < minLines {
		return Other
	}
	code := s.percent(isCode)
	logged := s.percent(func(line string) bool {
		return p.logged.MatchString(line) && !strings.HasSuffix(line, ";") && !strings.HasSuffix(line, ",")
	})
	switch {
	case t.isDiff(logged) || logged < 80 && s[:3].percent(p.opening.MatchString) > 0 || s.percent(p.blamed.MatchString) >= 50:
		return Code
	case strings.HasPrefix(s[0], "TAP version ") || s.percent(p.diagnostic.MatchString) >= 6 && !t.isHits(s):
		return Log // whatever source it quotes
	case s.percent(func(line string) bool {
		return strings.Contains(line, " [ref=") || strings.HasPrefix(strings.TrimSpace(line), "uid=")
	}) >= 30 && code < 30:
		return Page
	case t.isHits(s):
		return Hits
	case s.percent(p.entry.MatchString) >= 40 || isShortListing(s):
		return Listing
	case s.percent(func(line string) bool { return treeDepth(line) > 0 }) >= 80:
		return Tree
	case s.percent(isPath) >= 90:
		return Paths
	case t.findTable() != nil:
		return Columns
	case isStanzas(s) && stanzas(t.lines[:min(len(t.lines), 500)]).Root != nil:
		return Stanzas
	case s.percent(p.yaml.MatchString) >= 85 && s.percent(func(line string) bool { return line[0] == ' ' }) >= 30 &&
		s.percent(func(line string) bool { return strings.HasSuffix(line, ":") || strings.HasPrefix(line, "- ") }) >= 5 &&
		s.percent(func(line string) bool { return strings.Contains(line, ": ") }) >= 30 && !strings.HasPrefix(s[0], "#"):
		return YAML
	case s.percent(isSpeech) >= 60 || s.percent(func(line string) bool { return strings.Contains(line, " --> ") }) >= 20:
		return Other // a transcript or subtitles, whose times do not make a log
	case logged >= 30 && logged > code:
		return Log
	case code >= 15:
		return Code
	case code < 3 && len(t.lines) >= minOutput && !opensLikeSource(s[0]) && s.percent(isProse) < 30 && s.percent(isStatement) >= 90 && s.templated():
		return Output
	}
	return Other
}

func (t Text) isDiff(logged int) bool {
	// A test log may quote a diff, and a diff may be of a log.
	for i, line := range t.lines {
		if i > 8 && logged >= 30 {
			break
		}
		if line != "" && strings.IndexByte("@d*", line[0]) >= 0 && patterns().hunk.MatchString(line) {
			return true
		}
	}
	return false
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
	if speaker := patterns().speaker.FindString(said); speaker != "" && !slices.ContainsFunc(strings.Fields(speaker), isAnyLevel) {
		said = said[len(speaker):]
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

// opensLikeSource reports whether a first line is code, or a comment in any language.
func opensLikeSource(line string) bool {
	return strings.IndexByte(`#;%!"'*-`, line[0]) >= 0 || patterns().code.MatchString(line)
}

// isStatement reports whether a line is words at the margin, as programs print them.
func isStatement(line string) bool {
	return strings.IndexByte(" \t#;%+-", line[0]) < 0 && strings.Contains(line, " ")
}

// templated reports whether the lines hold numbers and few templates cover them.
func (s sample) templated() bool {
	templates := map[string]bool{}
	for _, line := range s {
		templates[string(appendOpening(nil, appendTemplate(nil, line)))] = true
	}
	return len(templates)*4 <= len(s) && s.percent(func(line string) bool { return strings.ContainsAny(line, "0123456789") }) >= 60
}
