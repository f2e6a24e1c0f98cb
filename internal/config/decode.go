package config

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/hint"
	"github.com/pith/pith/internal/base/jsonc"
	"github.com/pith/pith/internal/base/rawjson"
	"github.com/pith/pith/internal/base/tomledit"
)

// decode returns the top level of a config, which is never nil without an error.
func decode(source string, data []byte) (rawjson.Object, error) {
	var err error
	switch {
	case strings.EqualFold(filepath.Ext(source), ".toml"):
		data, err = tomledit.Standardize(data)
	case !rawjson.Valid(data):
		data, err = jsonc.Standardize(data)
	}
	var document rawjson.Object
	if err == nil {
		document, err = rawjson.ParseObject(data)
	}
	if err != nil {
		return nil, hint.Errorf("%s: %w", source, err).Hintf("correct the syntax; the text must be UTF-8")
	}
	if version, _ := strconv.Atoi(string(document.Get("version"))); version > formatVersion {
		return nil, hint.Errorf("%s has format version %d, and this pith reads version %d", source, version, formatVersion).Hintf("update pith")
	}
	return document, nil
}
