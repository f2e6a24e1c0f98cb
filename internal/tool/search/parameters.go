package search

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/tool/schema"
)

// Parameters returns the searchable text of an input schema: the name,
// description and choices of each parameter, and the names one level down.
func Parameters(inputSchema rawjson.Value) string {
	var words []string
	root := schema.Parse(inputSchema)
	for _, name := range root.Names() {
		parameter := root.Property(name)
		words = append(words, name, parameter.Description())
		for _, s := range [...]*schema.Schema{parameter, parameter.Item(0)} {
			words = append(words, s.Names()...)
			for _, choice := range s.Choices() {
				words = append(words, rawjson.Unquote(choice))
			}
		}
	}
	return strings.Join(words, " ")
}
