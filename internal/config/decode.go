package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"github.com/pith/pith/internal/jsonc"
	"github.com/pith/pith/internal/rawjson"
)

// decode returns the top level of a config, which is never nil without an error.
func decode(source string, data []byte) (rawjson.Object, error) {
	var err error
	switch {
	case strings.EqualFold(filepath.Ext(source), ".toml"):
		data, err = tomlToJSON(bytes.TrimPrefix(data, []byte("\ufeff")))
	case !rawjson.Valid(data):
		data, err = jsonc.Standardize(data)
	}
	var document rawjson.Object
	if err == nil {
		document, err = rawjson.ParseObject(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nhint: correct the syntax; the text must be UTF-8", source, err)
	}
	if version, _ := strconv.Atoi(string(document.Get("version"))); version > formatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this pith reads version %d\nhint: update pith", source, version, formatVersion)
	}
	return document, nil
}

func tomlToJSON(data []byte) ([]byte, error) {
	document := map[string]any{}
	err := toml.Unmarshal(data, &document)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
	} else if err != nil {
		return nil, err
	}
	return json.Marshal(document, rawjson.Lenient, json.Deterministic(true))
}
