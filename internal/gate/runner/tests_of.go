package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hench/internal/gate/outline"
)

// TestsOf finds, among a repo's paths, the test files that are named after each of the sources.
// It returns up to 50 for each, the likeliest first.
//
// A test belongs to a source in its language whose name is the test's name or the start of
// it: test_cart.py belongs to cart.py, and cart.total.test.ts to cart.ts.
// Of several such sources, the one with the longest name wins, and then the nearest.
// A Go test belongs only to a source in its own folder.
// A file such as index.ts, mod.rs or tests.rs takes the name of its folder.
func TestsOf(sources, paths []string) map[string][]string {
	// Few paths start with a source's subject, and only those are worth the cost of KindOf.
	groups := map[string]*subjectGroup{}
	for _, source := range sources {
		groups[subjectOf(source)] = &subjectGroup{}
	}
	for _, file := range paths {
		subject := subjectOf(file)
		for end := len(subject); end >= 0; end = strings.LastIndexByte(subject[:end], '_') {
			if group := groups[subject[:end]]; group != nil && (isSource(file) || isComponent(file)) {
				group.add(named{file, subject})
			}
		}
	}
	tests := map[string][]string{}
	for _, file := range sources {
		source := named{file, subjectOf(file)}
		if KindOf(file) != Code {
			continue
		}
		if found := groups[source.subject].testsOf(source); found != nil {
			tests[file] = found
		}
	}
	return tests
}

// named is a file with its subject.
type named struct{ path, subject string }

// subjectGroup holds the files whose subjects start with the subject of one source.
type subjectGroup struct{ tests, sources []named }

func (n *subjectGroup) add(file named) {
	switch KindOf(file.path) {
	case TestSource:
		n.tests = append(n.tests, file)
	case Code:
		n.sources = append(n.sources, file)
	default:
	}
}

func (n *subjectGroup) testsOf(source named) (paths []string) {
	type candidate struct {
		named
		nearness int
	}
	var candidates []candidate
	for _, test := range n.tests {
		if mayTest(test, source) {
			candidates = append(candidates, candidate{test, nearness(test.path, source.path)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.nearness-a.nearness, len(a.subject)-len(b.subject), strings.Compare(a.path, b.path))
	})
	const considered = 50 // a name such as utils may have thousands of sources and of tests
	for _, test := range candidates[:min(len(candidates), considered)] {
		fitsBetter := func(other named) bool {
			return mayTest(test.named, other) && cmp.Or(len(other.subject)-len(source.subject), nearness(test.path, other.path)-test.nearness) > 0
		}
		if !slices.ContainsFunc(n.sources, fitsBetter) {
			paths = append(paths, test.path)
		}
	}
	return paths
}

func mayTest(test, source named) bool {
	rest, starts := strings.CutPrefix(test.subject, source.subject)
	if !starts || rest != "" && rest[0] != '_' || familyOf(test.path) != familyOf(source.path) {
		return false
	}
	return outline.LanguageOf(source.path) != outline.Go || path.Dir(test.path) == path.Dir(source.path)
}

func isComponent(file string) bool { return hasSuffix(file, ".vue", ".svelte") }

// familyOf returns a key that is the same for files in languages that are tested together.
func familyOf(file string) string {
	switch extension := path.Ext(file); {
	case outline.LanguageOf(file) == outline.JavaScript, isComponent(file):
		return ".js"
	case isOneOf(extension, ".h .cc .cpp .hpp"):
		return ".c"
	case isOneOf(extension, ".kt .scala"):
		return ".java"
	default:
		return cmp.Or(map[string]string{".exs": ".ex", ".t": ".pl", ".bash": ".sh", ".bats": ".sh"}[extension], extension)
	}
}

// subjectOf returns what a file is about, by its name: lower-case words, joined by underscores, with no mark of a test.
// It returns "" for the main file of a whole project.
func subjectOf(file string) string {
	subject := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if strings.HasSuffix(file, ".go") {
		return strings.TrimSuffix(subject, "_test")
	}
	subject = asWords(strings.TrimSuffix(strings.TrimSuffix(subject, "Tests"), "Test"))
	subject = strings.TrimPrefix(subject, "test_")
	for _, mark := range [...]string{"_test_d", "_test", "_tests", "_spec"} {
		subject = strings.TrimSuffix(subject, mark)
	}
	subject = strings.Trim(subject, "_")
	for folder := file; isGenericName(subject); {
		if folder = path.Dir(folder); folder == "." || folder == "/" {
			return ""
		}
		subject = strings.Trim(asWords(path.Base(folder)), "_")
	}
	return subject
}

func asWords(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_"))
}

func isGenericName(name string) bool {
	switch name {
	case "index", "init", "mod", "lib", "src", "test", "tests", "spec":
		return true
	}
	return false
}

// nearness counts the source's folders that the test's path has too, minus those that it lacks.
func nearness(test, source string) (n int) {
	folders := strings.Split(path.Dir(test), "/")
	for folder := range strings.SplitSeq(path.Dir(source), "/") {
		switch {
		case folder == ".":
		case slices.Contains(folders, folder):
			n++
		case !isGenericName(folder):
			n--
		}
	}
	return n
}
