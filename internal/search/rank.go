package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Hit is one result: a position in the indexed documents, and how well it fits.
type Hit struct {
	Doc   int
	Score float64
}

// Search returns the best limit hits, best first, among the documents that keep
// accepts. keep may be nil.
func (x *Index) Search(query string, limit int, keep func(doc int) bool) []Hit {
	scores := make([]float64, len(x.docs))
	weights := [fieldCount]float64{3, 1, 0.3, 2, 0.5}
	var s splitter
	s.split(query, func(text []byte) {
		root := stem(string(text))
		frequency := map[int32]float64{}
		for id := x.byPrefix[prefixOf(string(text))]; id != 0; id = x.words[id].sibling {
			if w := x.words[id]; !w.stop && strings.HasPrefix(w.text, root[:len(root)-1]) && stem(w.text) == root {
				for p := x.postings[w.postings]; p.count != 0; p = x.postings[p.next] {
					frequency[p.doc] += weights[p.field] * float64(p.count) / (0.25 + 0.75*float64(x.lengths[p.doc][p.field])/x.average[p.field])
				}
			}
		}
		rarity := math.Log(1 + (float64(len(x.docs)-len(frequency))+0.5)/(float64(len(frequency))+0.5))
		for doc, f := range frequency {
			scores[doc] += rarity * f / (f + 1.2)
		}
	})
	x.promoteNamed(query, scores)
	var hits []Hit
	for doc, score := range scores {
		if score > 0 && (keep == nil || keep(doc)) {
			hits = append(hits, Hit{doc, score})
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:max(0, min(limit, len(hits)))]
}
