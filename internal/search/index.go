// Package search ranks tools and skills against a query, offline.
//
// The ranking is BM25F. The index holds words as they were written and stems
// only those that a query comes near, because a shell command builds it for a
// single search and stemming would be most of that work.
package search

// Document is what can be searched of one tool or skill.
type Document struct {
	Name              string
	Description       string
	Parameters        string // see Parameters
	Server            string
	ServerDescription string
}

type field uint8

const (
	nameField field = iota
	descriptionField
	parametersField
	serverField
	serverDescriptionField
	fieldCount
)

// Index is a searchable set of documents. It is safe for concurrent use.
type Index struct {
	docs     []Document
	words    []word
	ids      map[string]int32
	byPrefix map[prefix]int32 // the last word that starts so
	postings []posting
	lengths  [][fieldCount]int32
	average  [fieldCount]float64
}

// prefix is the start of a word, which it shares with its other forms.
type prefix [3]byte

func prefixOf(text string) (p prefix) {
	copy(p[:], text)
	return p
}

// Words with one prefix, and the postings of one word, are linked lists inside
// a slice: building them takes no sorting and few allocations. 0 ends a list.
type word struct {
	text     string
	stop     bool
	sibling  int32
	postings int32
}

type posting struct {
	doc, next int32
	count     uint16
	field     field
}

// NewIndex indexes docs, which must not change afterwards.
func NewIndex(docs []Document) *Index {
	size := 0
	for _, doc := range docs {
		size += len(doc.Name) + len(doc.Description) + len(doc.Parameters) + len(doc.Server) + len(doc.ServerDescription)
	}
	vocabulary := min(size/64, 1<<13)
	x := &Index{
		docs:     docs,
		words:    make([]word, 1, 1+vocabulary),
		ids:      make(map[string]int32, vocabulary),
		byPrefix: make(map[prefix]int32, vocabulary/3),
		postings: make([]posting, 1, 1+size/8),
		lengths:  make([][fieldCount]int32, len(docs)),
	}
	var s splitter
	var filled [fieldCount]float64
	for i, doc := range docs {
		for f, text := range [fieldCount]string{doc.Name, doc.Description, doc.Parameters, doc.Server, doc.ServerDescription} {
			s.split(text, func(text []byte) { x.add(text, int32(i), field(f)) })
			if length := x.lengths[i][f]; length > 0 {
				x.average[f] += float64(length)
				filled[f]++
			}
		}
	}
	for f := range x.average {
		x.average[f] /= max(filled[f], 1)
	}
	return x
}

func (x *Index) add(text []byte, doc int32, f field) {
	if len(text) > longestWord {
		return
	}
	id := x.ids[string(text)]
	if id == 0 {
		id = int32(len(x.words))
		w := word{text: string(text)}
		w.stop, w.sibling = isStopWord(w.text), x.byPrefix[prefixOf(w.text)]
		x.words, x.ids[w.text], x.byPrefix[prefixOf(w.text)] = append(x.words, w), id, id
	}
	w := &x.words[id]
	if !w.stop {
		x.lengths[doc][f]++
	} else if f != nameField {
		return
	}
	if last := &x.postings[w.postings]; w.postings != 0 && last.doc == doc && last.field == f {
		last.count = min(last.count, 1<<15) + 1
		return
	}
	x.postings = append(x.postings, posting{doc: doc, next: w.postings, count: 1, field: f})
	w.postings = int32(len(x.postings) - 1)
}
