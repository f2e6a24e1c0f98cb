package format

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/format/fit"
)

var (
	codeLine = pattern(`[{}\[(;,\\]$|^[)\]}]|^(?://|/\*|\* |#!|#include|#define|<[/!?a-zA-Z]|@\w|` + "```" + `)|` +
		`^(?:def|class|func|fn|function|import|from|package|return|if|elif|else|for|while|let|var|const|pub|use|end|fi|done|echo|export|local|module|require|assert|` +
		`SELECT|INSERT|CREATE|FROM|RUN|COPY|mov|push|call)\b|^[\w.\[\]"$-]+(?:: \S+)? *(?:[:+]?=|<-)(?: |\S*$)|^[\w.]+\(.*\)$|^\(\w.*\)$|^\[[\w. "-]+\]$`)
	lineNumber    = pattern(`^ *\d+(?:\t|→| ?\| ?|: )`)
	sourceOpening = pattern(`^(?://|/\*|#!|#(?:include|define|if|pragma)|<[?!]|<html|<svg|"""|package [\w.:]+;?$|import \S|from \S+ import |use [\w:]+|["']use strict|(?:#|--|;+|%) *(?i:copyright|licen[cs]e|spdx|-\*-))`)
	blameLine     = pattern(`^\^?[0-9a-f]{7,40} .*?[-+]\d{4} +\d+\)`)
	diffHunk      = pattern(`^(?:@@+ -\d|diff --git |\*{15}$)`)
)

// isSurelySource reports whether the text is a diff or a blame, or opens as a source file does.
func isSurelySource(t *text) bool {
	s := t.sample()
	logged := s.percent(isLogLine)
	// A test log may quote a diff, and a diff may be of a log.
	searched := t.lines()
	if logged >= 30 {
		searched = searched[:9]
	}
	return slices.ContainsFunc(searched, func(line string) bool {
		return line != "" && strings.IndexByte("@d*", line[0]) >= 0 && diffHunk().MatchString(line)
	}) || logged < 80 && s[:3].percent(sourceOpening().MatchString) > 0 || s.percent(blameLine().MatchString) >= 50
}

func isLikelySource(t *text) bool { return t.sample().percent(isCode) >= 15 }

// holdsSource reports whether a source file starts anywhere among the lines, as
// when one command prints a log and then a program. A sample would miss a short one.
// The source that compilers and test runners quote is indented or numbered.
func (t *text) holdsSource() bool {
	const mostTries = 50
	lines := t.lines()
	for i, tries := 0, 0; i < len(lines) && tries < mostTries; i++ {
		if !declares(lines[i]) {
			continue
		}
		var run sample
		for ; i < len(lines) && len(run) < 2*minLines; i++ {
			if line := fit.Clip(lines[i], 400); logLine().MatchString(line) && !isCode(line) {
				break
			} else if !isBlank(line) {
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
	event := strings.HasPrefix(line, `{"`) && strings.HasSuffix(line, "}")
	return !event && codeLine().MatchString(strings.TrimSpace(lineNumber().ReplaceAllString(line, "")))
}
