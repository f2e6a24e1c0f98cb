package schema

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// FromKey makes an object in a tool's arguments a reference to a stored result.
const FromKey = "$from"

// IsReference reports whether an object that stands where s describes a value is a reference, and no data of the tool's own.
func (s *Schema) IsReference(object rawjson.Object) bool {
	from := object.Get(FromKey)
	if from == nil || slices.Contains(s.names, FromKey) || slices.Contains(s.required, FromKey) {
		return false
	}
	// One with the form of a handle is meant as a reference whatever stands beside it, and so is refused and not sent.
	const handleLength = 16
	text := strings.Trim(string(from), `"`)
	return len(text) == handleLength && strings.Trim(text, "0123456789abcdef") == "" || from.Kind() == '"' && len(object.Without(FromKey, "jq")) == 0
}
