package module

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/frontend/argv"
	"github.com/pith/pith/internal/tool/catalog"
	"github.com/pith/pith/internal/tool/schema"
)

// A tool may have the name of a built-in, so the module uses none in lower case but in annotations.
const pythonHead = `# %s
from __future__ import annotations

import json as _json
import subprocess as _subprocess
import sys as _sys
import typing as _t

_COMMAND = [%s]


def _call(tool, required, optional):
    given = {**required, **{name: value for name, value in optional.items() if value is not None}}
    request = _json.dumps({"tool": tool, "input": given}, allow_nan=False).encode()
    try:
        done = _subprocess.run(_COMMAND, input=request, capture_output=True)
    except OSError as error:
        raise RuntimeError(f"pith did not start: {error}") from error
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode(errors="replace").strip())
    _sys.stderr.write(done.stderr.decode(errors="replace"))
    return done.stdout.decode(errors="replace")
`

// Go's escapes in a string mean the same in Python.
func python(command []string, tools []*catalog.Tool) string {
	snakeCase := style{
		spell: func(name string) string { return strings.Join(words(argv.Kebab(name)), "_") },
		reserved: "and as assert async await break class continue def del elif else except finally for from global if import in is " +
			"lambda nonlocal not or pass raise return try while with yield annotations",
	}
	var text strings.Builder
	fmt.Fprintf(&text, pythonHead, mark, quoteAll(command, strconv.Quote))
	for _, f := range snakeCase.functions(tools) {
		var declared, required, optional []string
		for _, p := range f.parameters {
			if entry := strconv.Quote(p.name) + ": " + p.identifier; p.required {
				declared, required = append(declared, p.identifier+": "+pythonType(p.Schema, 0, false)), append(required, entry)
			} else {
				declared, optional = append(declared, p.identifier+": "+pythonType(p.Schema, 0, true)+" = None"), append(optional, entry)
			}
		}
		if f.open {
			declared, required = []string{"**arguments: _t.Any"}, []string{"**arguments"}
		}
		fmt.Fprintf(&text, "\n\ndef %s(%s) -> str:\n", f.identifier, strings.Join(declared, ", "))
		lines := f.documentation(func(identifier string) string { return identifier + ": " })
		for i, line := range lines {
			quoted := strconv.Quote(line)
			if lines[i] = quoted[1 : len(quoted)-1]; i > 0 && line != "" {
				lines[i] = "    " + lines[i]
			}
		}
		if lines != nil {
			fmt.Fprintf(&text, "    \"\"\"%s\"\"\"\n", strings.Join(lines, "\n"))
		}
		fmt.Fprintf(&text, "    return _call(%q, {%s}, {%s})\n", f.Name, strings.Join(required, ", "), strings.Join(optional, ", "))
	}
	return text.String()
}

func pythonType(value *schema.Schema, depth int, optional bool) string {
	const deepest = 3
	var parts []string
	for _, name := range value.Types().Names() {
		part := map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None", "object": "_t.Dict[str, _t.Any]"}[name]
		switch choices := slices.DeleteFunc(value.Choices(), func(choice rawjson.Value) bool { return choice.Kind() != '"' }); {
		case name == "string" && len(choices) > 0 && !value.TakesAnyString():
			part = "_t.Literal[" + quoteAll(choices, func(choice rawjson.Value) string { return strconv.Quote(rawjson.Unquote(choice)) }) + "]"
		case name == "array" && depth < deepest && value.Item(0) == value.Item(1):
			part = "_t.List[" + pythonType(value.Item(0), depth+1, false) + "]"
		case name == "array":
			part = "_t.List[_t.Any]"
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return "_t.Any"
	} else if optional && !slices.Contains(parts, "None") {
		parts = append(parts, "None")
	}
	return strings.Join(parts, " | ")
}

func quoteAll[T any](items []T, quote func(T) string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return strings.Join(quoted, ", ")
}
