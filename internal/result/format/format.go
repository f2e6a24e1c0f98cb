// Package format recognises what a text is. Each format is one file here and one
// row of the table below; a text is changed only on positive evidence.
package format

import (
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
	"github.com/pith/pith/internal/result/tokens"
)

// Traits are what holds for every document of a format.
type Traits uint8

// The traits.
const (
	Source   Traits = 1 << iota // code or a diff
	Prose                       // words, or anything that is not recognised
	Editable                    // read from a file, it may be a config that the agent edits next
	Bulk                        // data, even when read from a file
	Printed                     // a command's output, which a source file may follow
)

// A format's detect returns nil for a text that is not in it.
type format struct {
	name       string
	traits     Traits
	extensions string // of the files that may hold it
	detect     func(*text) *Document
}

// formats returns the table. The first row that detects a text has it.
func formats() []format {
	return []format{
		{"JSON", Editable, ".json .geojson .har", detectJSON},
		{"JSON Lines", Bulk, ".jsonl .ndjson", detectJSONLines},
		{"short text", Prose, "", uncut(isShort)},
		{"source", Source, "", uncut(isSurelySource)},
		{"log", Bulk | Printed, "", detectDiagnostics},
		{"snapshot", 0, "", detectSnapshot},
		{"hits", Printed, "", detectHits},
		{"listing", Printed, "", detectListing},
		{"tree", Printed, "", detectTree},
		{"paths", Printed, "", detectPaths},
		{"columns", Bulk | Printed, ".csv .tsv", detectColumns},
		{"stanzas", 0, "", detectStanzas},
		{"YAML", Editable, ".yaml .yml", detectYAML},
		{"transcript", Prose, "", uncut(isTranscript)},
		{"log", Bulk | Printed, "", detectLog},
		{"source", Source, "", uncut(isLikelySource)},
		{"output", Printed, "", detectOutput},
		{"prose", Prose, ".txt", uncut(func(*text) bool { return true })},
	}
}

// uncut detects a format that has no shorter form.
func uncut(matches func(*text) bool) func(*text) *Document {
	return func(t *text) *Document {
		if !matches(t) {
			return nil
		}
		return &Document{}
	}
}

// Document is a text, and what its format can do with it. The functions are optional.
type Document struct {
	Format string
	Traits Traits
	JSON   *rawjson.Node // the object or array that is the whole text, if one is

	text     *text
	reencode func(Notations) string // "" if no notation is cheaper
	records  func() *records        // nil if the text does not parse after all
	cut      fit.Cutter             // for a text without records
}

// Origin says where a text stands.
type Origin struct {
	File      FileKind
	FirstLine int  // how many lines of the result's text come before it
	Alone     bool // it is the result's only text
}

// Detect recognises a text.
func Detect(whole string, from Origin) *Document {
	t := &text{whole: whole, Origin: from}
	for _, f := range formats() {
		if d := f.detect(t); d != nil {
			if f.traits&Printed != 0 && t.holdsSource() {
				return &Document{Format: "source", Traits: Source, text: t}
			}
			d.Format, d.Traits, d.text = f.name, f.traits, t
			return d
		}
	}
	panic("the last format takes any text")
}

// Reencode returns the text in the cheapest notation that loses nothing, or ""
// if none surely saves.
func (d *Document) Reencode(allowed Notations) string {
	if d.reencode == nil || d.text.mayBeEdited() {
		return ""
	}
	return d.reencode(allowed)
}

// Cutter returns the way to cut the document, or nil if it must stay whole.
func (d *Document) Cutter() fit.Cutter {
	switch t := d.text; {
	case d.cut == nil && d.records == nil, t.File == SourceFile, t.File == DataFile && d.Traits&(Bulk|Editable) == 0:
		return nil
	case t.oversized:
		return fit.Ends(t.whole)
	case d.Traits&Editable != 0 && t.mayBeEdited():
		return nil
	}
	if r := d.readRecords(); r != nil {
		return r.cutter()
	}
	return d.cut
}

// FileKind says whether a text was read from a file, and what the file's name implies.
type FileKind uint8

// The kinds of file.
const (
	NotFile    FileKind = iota
	SourceFile          // never changed
	DataFile            // judged by what it holds
	LogFile
)

// Extension returns the extension of a path from any system, in lower case.
func Extension(file string) string {
	return strings.ToLower(path.Ext(strings.ReplaceAll(file, `\`, "/")))
}

// KindOf returns what a file's name implies.
func KindOf(file string) FileKind {
	extension := Extension(file)
	switch {
	case extension == ".log" || extension == ".out":
		return LogFile
	case strings.Trim(extension, ".0123456789") == "", // syslog.1
		slices.ContainsFunc(formats(), func(f format) bool { return slices.Contains(strings.Fields(f.extensions), extension) }):
		return DataFile
	}
	return SourceFile
}

// mayBeEdited reports whether the text is a file that the agent needs as it is
// written, and that a host would let through.
func (t *text) mayBeEdited() bool {
	const hostLimit = 25_000 // tokens beyond which hosts cut a result themselves
	return t.File == SourceFile || t.File != NotFile && tokens.EstimateString(t.whole) <= hostLimit
}
