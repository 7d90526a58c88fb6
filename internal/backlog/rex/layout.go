package rex

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	schemaV1 = "rex/v1"

	configFile  = "config.json"
	metaFile    = "tree-meta.json"
	jsonFile    = "prd.json"
	indexFile   = "index.md"
	treeFolder  = "prd_tree"
	olderFolder = "tree"
)

// layout says where a store keeps its items.
type layout struct {
	tree      string   // the tree's folder, which may not exist yet; empty for the JSON form
	documents []*file  // prd.json and the per-branch files, for the JSON form
	slugRule  int      // 0 when the store does not say
	beside    []string // the other files of the Rex folder
}

// detect finds the store's form, in Rex's order of preference, and checks its schema.
func (s *Store) detect() (layout, error) {
	top, err := s.cache.list(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return layout{}, fmt.Errorf("read Rex store: %w", err)
	}
	if top.hasFolder("product") {
		return layout{}, unknownSchema(s.path("product/"), "rex/v2")
	}

	var l layout
	var documents []string
	for _, name := range top.files {
		if branch, _ := path.Match("prd_*.json", name); branch || name == jsonFile {
			documents = append(documents, s.path(name))
		} else {
			l.beside = append(l.beside, s.path(name))
		}
	}
	settings := s.cache.read([]string{s.path(configFile), s.path(metaFile)}, plainFormat)
	if err := checkSchemas(settings); err != nil {
		return layout{}, err
	}
	if meta := settings[1]; meta != nil {
		l.slugRule = int(gjson.Get(meta.text, "slugRule").Int())
	}

	switch {
	case top.hasFolder(treeFolder):
		l.tree = s.path(treeFolder)
	case top.hasFolder(olderFolder):
		l.tree = s.path(olderFolder)
	case slices.Contains(top.files, "prd.md"):
		return layout{}, fmt.Errorf("%s is an old form of Rex store that hench does not read; "+
			"run `rex migrate-to-folder-tree` to turn it into %s", s.path("prd.md"), s.path(treeFolder))
	case len(documents) > 0:
		l.documents = present(s.cache.read(documents, jsonFormat))
		return l, checkSchemas(l.documents)
	case len(present(settings)) > 0:
		l.tree = s.path(treeFolder) // git keeps no empty folder
	default:
		return layout{}, fmt.Errorf("%w in %s", ErrNoStore, s.abs(s.dir))
	}
	return l, nil
}

func checkSchemas(files []*file) error {
	for _, f := range files {
		if f != nil && !knownSchema(f.schema) {
			return unknownSchema(f.path, f.schema)
		}
	}
	return nil
}

// schemaOf returns the schema that a JSON file names, or "".
func schemaOf(text string) string { return gjson.Get(text, "schema").String() }

func knownSchema(schema string) bool {
	return schema == "" || schema == schemaV1 || strings.HasPrefix(schema, schemaV1+".")
}

func unknownSchema(where, schema string) error {
	return fmt.Errorf("%s belongs to a store of schema %q, and hench knows only %q; "+
		"it is left untouched, so work on it with the version of rex that wrote it", where, schema, schemaV1)
}
