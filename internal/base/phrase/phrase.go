// Package phrase words counts and lists for messages.
package phrase

import (
	"fmt"
	"strings"
	"unicode"
)

// Count words a number of things.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Abridge joins names, and only counts those beyond most.
func Abridge(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// DidYouMean offers names in place of a mistyped one.
func DidYouMean(names []string) string {
	return `did you mean "` + strings.Join(names, `" or "`) + `"?`
}

// Printable drops the control characters by which a server's text could steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
