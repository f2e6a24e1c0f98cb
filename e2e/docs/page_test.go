//go:build unix

// Package docs tests the manual: its examples run and its links lead somewhere.
// CONTRIBUTING.md gives the convention for examples.
package docs

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

type page struct {
	path    string
	blocks  []block
	links   []string
	anchors []string
}

// block is a fenced block. info is what follows the opening fence.
type block struct {
	line       int
	info, text string
}

var (
	fence      = regexp.MustCompile("^( *)(```+|~~~+) *([^`]*)$")
	heading    = regexp.MustCompile(`^#{1,6} +(.*)`)
	inlineCode = regexp.MustCompile("`[^`]*`")
	link       = regexp.MustCompile(`\]\(([^) ]+)|^\[[^\]]+\]: +(\S+)|(?:src|href)="([^"]+)"`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func readPage(t *testing.T, path string) page {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, seen := page{path: path}, map[string]int{}
	var indent, open string
	for i, line := range strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n") {
		switch mark := fence.FindStringSubmatch(line); {
		case open == "" && mark != nil:
			indent, open = mark[1], mark[2]
			p.blocks = append(p.blocks, block{line: i + 1, info: strings.TrimSpace(mark[3])})
		case open != "" && strings.TrimSpace(line) == open:
			open = ""
		case open != "":
			p.blocks[len(p.blocks)-1].text += strings.TrimPrefix(line, indent) + "\n"
		default:
			if title := heading.FindStringSubmatch(line); title != nil { // as GitHub names it
				slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
				p.anchors = append(p.anchors, strings.TrimSuffix(fmt.Sprint(slug, "-", seen[slug]), "-0"))
				seen[slug]++
			}
			for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(line, ""), -1) {
				p.links = append(p.links, cmp.Or(match[1:]...))
			}
		}
	}
	if open != "" {
		t.Fatalf("%s: a block is never closed", path)
	}
	return p
}

func pages(t *testing.T) (all []page) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(testkit.Root(), pattern))
		for _, path := range paths {
			all = append(all, readPage(t, path))
		}
	}
	if len(all) == 0 {
		t.Fatal("found no pages")
	}
	return all
}

func (p page) brokenLinks(t *testing.T) (broken []string) {
	for _, written := range p.links {
		target, err := url.Parse(written)
		if err == nil && target.Scheme == "" {
			path := filepath.Join(filepath.Dir(p.path), cmp.Or(target.Path, filepath.Base(p.path)))
			_, err = os.Stat(path)
			if err == nil && target.Fragment != "" && filepath.Ext(path) == ".md" && !slices.Contains(readPage(t, path).anchors, target.Fragment) {
				err = os.ErrNotExist
			}
		}
		if err != nil {
			broken = append(broken, written)
		}
	}
	return broken
}

func TestLinks(t *testing.T) {
	for _, p := range pages(t) {
		for _, broken := range p.brokenLinks(t) {
			t.Errorf("%s: %s leads nowhere", p.path, broken)
		}
	}
}

func TestFaultsAreFound(t *testing.T) {
	p := readPage(t, filepath.Join("testdata", "faulty.md"))
	if got, want := p.brokenLinks(t), []string{"absent.md", "faulty.md#absent"}; !slices.Equal(got, want) {
		t.Errorf("the broken links are %q, want %q", got, want)
	}
	if len(p.blocks) != 5 {
		t.Fatalf("found %d blocks", len(p.blocks))
	}
	shell := newShell(t)
	for _, b := range p.blocks {
		if shell.try(b) == nil {
			t.Errorf("the block on line %d passed", b.line)
		}
	}
}
