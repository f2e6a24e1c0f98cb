package format

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

// A library is the reference for the reader.
func TestYAMLReadsAsALibraryReadsIt(t *testing.T) {
	for _, sample := range []string{
		"a: 1\nb:\n  c: x y\n  d:\ne: ~\nf: -2.5",
		"items:\n- a: 1\n  b:\n  - x\n  - - y\n    - z\n-\n  a: 2\nend: true",
		"items:\n    -   a: 1\n        b: http://x/y#z\n    -   a: 2",
		"a: 'it''s: here'\n'b c': \"tab\\t\\u00e9 \\xE9\"\n\"d\": '12'",
		"a: one\n  two\n\n  three\nb: 'x\n  y'\nc: \"p\\\n  \\ q\"",
		"a: |\n  line 1\n    line 2\n\n  # kept\nb: |-\n  x: y\nc: >\n  folded\n  text\n\n  more\nd: 1",
		"a: [x, 2, y z]\nb: {}\nc: []\nd: {\"k\": [1]}",
		"---\n# top\na: 1 # one\nb: 'x' # two\n名字: 值",
	} {
		var got, want any
		converted, err := yaml.YAMLToJSON([]byte(sample))
		r := (&text{whole: sample}).readYAML()
		if err != nil || r == nil || json.Unmarshal(converted, &want) != nil || json.Unmarshal([]byte(r.root.Raw), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, want %s (%v)", sample, got, converted, err)
		} else if (r.dropped != nil) != strings.Contains(sample, "# top") {
			t.Errorf("%q: dropped %q", sample, r.dropped)
		}
	}
}

func FuzzYAML(f *testing.F) {
	f.Add("a:\n- b: [1, x]\n  c: |\n    d\n- 'e': &f \"g\"\n---\n- 1")
	f.Fuzz(func(t *testing.T, sample string) {
		if r := (&text{whole: sample}).readYAML(); r != nil && len(r.root.Kids) > 0 {
			if _, tables := r.locate([]*node{r.root}); len(tables[0].Rows) != len(r.root.Kids) {
				t.Errorf("%d spans for %s", len(tables[0].Rows), r.root.Raw)
			}
		}
	})
}
