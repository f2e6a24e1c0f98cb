package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/result/format/fit"
)

// isPath reports whether text could be nothing but a file's path.
func isPath(text string) bool {
	if len(text) > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/') {
		text = text[2:] // a drive
	}
	if text == "" || len(text) > 300 || text[0] == ' ' || text[0] == '#' || strings.HasPrefix(text, "//") || strings.ContainsAny(text, "\t:;=\"<>|{},") {
		return false
	}
	// Spaces are allowed after the first folder; base64 has no dot and no leading slash.
	first := text[:max(0, strings.IndexAny(text, `/\`))]
	dot := strings.LastIndexByte(text, '.')
	extension := dot >= 0 && dot < len(text)-1 && len(text)-dot <= 12 && (text[dot+1]|0x20)-'a' < 26 && !strings.ContainsAny(text[dot:], " ()")
	if !strings.ContainsAny(text, `/\`) {
		return extension && !strings.ContainsAny(text, " (")
	}
	return !strings.Contains(first, " ") && (extension || !strings.ContainsAny(text, " +"))
}

// cutNumber splits "12:text" after the number and its separator.
func cutNumber(text string, separator byte) (number, rest string, ok bool) {
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	if digits == 0 || digits == len(text) || text[digits] != separator {
		return "", text, false
	}
	return text[:digits], text[digits+1:], true
}

// hitReader reads grep's output, with the file on each line or as a heading.
type hitReader struct{ heading string }

// read returns a hit's file, and its line as "number: text".
func (r *hitReader) read(line string) (file, hit string) {
	if number, rest, ok := cutNumber(line, ':'); ok && r.heading != "" {
		return r.heading, numberedHit(number, rest)
	}
	colon := strings.IndexByte(line[min(2, len(line)):], ':') + 2
	if colon < 2 || strings.HasPrefix(line[colon:], "://") {
		if _, _, context := cutNumber(line, '-'); !context && isPath(line) && !isContext(line) {
			r.heading = line
		}
		return "", ""
	}
	file = line[:colon]
	number, rest, numbered := cutNumber(line[colon+1:], ':')
	switch {
	case numbered && (isPath(file) || file[0] > '9' && !strings.ContainsAny(file, " \t[\"{=0123456789")):
		return file, numberedHit(number, rest)
	case isPath(file) && !strings.Contains(file, " ") && rest != "" && rest[0] != ':' && !isContext(file):
		return file, strings.TrimSpace(rest)
	}
	return "", ""
}

// numberedHit keeps a column beside its line's number, as compilers print them.
func numberedHit(number, rest string) string {
	if _, _, hasColumn := cutNumber(rest, ':'); hasColumn {
		return number + ":" + strings.TrimSpace(rest)
	}
	return number + ": " + strings.TrimSpace(rest)
}

// isContext reports whether a line is one that grep -C shows around a hit.
func isContext(line string) bool {
	for i := range min(len(line), 300) {
		if line[i] == '-' {
			if _, _, ok := cutNumber(line[i+1:], '-'); ok && strings.Contains(line[:i], ".") && isPath(line[:i]) {
				return true
			}
		}
	}
	return line == "--"
}

func detectHits(t *text) *Document {
	s := t.sample()
	var r hitReader
	files := map[string]bool{}
	hits := s.percent(func(line string) bool {
		file, hit := r.read(line)
		files[file] = true
		return strings.Trim(hit, "0123456789") != "" // a number alone is a count, from grep -c
	})
	// One heading over numbered lines is a file.
	if r.heading != "" && len(files) < 4 || hits < 60 && (hits < 5 || hits+s.percent(isContext) < 90) {
		return nil
	}
	return &Document{cut: func(room fit.Room) fit.View { return foldHits(t.lines(), t.Arguments, room) }}
}

type hitFile struct {
	name  string
	hits  []string
	shown []bool
}

// foldHits names each file once, with its count, and lets the files take turns
// at showing their hits.
func foldHits(lines []string, arguments rawjson.Object, room fit.Room) fit.View {
	const clip = 160
	var (
		r             hitReader
		files         []*hitFile
		notes         []string // such as "results truncated"
		total, others int
	)
	index := map[string]*hitFile{}
	for _, line := range lines {
		line = visible(line)
		name, hit := r.read(line)
		if name == "" {
			if line == "" || line == r.heading {
				continue
			}
			if others++; !isContext(line) && line[0] > '9' {
				notes = append(notes, fit.Clip(line, clip))
			}
			continue
		}
		if index[name] == nil {
			index[name] = &hitFile{name: name}
			files = append(files, index[name])
		}
		index[name].hits = append(index[name].hits, hit)
		total++
	}
	if len(notes) > 4 {
		notes = append(notes[:2], notes[len(notes)-2:]...)
	}
	head := strings.Join(append(notes, phrase.Count(total, "hit")+" in "+phrase.Count(len(files), "file")), "\n")
	if folder := sharedFolder(files); folder != "" {
		head += ", all under " + folder
		for _, f := range files {
			f.name = f.name[len(folder):]
		}
	}
	if slices.ContainsFunc(files, func(f *hitFile) bool { return len(f.hits) == 1 }) {
		head += " (a file with no count has one)"
	}
	spare := room.Minus(fit.Of(head)).Minus(fit.Room{Tokens: 30, Bytes: 120})

	shown, term := 0, searchTerm(files, arguments)
	clipped := func(hit string) string {
		at := []int{0}
		if term != nil && len(hit) > clip {
			at = append(term.FindStringIndex(hit), 0)
		}
		return fit.ClipAround(hit, at[0], clip)
	}
	name := func(f *hitFile) bool {
		if f.shown == nil && spare.Take(fit.Of(f.heading())) {
			f.shown = make([]bool, len(f.hits))
		}
		return f.shown != nil
	}
	show := func(f *hitFile, i int) bool {
		if name(f) && !f.shown[i] && spare.Take(fit.Of("\n "+clipped(f.hits[i]))) {
			f.shown[i] = true
			shown++
		}
		return f.shown != nil && f.shown[i]
	}
	// A compiler's errors have this shape too: one of each kind goes first.
	kinds := map[string]bool{}
	for _, f := range files {
		for i, hit := range f.hits {
			if text := strings.TrimLeft(hit, "0123456789: "); strings.HasPrefix(text, "error") || strings.HasPrefix(text, "fatal error") || strings.HasPrefix(text, "warning") {
				if kind := string(fit.AppendPattern(nil, text)); !kinds[kind] && len(kinds) < 40 {
					kinds[kind] = show(f, i)
				}
			}
		}
	}
	turns := slices.SortedStableFunc(slices.Values(files), func(a, b *hitFile) int { return len(b.hits) - len(a.hits) })
	// Where not all files can be named, some hits tell more than further names.
	var names, reserve fit.Room
	for _, f := range files[:min(len(files), max(0, room.Tokens))] {
		names = names.Plus(fit.Of(f.heading()))
	}
	if !spare.Holds(names) {
		reserve = spare.Share(1, 3)
	}
	spare = spare.Minus(reserve)
	turns = slices.DeleteFunc(turns, func(f *hitFile) bool { return !name(f) })
	spare = spare.Plus(reserve)
	named := len(turns)
	for i := 0; len(turns) > 0; i++ {
		turns = slices.DeleteFunc(turns, func(f *hitFile) bool { return i >= len(f.hits) || !show(f, i) })
	}

	var out strings.Builder
	out.WriteString(head)
	for _, f := range files {
		if f.shown != nil {
			out.WriteString(f.heading())
		}
		for i, visible := range f.shown {
			if visible {
				out.WriteString("\n " + clipped(f.hits[i]))
			}
		}
	}
	view := fit.View{Text: out.String()}
	if shown < total {
		view.Omitted = append(view.Omitted, fmt.Sprintf("%d of %d hits", total-shown, total))
	}
	if named < len(files) {
		view.Omitted = append(view.Omitted, "the names of "+phrase.Count(len(files)-named, "file"))
	}
	if others > len(notes) {
		view.Omitted = append(view.Omitted, phrase.Count(others-len(notes), "other line"))
	}
	return view
}

func (f *hitFile) heading() string {
	if len(f.hits) == 1 {
		return "\n" + f.name
	}
	return "\n" + f.name + " (" + phrase.Count(len(f.hits), "hit") + ")"
}

// sharedFolder returns the folder that holds all the files, if it is worth stating once.
func sharedFolder(files []*hitFile) string {
	const worthwhile = 100 // bytes saved
	if len(files) < 2 {
		return ""
	}
	folder := files[0].name
	for _, f := range files {
		for !strings.HasPrefix(f.name, folder) {
			folder = folder[:len(folder)-1]
		}
	}
	if folder = folder[:strings.LastIndexAny(folder, `/\`)+1]; len(folder) <= len("./") || len(folder)*len(files) < worthwhile {
		return ""
	}
	return folder
}

// searchTerm returns what the hits were found by, if some are long enough for that
// to matter: the argument, or the word of one, that most of them match, or else the
// word that most of them have just once.
func searchTerm(files []*hitFile, arguments rawjson.Object) (term *regexp.Regexp) {
	var hits, candidates []string
	for _, f := range files[:min(len(files), 40)] {
		for _, hit := range f.hits[:min(len(f.hits), 1+40/len(files))] {
			hits = append(hits, fit.Clip(hit, 20_000))
		}
	}
	if !slices.ContainsFunc(files, func(f *hitFile) bool {
		return slices.ContainsFunc(f.hits, func(hit string) bool { return len(hit) > 160 })
	}) {
		return nil
	}
	for _, argument := range arguments {
		text := fit.Clip(rawjson.Unquote(argument.Value), 500)
		candidates = append(append(candidates, text), strings.FieldsFunc(text, func(c rune) bool { return c == '"' || c == '\'' })...)
		candidates = append(candidates, strings.Fields(text)...)
	}
	asked := len(candidates)
	words := strings.FieldsFunc(fit.Clip(hits[0], 4000), func(c rune) bool { return !unicode.IsLetter(c) && c != '_' })
	candidates = append(candidates, slices.DeleteFunc(words, func(word string) bool {
		return 10*len(slices.DeleteFunc(slices.Clone(hits), func(hit string) bool { return strings.Count(hit, word) != 1 })) < 9*len(hits)
	})...)
	most := len(hits) / 2
	for i, candidate := range candidates[:min(len(candidates), 60)] {
		if i == asked && term != nil {
			break
		}
		matcher, err := regexp.Compile("(?i)" + regexp.QuoteMeta(candidate) + "|" + strings.ReplaceAll(candidate, `\|`, "|"))
		if err != nil {
			matcher, err = regexp.Compile("(?i)" + regexp.QuoteMeta(candidate))
		}
		if len(candidate) < 2 || err != nil || matcher.MatchString("") || matcher.MatchString("0: ") {
			continue
		}
		// Of words that all hits have, the last is the one that a clip would lose.
		if count := len(slices.DeleteFunc(slices.Clone(hits), func(hit string) bool { return !matcher.MatchString(hit) })); count > most || i >= asked && count == most {
			term, most = matcher, count
		}
	}
	return term
}
