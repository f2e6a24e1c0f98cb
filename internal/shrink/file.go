package shrink

import (
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/rawjson"
)

// fileKind says whether a call reads a file, and what the file's name implies.
type fileKind uint8

const (
	notFile    fileKind = iota
	sourceFile          // never changed
	dataFile            // judged by what it holds
	logFile
)

// fileRead recognises a file-reading tool by its name, or by a reading verb with
// an argument that names a file.
func fileRead(tool string, arguments rawjson.Object) fileKind {
	name := strings.ToLower(tool)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	extension, hasPath := "", false
	for _, argument := range arguments {
		key := strings.ToLower(argument.Name)
		if text := rawjson.Unquote(argument.Value); text != "" && (strings.HasSuffix(key, "path") || strings.HasPrefix(key, "file") || key == "uri" || key == "key" || key == "target_file") {
			extension, hasPath = strings.ToLower(path.Ext(strings.ReplaceAll(text, `\`, "/"))), true
		} else if command, operand, _ := strings.Cut(text, " "); (key == "command" || key == "cmd") && command == "cat" && !strings.ContainsAny(operand, "|;&") {
			name, extension, hasPath = "read", strings.ToLower(path.Ext(strings.Trim(operand, `"' `))), true
		}
	}
	reads := has("read", "get", "view", "open", "show", "load", "fetch", "editor") || name == "cat" || strings.HasPrefix(name, "cat_") || strings.HasSuffix(name, "_cat")
	aboutFiles := has("list", "search", "tree", "info", "stat", "director", "histor", "commit", "blame", "request", "symbol", "diagnos", "thread")
	namesFile := strings.Contains(strings.ReplaceAll(name, "profile", ""), "file") && (!has("files") || has("read"))
	if !reads || aboutFiles || !namesFile && (!hasPath || extension == "" && name != "read" && name != "cat") {
		return notFile
	}
	switch extension {
	case ".log", ".out":
		return logFile
	case "", ".json", ".geojson", ".har", ".yaml", ".yml", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt":
		return dataFile
	}
	if strings.Trim(extension, ".0123456789") == "" {
		return dataFile // syslog.1
	}
	return sourceFile
}
