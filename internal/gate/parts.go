package gate

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"hench/internal/gate/runner"
)

// maxPartDepth is how many folders down a part may be.
const maxPartDepth = 4

// language is a toolchain that has its own kind of manifest.
type language int

// The languages, in the order in which a folder's parts are tested.
const (
	javaScript language = iota
	swift
	rust
	golang
	python
	cmake
	makeOnly // a Makefile with no manifest beside it
)

// part is one language's project in one folder.
type part struct {
	language language
	dir      string   // from the project's folder
	command  string   // its own tests, from dir
	sources  []string // from the project's folder, less those of the same language's parts below it
}

func (p part) tests() []string {
	return slices.DeleteFunc(slices.Clone(p.sources), func(file string) bool { return runner.KindOf(file) != runner.TestSource })
}

// tree is a project's tracked files.
// As a file system it lists only those, so that no walk enters a large ignored folder.
type tree struct {
	fs.FS
	root      folder
	paths     map[string]bool              // the files, and the folders above them
	own       []string                     // the files outside samples and other people's code
	manifests map[language]map[string]bool // the folders that have one
}

func newTree(root folder, tracked []string) *tree {
	t := &tree{FS: os.DirFS(root.path), root: root, paths: map[string]bool{}, manifests: map[language]map[string]bool{}}
	for l := range makeOnly + 1 {
		t.manifests[l] = map[string]bool{}
	}
	for _, file := range tracked {
		for name := file; name != "." && !t.paths[name]; name = path.Dir(name) {
			t.paths[name] = true
		}
		dir := path.Dir(file)
		if dir != "." && slices.ContainsFunc(strings.Split(dir, "/"), isSkippedFolder) {
			continue
		}
		t.own = append(t.own, file)
		// A requirements file among Python's tests does not make them a part of their own.
		if l, ok := manifestLanguage(path.Base(file)); ok && (l != python || !isAmongTests(dir)) {
			t.manifests[l][dir] = true
		}
	}
	return t
}

// ReadDir implements fs.ReadDirFS.
func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(t.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !t.paths[path.Join(name, entry.Name())] }), err
}

// Stat implements fs.StatFS. Without it a file would be opened to ask, which blocks on a named pipe.
func (t *tree) Stat(name string) (fs.FileInfo, error) { return fs.Stat(t.FS, name) }

// nearest returns the folder, at or above dir, that has a language's manifest, or "".
func (t *tree) nearest(l language, dir string) string {
	for ; !t.manifests[l][dir]; dir = path.Dir(dir) {
		if dir == "." {
			return ""
		}
	}
	return dir
}

// parts lists the parts that have something to test. A folder's parts come before those below it.
func (t *tree) parts() []part {
	type key struct {
		language language
		dir      string
	}
	sources := map[key][]string{}
	dirs := []string{"."}
	for _, file := range t.own {
		l := sourceLanguage(file)
		owner := key{l, t.nearest(l, path.Dir(file))}
		if owner.dir == "" {
			owner.dir = "."
		}
		sources[owner] = append(sources[owner], file)
		if _, ok := manifestLanguage(path.Base(file)); ok {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.Sort(dirs[1:])

	var parts []part
	for _, dir := range withoutRepeats(dirs) {
		if strings.Count(dir, "/") >= maxPartDepth || isAmongTests(dir) {
			continue
		}
		f, hasManifest := t.root.sub(dir), false
		for l := range makeOnly + 1 {
			p := part{language: l, dir: dir, sources: sources[key{l, dir}]}
			// Python's tests need no manifest.
			isPart := t.manifests[l][dir] || l == python && dir == "."
			if !isPart || l == makeOnly && hasManifest {
				continue
			}
			if p.command = t.testsOf(p, f); p.command != "" {
				parts = append(parts, p)
				hasManifest = true
			}
		}
	}
	return parts
}

// testsOf returns the command that tests a part, or "" if that would fail or pass whatever the code does.
func (t *tree) testsOf(p part, f folder) string {
	switch p.language {
	case javaScript:
		return t.javaScriptPart(p, f)
	case rust:
		return t.rustPart(p, f)
	case golang:
		return t.goPart(p)
	case python:
		return t.pythonPart(p, f)
	case swift:
		if t.paths[path.Join(p.dir, "Tests")] {
			return "swift test"
		}
	case cmake:
		isIncluded := p.dir != "." && t.nearest(cmake, path.Dir(p.dir)) != ""
		buildsExtension := f.has("pyproject.toml", "setup.py")
		if !isIncluded && !buildsExtension && hasCMakeTests(f) {
			return cmakeTests
		}
	case makeOnly:
		if p.dir == "." {
			return makeTests(f)
		}
		isIncluded := t.nearest(makeOnly, path.Dir(p.dir)) != ""
		if !isIncluded && len(p.tests()) > 0 && slices.Contains(makeTargets(f), "test") {
			return "make test"
		}
	}
	return ""
}

func manifestLanguage(name string) (language, bool) {
	switch name {
	case "package.json":
		return javaScript, true
	case "Package.swift":
		return swift, true
	case "Cargo.toml":
		return rust, true
	case "go.mod":
		return golang, true
	case "pyproject.toml", "setup.py", "Pipfile", "pytest.ini", "manage.py":
		return python, true
	case "CMakeLists.txt":
		return cmake, true
	case "GNUmakefile", "makefile", "Makefile":
		return makeOnly, true
	}
	return python, strings.HasPrefix(name, "requirements") && path.Ext(name) == ".txt"
}

func sourceLanguage(file string) language {
	switch path.Ext(file) {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".coffee":
		return javaScript
	case ".swift":
		return swift
	case ".rs":
		return rust
	case ".go":
		return golang
	case ".py":
		return python
	}
	return makeOnly
}

// isSkippedFolder reports whether a folder's name says that it holds samples, documents or other people's code.
func isSkippedFolder(name string) bool {
	const names = "example examples sample samples demo demos template templates starters boilerplate playground playgrounds tutorials " +
		"fixture fixtures test-fixtures test_fixtures test-data test_data bench benches benchmark benchmarks fuzz doc docs " +
		"vendor vendored third_party third-party thirdparty 3rdparty external extern deps bower_components site-packages archive archived deprecated"
	return isSampleFolder(name) || hasPrefix(name, ".", "{{") || strings.HasPrefix(name, "_") && name != "__tests__" ||
		slices.Contains(strings.Fields(names), strings.ToLower(name)) || hasPrefix(name, "example-", "sample-", "template-") ||
		strings.HasSuffix(name, "-example") || strings.HasSuffix(name, "-examples")
}

// isAmongTests reports whether dir is in a folder of tests.
// A manifest there is test data, or belongs to tests that need a running system.
func isAmongTests(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return slices.Contains([]string{"test", "tests", "__tests__", "spec", "e2e"}, name)
	})
}

func isBelow(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
