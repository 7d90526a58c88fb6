package agent

import (
	"cmp"
	"path/filepath"
)

// ShortPath names a tool's file for the user: from the checkout's root if it lies inside, and otherwise absolute.
func (r Request) ShortPath(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if rel, err := filepath.Rel(cmp.Or(r.Root, r.Dir), path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
