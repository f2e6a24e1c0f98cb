// Package tokens counts o200k_base tokens: exactly for reports and tests, and
// by a fast estimate on the path of a call.
package tokens

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// The vocabulary takes about 50 ms and tens of megabytes to load.
var o200k = sync.OnceValue(codec.NewO200kBase)

// Count returns the exact number of tokens in text. It is safe for concurrent use.
func Count(text string) int {
	count, _ := o200k().Count(text) // fails only in a strict mode that is not set
	return count
}
