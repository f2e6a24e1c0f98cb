package fit

import (
	"fmt"
	"strings"
)

// Ends returns the cutter of last resort, which keeps both ends of a text, where
// totals and cursors stand. It cuts between values, so no id is shortened.
func Ends(text string) Cutter {
	const separators = ", \n"
	return func(room Room) View {
		for size := max(0, min(room.Bytes, len(text))/2); ; size = size * 4 / 5 {
			head, tail := text[:size], text[len(text)-size:]
			head = head[:strings.LastIndexAny(head, separators)+1]
			if start := strings.IndexAny(tail, separators); start >= 0 {
				tail = tail[start+1:]
			} else {
				tail = ""
			}
			view := View{Text: head + "\n…\n" + tail, Omitted: []string{fmt.Sprintf("%d bytes at the …", len(text)-len(head)-len(tail))}}
			if size == 0 || room.Holds(view.Size()) {
				return view
			}
		}
	}
}
