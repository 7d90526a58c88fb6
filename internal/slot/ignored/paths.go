package ignored

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

// pathSet holds paths with no closing slash.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, name := range paths {
		set[strings.TrimSuffix(name, "/")] = true
	}
	return set
}

// covers reports whether the set holds a path or one of its parents.
func (s pathSet) covers(name string) bool {
	for name := range selfAndParents(name) {
		if s[name] {
			return true
		}
	}
	return false
}

// addParents adds the folders above a path.
func (s pathSet) addParents(name string) {
	for dir := range selfAndParents(path.Dir(name)) {
		s[dir] = true
	}
}

// selfAndParents yields a path, then each folder above it short of the root.
func selfAndParents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for p := name; p != "." && p != "/" && yield(p); {
			p = path.Dir(p)
		}
	}
}

// sortedKeys puts each folder before what it holds.
func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
