package search

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"strings"
)

// vocabulary numbers the distinct words from 1. It keeps its own hash table,
// free of pointers: with a map, this was most of the time of a one-off search.
type vocabulary struct {
	words    []word
	letters  *strings.Builder // every word's text
	seed     maphash.Seed
	buckets  []int32        // the last word with each hash
	prefixes [1 << 12]int32 // the last word with each hash of a prefix
}

const keyLength = 8

type word struct {
	key        uint64
	start, end int32 // in letters
	collision  int32 // the previous word in its bucket
	sibling    int32 // the previous word with its prefix, or with one that hashes alike
	postings   int32
	ignored    bool
}

// prefix is the start of a word, which it shares with its other forms.
type prefix [3]byte

func prefixOf(text string) (p prefix) {
	copy(p[:], text)
	return p
}

func (p prefix) hash() uint32 {
	const golden = 0x9e3779b1
	return (uint32(p[0]) | uint32(p[1])<<8 | uint32(p[2])<<16) * golden >> (32 - 12)
}

func newVocabulary(expected int) vocabulary {
	return vocabulary{
		words:   make([]word, 1, 1+expected),
		letters: new(strings.Builder),
		seed:    maphash.MakeSeed(),
		buckets: make([]int32, 2<<bits.Len(uint(expected))),
	}
}

func (v *vocabulary) text(id int32) string {
	return v.letters.String()[v.words[id].start:v.words[id].end]
}

// lastWith starts the list of siblings that holds every word with the prefix.
func (v *vocabulary) lastWith(p prefix) int32 { return v.prefixes[p.hash()] }

// keyOf returns a short word's own bytes, so that comparing keys is enough, and
// a long word's hash, marked with a byte that UTF-8 never has.
func (v *vocabulary) keyOf(text []byte) uint64 {
	if len(text) > keyLength {
		return maphash.Bytes(v.seed, text) | 0xff
	}
	if cap(text) < keyLength {
		text = append(make([]byte, 0, keyLength), text...)
	}
	return binary.LittleEndian.Uint64(text[:keyLength]) & (1<<(8*len(text)) - 1)
}

func (v *vocabulary) bucket(key uint64) *int32 {
	const golden = 0x9e3779b97f4a7c15
	return &v.buckets[key*golden>>bits.LeadingZeros64(uint64(len(v.buckets)-1))]
}

// find returns the number of a word, or 0.
func (v *vocabulary) find(text []byte, key uint64) int32 {
	id := *v.bucket(key)
	for id != 0 && (v.words[id].key != key || len(text) > keyLength && v.text(id) != string(text)) {
		id = v.words[id].collision
	}
	return id
}

func (v *vocabulary) has(text string) bool {
	return v.find([]byte(text), v.keyOf([]byte(text))) != 0
}

func (v *vocabulary) intern(text []byte) int32 {
	key := v.keyOf(text)
	id := v.find(text, key)
	if id != 0 {
		return id
	}
	id = int32(len(v.words))
	start := v.letters.Len()
	v.letters.Write(text)
	kept := v.letters.String()[start:]
	bucket, siblings := v.bucket(key), &v.prefixes[prefixOf(kept).hash()]
	v.words = append(v.words, word{
		key: key, start: int32(start), end: int32(v.letters.Len()), collision: *bucket, sibling: *siblings,
		ignored: isStopWord(kept) || len(kept) > longestWord,
	})
	*bucket, *siblings = id, id
	if len(v.words) > len(v.buckets) {
		v.grow()
	}
	return id
}

func (v *vocabulary) grow() {
	v.buckets = make([]int32, 4*len(v.buckets))
	for id := int32(1); int(id) < len(v.words); id++ {
		bucket := v.bucket(v.words[id].key)
		v.words[id].collision, *bucket = *bucket, id
	}
}
