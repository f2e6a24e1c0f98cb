package catalog

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/tool/schema"
)

// viewKeys name an app's view in _meta, as MCP Apps once did and OpenAI's apps do.
var viewKeys = []string{"ui/resourceUri", "openai/outputTemplate"}

// HasAppView reports whether a host that supports MCP Apps would show the tool's results in a view.
func (t *Tool) HasAppView() bool {
	meta := t.Members.Object("_meta")
	return meta.Object("ui").Text("resourceUri") != "" || slices.ContainsFunc(viewKeys, func(key string) bool { return meta.Text(key) != "" })
}

// onlyForApps reports whether the server keeps the tool from the model, for its views alone to call.
func (t *Tool) onlyForApps() bool {
	meta := t.Members.Object("_meta")
	if ui := meta.Object("ui"); ui.Has("visibility") {
		return !slices.ContainsFunc(append(ui.Array("visibility"), ui.Get("visibility")), func(who rawjson.Value) bool { return rawjson.Unquote(who) == "model" })
	}
	return meta.Text("openai/visibility") == "private"
}

// NeedsTask reports whether a server of the older era runs the tool only as a task.
func (t *Tool) NeedsTask() bool {
	return t.Members.Object("execution").Text("taskSupport") == "required"
}

// Listed returns the tool as a host may be shown it. A strict client refuses a
// whole list for one member of the wrong type, so those are left out. So is what
// pith could not honour: views, tasks, and the schema of a result that may be shrunk.
func (t *Tool) Listed() rawjson.Object {
	tool := ofKinds(t.Members.Without("outputSchema", "execution"), map[string]string{"title": `"`, "description": `"`, "annotations": "{", "icons": "[", "_meta": "{"})
	if annotations := tool.Object("annotations"); annotations != nil {
		tool = tool.With("annotations", ofKinds(annotations, map[string]string{"title": `"`, "readOnlyHint": "tf", "destructiveHint": "tf", "idempotentHint": "tf", "openWorldHint": "tf"}).JSON())
	}
	if icons := tool.Array("icons"); slices.ContainsFunc(icons, isBadIcon) {
		tool = tool.With("icons", rawjson.Array(slices.DeleteFunc(icons, isBadIcon)...))
	}
	if meta := tool.Object("_meta"); meta != nil {
		tool = tool.With("_meta", meta.Without("ui").Without(viewKeys...).JSON())
	}
	return tool.With("inputSchema", t.ListedSchema())
}

// ListedSchema returns the input schema as it was sent, unless a strict client would refuse that.
func (t *Tool) ListedSchema() rawjson.Value {
	input := rawjson.AsObject(t.InputSchema())
	if input.Text("type") != "object" || len(ofKinds(input, map[string]string{"properties": "{", "required": "[", "$schema": `"`})) < len(input) ||
		!allOfKind(input.Array("required"), '"') || slices.ContainsFunc(input.Object("properties"), func(m rawjson.Member) bool { return m.Value.Kind() != '{' }) {
		return schema.Simplify(t.InputSchema())
	}
	return t.InputSchema()
}

// ofKinds returns object without the members that kinds names and that are of none of its kinds.
func ofKinds(object rawjson.Object, kinds map[string]string) rawjson.Object {
	return slices.DeleteFunc(slices.Clone(object), func(m rawjson.Member) bool {
		return kinds[m.Name] != "" && !strings.ContainsRune(kinds[m.Name], rune(m.Value.Kind()))
	})
}

func allOfKind(values []rawjson.Value, kind jsontext.Kind) bool {
	return !slices.ContainsFunc(values, func(value rawjson.Value) bool { return value.Kind() != kind })
}

func isBadIcon(value rawjson.Value) bool {
	icon := rawjson.AsObject(value)
	return icon.Text("src") == "" || len(ofKinds(icon, map[string]string{"mimeType": `"`, "sizes": "["})) < len(icon) || !allOfKind(icon.Array("sizes"), '"') ||
		icon.Get("theme") != nil && icon.Text("theme") != "light" && icon.Text("theme") != "dark"
}
