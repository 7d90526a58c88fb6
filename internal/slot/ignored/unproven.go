package ignored

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// unprovenOutput lists the files that look built, though no gate or set-up has made them and they are in no known build folder.
// An agent may have written them by hand, so they are saved.
func (inv *inventory) unprovenOutput() []entry {
	var files []entry
	for _, e := range inv.output {
		isProven := e.class == classTracking || inv.state.hasOutput(e.path) || inv.checkout.learned.covers(e.path)
		if isProven || inv.state.Folders.covers(path.Dir(e.path)) || inv.isInKnownBuildFolder(e) {
			continue
		}
		walkAll(inv.root, e.path, func(name string, info fs.FileInfo) bool {
			if isPackages(name) || inv.isCache(name) || inv.state.holdsCopy(name) && !info.IsDir() {
				return false
			}
			if !info.IsDir() {
				files = append(files, entry{path: name, listed: e.listed, class: e.class, info: info})
			}
			return true
		})
	}
	return files
}

// isInKnownBuildFolder reports whether the folder that git ignores is named as a build's is, and holds no sources.
func (inv *inventory) isInKnownBuildFolder(e entry) bool {
	if isBuildFolder(e.listed) && (e.path != e.listed || !e.info.Mode().IsRegular()) {
		return !inv.isFolder(e.listed) || !slices.ContainsFunc(readNames(inv.root, e.listed), isHandWritten)
	}
	// The rule "dist/*" makes git list what is in dist.
	dir := path.Dir(e.listed)
	return isInBuildFolder(dir) && inv.holdsOnlyListed(dir, inv.listed)
}

// holdsOnlyListed reports whether git ignores all in a folder but its placeholders.
func (s *scanner) holdsOnlyListed(dir string, listed pathSet) bool {
	return !slices.ContainsFunc(readNames(s.root, dir), func(child string) bool {
		return !listed[dir+"/"+child] && !slices.Contains([]string{".gitignore", ".gitkeep", ".keep", "README.md"}, child)
	})
}

// isHandWritten reports whether a file is code of a kind that builds do not write.
func isHandWritten(name string) bool {
	isProduct := isJavaScript(name) || strings.Contains(name, ".d.") || slices.Contains([]string{".css", ".c", ".h", ".inc"}, path.Ext(name))
	return isCode(name) && !isProduct
}

// isCache reports whether a path is named as a cache is, and is not a folder of sources that shares the name, as src/coverage may.
func (s *scanner) isCache(name string) bool {
	if path.Base(name) != "coverage" || !s.isFolder(name) {
		return isCache(name)
	}
	children := readNames(s.root, name)
	return slices.Contains(children, "index.html") || !slices.ContainsFunc(children, isCode)
}

// hasGeneratedPeer reports whether a new file is ignored by its own name,
// and the slot had generated files of the same type that were too.
// Under a rule such as "*.pb.go", that marks the new file as generated code.
func (inv *inventory) hasGeneratedPeer(e entry) bool {
	if e.path != e.listed {
		return false
	}
	if inv.generatedTypes == nil {
		inv.generatedTypes = map[string]bool{}
		for name := range inv.state.Copies {
			if kind := path.Ext(name); inv.listed[name] && !inv.generatedTypes[kind] {
				inv.generatedTypes[kind] = looksGenerated(name, readHead(inv.root, name))
			}
		}
	}
	return inv.generatedTypes[path.Ext(e.path)]
}

// SourcesIn lists the code at or below an ignored path that is in no known folder for builds, packages or generated code.
func SourcesIn(root *os.Root, listed string) (sources []string) {
	s := (&Checkout{}).newScanner(root, nil)
	walkAll(root, strings.TrimSuffix(listed, "/"), func(name string, info fs.FileInfo) bool {
		e := entry{path: name, listed: name, info: info}
		if s.byNameOrMarker(e) != classLocal || isInBuildFolder(name) || isGeneratedName(name) || isPrivate(name) {
			return false
		}
		if info.Mode().IsRegular() && isCode(name) {
			sources = append(sources, name)
		}
		return true
	})
	return sources
}
