package hint

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAHintFollowsItsCause(t *testing.T) {
	first, second := Errorf("no %s: %w", "file", io.EOF).Hintf("make %d", 1), Errorf("no key").Hintf("set it")
	for want, err := range map[string]error{
		"no file: EOF\nhint: make 1":                                first,
		"server a: no file: EOF (twice)\nhint: make 1\n\nschema":    fmt.Errorf("server a: %w (twice)\n\nschema", first),
		"no file: EOF\nhint: make 1\nalso, no key\nhint: set it":    errors.Join(first, fmt.Errorf("also, %w", second)),
		"no key\nhint: set it\nhint: or go without":                 Wrap(second, "or go without"),
		"NO FILE: EOF\nhint: MAKE 1\nNO KEY\nhint: SET IT":          Rewrite(errors.Join(first, second), strings.ToUpper),
		"again: no key\nhint: set it":                               fmt.Errorf("again: %w", Rendered(second)),
		"a server's own\nhint: text is no hint, and stays in place": errors.New("a server's own\nhint: text is no hint, and stays in place"),
	} {
		if got := Text(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if first.Error() != "no file: EOF" || Of(first) != "make 1" || Line(first) != "no file: EOF; hint: make 1" {
		t.Errorf("cause %q, hint %q, line %q", first, Of(first), Line(first))
	}
	if !errors.Is(Rendered(first), io.EOF) || errors.Is(Rewrite(first, strings.ToUpper), io.EOF) {
		t.Error("Rendered must unwrap, and Rewrite must not")
	}
}
