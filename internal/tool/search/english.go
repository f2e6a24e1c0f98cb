package search

import (
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

func stem(word string) string {
	if len(word) < 3 || word[len(word)-1] >= utf8.RuneSelf {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// isStopWord reports whether an English word only holds a sentence together.
func isStopWord(word string) bool {
	switch word {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "each", "every", "such", "other", "another", "both", "either",
		"i", "me", "my", "we", "us", "our", "you", "your", "he", "him", "his", "she", "her", "it", "its", "they", "them", "their",
		"myself", "yourself", "itself", "something", "anything",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "doing", "have", "has", "had", "having",
		"can", "could", "may", "might", "must", "shall", "should", "will", "would",
		"and", "or", "but", "nor", "if", "then", "than", "so", "as", "because", "while", "whether", "also", "not", "no",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "into", "onto", "through", "via", "within", "during",
		"what", "which", "who", "whom", "whose", "when", "where", "why", "how", "there", "here",
		"very", "really", "just", "too", "only", "please", "hi", "hello", "hey", "thanks", "thank", "etc",
		"s", "t", "m", "ll", "ve", "re", "don", "doesn", "isn":
		return true
	}
	return false
}

// isVague reports whether a word is so common in requests that it says little,
// however rare it is in a small catalog.
func isVague(word string) bool {
	switch word {
	case "want", "wants", "need", "needs", "help", "like", "know", "tell", "give", "show", "provide", "assist", "let", "try", "trying",
		"use", "using", "used", "make", "look", "looking", "get", "find", "take", "go", "see", "work", "ensure", "include", "including",
		"able", "available", "possible", "interested", "wondering", "kindly", "sure", "required",
		"specific", "specifically", "particular", "various", "different", "certain", "relevant", "related", "same", "own",
		"new", "good", "best", "great", "more", "most", "many", "much", "all", "one", "two", "first", "last", "next",
		"following", "given", "based", "currently", "now", "well", "out", "up", "over", "after", "before", "between", "under",
		"way", "thing", "things", "information", "details", "detailed", "tool", "tools", "example":
		return true
	}
	return false
}
