package search

// vocabulary numbers the distinct words from 1.
type vocabulary struct {
	words    []word
	ids      map[string]int32
	prefixes map[prefix]int32 // the last word with each
}

type word struct {
	text     string
	sibling  int32 // the previous word with its prefix
	postings int32
	ignored  bool
}

// prefix is the start of a word, which it shares with its other forms.
type prefix [3]byte

func prefixOf(text string) (p prefix) {
	copy(p[:], text)
	return p
}

func newVocabulary(expected int) vocabulary {
	return vocabulary{words: make([]word, 1, 1+expected), ids: make(map[string]int32, expected), prefixes: map[prefix]int32{}}
}

func (v *vocabulary) has(text string) bool { return v.ids[text] != 0 }

func (v *vocabulary) intern(text []byte) int32 {
	if id := v.ids[string(text)]; id != 0 {
		return id
	}
	id, kept := int32(len(v.words)), string(text)
	v.words = append(v.words, word{text: kept, sibling: v.prefixes[prefixOf(kept)], ignored: isStopWord(kept) || len(kept) > longestWord})
	v.ids[kept], v.prefixes[prefixOf(kept)] = id, id
	return id
}
