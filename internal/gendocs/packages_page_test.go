package main

import (
	"cmp"
	"fmt"
	"go/doc"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestThePackageReferenceIsCurrent(t *testing.T) {
	const opening = "This table comes from each package's comment and imports, without its tests. Names are under `internal/` unless they start with `cmd` or `bench`. " +
		"The depguard rules in `.golangci.yml` say which imports are allowed, and [Architecture](../architecture.md) explains how the parts work together.\n\n"
	source := readSource(t)
	short := func(folder string) string { return "`" + strings.TrimPrefix(folder, "internal/") + "`" }
	table := header("Package", "What it does", "Imports")
	for _, folder := range slices.Sorted(maps.Keys(source)) {
		var comment string
		var imports []string
		for _, file := range source[folder] {
			comment = cmp.Or(comment, file.Doc.Text())
			for _, spec := range file.Imports {
				if imported, own := importedFolder(spec); own {
					imports = append(imports, short(imported))
				}
			}
		}
		if comment == "" {
			t.Errorf("%s has no package comment", folder)
		}
		slices.Sort(imports)
		table += row(fmt.Sprintf("[%s](../../%s)", short(folder), folder), escape(new(doc.Package).Synopsis(comment)), strings.Join(slices.Compact(imports), ", "))
	}
	checkPage(t, "packages.md", "Packages", opening+table)
}
