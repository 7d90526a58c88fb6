package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
)

// sourceFiles maps the folder of each package, from the repo's root, to its files.
type sourceFiles map[string][]*ast.File

// parseSource leaves out tests and ignores build constraints, so that every system generates the same pages.
var parseSource = sync.OnceValues(func() (sourceFiles, error) {
	repo := os.DirFS("../..")
	source := sourceFiles{}
	parse := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ParseComments|parser.SkipObjectResolution)
		source[path.Dir(name)] = append(source[path.Dir(name)], file)
		return err
	}
	for _, top := range []string{"bench", "cmd", "internal"} {
		if err := fs.WalkDir(repo, top, parse); err != nil {
			return nil, err
		}
	}
	return source, nil
})

func readSource(t *testing.T) sourceFiles {
	t.Helper()
	source, err := parseSource()
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// importedFolder returns the folder of an imported package, if that is one of hench's own.
func importedFolder(spec *ast.ImportSpec) (folder string, own bool) {
	return strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "hench/")
}

// oneLine joins the lines of comments.
func oneLine(comments ...*ast.CommentGroup) string {
	var words []string
	for _, comment := range comments {
		words = append(words, strings.Fields(comment.Text())...)
	}
	return strings.Join(words, " ")
}
