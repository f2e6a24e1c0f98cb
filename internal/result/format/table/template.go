package table

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// placeholder opens $(a), which in a table's cell stands for field a of the same row.
const placeholder = "$("

// useTemplates states once the columns that repeat another column, and the URLs
// that are built from one. It reports whether it found any.
func (g *layout) useTemplates() (found bool) {
	const fewestRows, widest = 3, 200
	if g.rows < fewestRows || len(g.columns) > widest {
		return false
	}
	var sources, links []*Column
	for _, c := range slices.Clone(g.columns) {
		if slices.ContainsFunc(c.Cells[:min(len(c.Cells), 8)], isURL) {
			links = append(links, c)
		} else if i := slices.IndexFunc(sources, c.repeats); i >= 0 && len(c.Cells) == g.rows {
			c.Cells[0], found = new(rawjson.String("", sources[i].placeholder())), true
			g.makeConstant(c)
		} else if !slices.ContainsFunc(c.Path, func(step string) bool { return Key(step) != step }) {
			sources = append(sources, c)
		}
	}
	for _, c := range links {
		if source := c.sourceAmong(sources); source != nil && c.buildFrom(source) {
			if found = true; c.constant(g.rows) && len(g.columns) > 1 {
				g.makeConstant(c)
			}
		}
	}
	return found
}

func (g *layout) makeConstant(c *Column) {
	g.constants, g.columns = append(g.constants, c), slices.DeleteFunc(g.columns, func(other *Column) bool { return other == c })
}

func (c *Column) placeholder() string { return placeholder + strings.Join(c.Path, ".") + ")" }

// repeats reports whether two columns hold the same strings, of a length worth saving.
func (c *Column) repeats(other *Column) bool {
	return len(c.Cells[0].Raw) > 8 && slices.EqualFunc(c.Cells, other.Cells, func(a, b *node) bool {
		return a.Raw == b.Raw && a.Kind() == '"' && !strings.Contains(a.Raw, `\u`)
	})
}

// split returns what stands before and after the source's value in a cell's URL.
func (c *Column) split(i int, source *Column) (before, after string, ok bool) {
	k, has := slices.BinarySearch(source.Rows, c.Rows[i])
	if !has || !isURL(c.Cells[i]) || source.Cells[k].Kind() != '"' && source.Cells[k].Kind() != '0' || strings.Contains(source.Cells[k].Raw, `\`) {
		return "", "", false
	}
	url, exact := c.Cells[i].ExactText()
	value := source.Cells[k].Text()
	at := strings.LastIndex(url, value)
	if !exact || value == "" || at < len("https://x/") || strings.IndexByte("/=-_#", url[at-1]) < 0 {
		return "", "", false
	}
	return url[:at], url[at+len(value):], true
}

// sourceAmong returns the column that makes up most of the first URLs, if any does.
func (c *Column) sourceAmong(sources []*Column) (best *Column) {
	most := 0
	for _, source := range sources {
		length := 0
		for i := range min(len(c.Cells), 4) {
			if before, after, ok := c.split(i, source); ok {
				length += len(c.Cells[i].Text()) - len(before) - len(after)
			}
		}
		if length > most {
			best, most = source, length
		}
	}
	return best
}

// buildFrom replaces the URLs by templates, if few stand for them all.
func (c *Column) buildFrom(source *Column) bool {
	cells, templates, misses := slices.Clone(c.Cells), map[[2]string]*node{}, 0
	for i := range cells {
		if before, after, ok := c.split(i, source); ok {
			if templates[[2]string{before, after}] == nil {
				templates[[2]string{before, after}] = new(rawjson.String("", before+source.placeholder()+after))
			}
			cells[i] = templates[[2]string{before, after}]
		} else if isURL(cells[i]) {
			misses++
		}
		if len(templates) > 32 || (len(templates)+misses)*5 > len(cells)*2 {
			return false
		}
	}
	c.Cells = cells
	return true
}
