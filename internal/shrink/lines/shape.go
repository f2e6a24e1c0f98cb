// Package lines recognises what a text is by its lines, and cuts the kinds that
// bear cutting: logs, search hits, file listings and page snapshots. A text is
// cut only on positive evidence; anything doubtful is Other.
package lines

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pith/pith/internal/shrink/fit"
)

// Shape is a kind of text.
type Shape uint8

// The shapes.
const (
	Other     Shape = iota // prose, or unknown
	Code                   // source or a diff
	Log                    // lines with times, levels or test verdicts
	Output                 // other lines that follow a few templates
	Hits                   // path:line:text
	Paths                  // a path on each line
	Listing                // ls, ls -lR
	Tree                   // the output of tree
	Page                   // a browser's accessibility snapshot
	JSONLines              // a JSON object on each line
	Columns                // CSV, TSV, or a Markdown or aligned table
	YAML
)

const minLines = 12

type patternSet struct{ logged, code, numbered, yaml, entry, hunk, opening *regexp.Regexp }

var patterns = sync.OnceValue(func() patternSet {
	return patternSet{
		logged: regexp.MustCompile(`^(?:.{0,48}\d\d:\d\d:\d\d|\[ *\d+\.\d+\]|\W{0,3}\d{4}[-/]\d\d[-/]\d\d|\d{10,13}\b|` +
			`(?:\S+ ){0,2}\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b[^=]{3}|\[(?i:debug|info|warn|warning|error)\]|(?:level|time|ts)=|` +
			`\s*(?:=== [A-Z]+ |--- (?:PASS|FAIL|SKIP)|(?:PASS|FAIL|ok|not ok)\s|[✓✔✗✘✕] |at \S+ ?\(|File ".*", line \d|(?:Compiling|Downloading|Collecting|Installing|Unpacking|Setting up|Preparing to) \S|npm (?:ERR|WARN|warn|error))|` +
			`#\d+ [\d\[A-Z]|\[ *\d+(?:%|/\d+)\]|.* (?:PASSED|FAILED|SKIPPED|\.\.\. ok)\b|\{".*\}$)`),
		code: regexp.MustCompile(`[{}\[(;,\\]$|^[)\]}]|^(?://|/\*|\* |#!|#include|#define|<[/!?a-zA-Z]|@\w|` + "```" + `)|` +
			`^(?:def|class|func|fn|function|import|from|package|return|if|elif|else|for|while|let|var|const|pub|use|end|fi|done|echo|export|local|module|require|assert|` +
			`SELECT|INSERT|CREATE|FROM|RUN|COPY|mov|push|call)\b|^[\w.\[\]"$-]+(?:: \S+)? *(?:[:+]?=|<-)(?: |\S*$)|^[\w.]+\(.*\)$|^\(\w.*\)$|^\[[\w. "-]+\]$`),
		numbered: regexp.MustCompile(`^ *\d+(?:\t|→| ?\| ?|: )`),
		yaml:     regexp.MustCompile(`^ *(?:(?:- +)*["']?[\w./:@$-]+["']?:(?: |$)|- |---$)`),
		entry:    regexp.MustCompile(`^(?:[-dlcbps][-rwxsStT]{9}\S? +\d+ +\S+ +\S+ +(\S+) +(?:\S+ +\d+ +[\d:]+|\d{4}-\S+ [\d:.]+(?: [-+]\d{4})?) (.+)|\[(FILE|DIR)\] +(.+))$`),
		opening:  regexp.MustCompile(`^(?://|/\*|#!|#(?:include|define|if|pragma)|<[?!]|<html|<svg|"""|package [\w.:]+;?$|import \S|from \S+ import |use [\w:]+|["']use strict|(?:#|--|;+|%) *(?i:copyright|licen[cs]e|spdx|-\*-))`),
		hunk:     regexp.MustCompile(`^(?:@@+ -\d|diff --git |\*{15}$)`),
	}
})

// split returns the lines of text, without their endings.
func split(text string) []string {
	all := strings.Split(strings.TrimRight(strings.TrimPrefix(text, "\uFEFF"), "\r\n"), "\n")
	for i, line := range all {
		all[i] = strings.TrimRight(line, "\r")
	}
	return all
}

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

// Text is a text and what it was recognised to be.
type Text struct {
	Shape Shape
	whole string
	lines []string
}

// Read recognises a text.
func Read(text string) Text {
	t := Text{whole: text, lines: split(text)}
	t.Shape = t.detect()
	return t
}

func (t Text) detect() Shape {
	s, p := sampleOf(t.lines), patterns()
	if len(s) > 1 && s.percent(func(line string) bool { return line[0] == '{' }) == 100 && isJSON(t.lines[0]) {
		return JSONLines
	}
	if len(s) < minLines {
		return Other
	}
	code := s.percent(func(line string) bool {
		return p.code.MatchString(strings.TrimSpace(p.numbered.ReplaceAllString(line, "")))
	})
	logged := s.percent(func(line string) bool {
		return p.logged.MatchString(line) && !strings.HasSuffix(line, ";") && !strings.HasSuffix(line, ",")
	})
	switch {
	case t.isDiff(logged) || logged < 80 && s[:3].percent(p.opening.MatchString) > 0:
		return Code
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
	case t.columnReader() != nil:
		return Columns
	case s.percent(p.yaml.MatchString) >= 85 && s.percent(func(line string) bool { return line[0] == ' ' }) >= 30 &&
		s.percent(func(line string) bool { return strings.HasSuffix(line, ":") || strings.HasPrefix(line, "- ") }) >= 5 &&
		s.percent(func(line string) bool { return strings.Contains(line, ": ") }) >= 30 && !strings.HasPrefix(s[0], "#"):
		return YAML
	case logged >= 30 && logged > code:
		return Log
	case code >= 15:
		return Code
	case code < 3 && !p.code.MatchString(s[0]) && s.percent(isProse) < 30 && s.percent(isStatement) >= 90 && s.templated():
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
		if !strings.ContainsAny(word, "0123456789/_=") {
			plain++
		}
	}
	sentence := strings.HasSuffix(line, ".") && !strings.HasSuffix(line, "..") || strings.HasSuffix(line, "?") || strings.HasSuffix(line, "!")
	return line[0] == '#' || len(line) > 300 || strings.Contains(line, "。") || plain >= 11 || sentence && plain >= 5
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

// visible returns what a terminal would show of a line: no colour codes, and
// only the last state of a progress bar.
func visible(line string) string {
	line = line[strings.LastIndexByte(line, '\r')+1:]
	if strings.IndexByte(line, 0x1b) < 0 {
		return line
	}
	var out strings.Builder
	for i, part := range strings.Split(line, "\x1b[") {
		if i > 0 {
			part = strings.TrimLeft(part, "0123456789;?")
			part = part[min(1, len(part)):]
		}
		out.WriteString(part)
	}
	return out.String()
}

// Fold returns a view of the text's lines that fits room.
func (t Text) Fold(room fit.Room) fit.View {
	switch t.Shape {
	case Hits:
		return foldHits(t.lines, room)
	case Paths, Listing, Tree, YAML:
		return t.foldTree(room)
	case Page:
		return foldPage(t.lines, room)
	}
	return foldLog(t.lines, room, t.Shape == Output)
}
