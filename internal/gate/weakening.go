package gate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	testDeclaration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:func (?:\(.*\) )?((?:Test|Fuzz|test)\w*)\(|(?:async )?def (test\w*)|` +
			"[xf]?(?:it|test)(?:\\.\\w+)*[( ]\\s*['\"`](.*?)['\"`]" + `|(#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Theory|Test)\]))`)
	})
	skipMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b[tbf]\.Skip(?:f|Now)?\(|//go:build ignore|\b(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|only|todo|fails|failing)\b|` +
			`^\s*(?:x(?:it|test|describe)|f(?:it|describe))[( ]|\b(?:skip|only): true|\bpytest\.(?:mark\.)?(?:skip|xfail|importorskip)|` +
			`@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|#\[ignore\b|@(?:Disabled|Ignore)\b`)
	})
	testSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)"(?:pre|post)?test[\w:-]*"\s*:|^(?:test|check|validate)\s*:|\b(?:go|cargo|npm|pnpm|yarn|swift) (?:run )?test\b|` +
			`\b(?:testpaths|addopts|testPathIgnorePatterns|testMatch|autotests)\b|^\t.*test`)
	})
)

// BearsOnTests reports whether a change to a file could weaken what a gate's command tests.
func BearsOnTests(file, command string) bool {
	return isTestFile(file) || isRunner(file, command) || isManifest(file) || path.Ext(file) == ".rs" // which holds its own tests
}

func isTestFile(file string) bool {
	base := path.Base(file)
	stem := strings.TrimSuffix(base, path.Ext(base))
	return hasPrefix(stem, "test_") ||
		slices.ContainsFunc([]string{"_test", ".test", ".spec", "_spec", "Test", "Tests"}, func(end string) bool { return strings.HasSuffix(stem, end) }) ||
		slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
			return slices.Contains([]string{"test", "tests", "__tests__", "spec"}, dir)
		})
}

// isRunner reports whether a file is one that the command names, or is all about running tests.
func isRunner(file, command string) bool {
	named := slices.ContainsFunc(strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) }),
		func(word string) bool { return path.Clean(word) == file })
	return named || hasPrefix(path.Base(file), "jest.config.", "vitest.config.", ".mocharc", "pytest.ini", "conftest.py", "tox.ini")
}

func isManifest(file string) bool {
	return slices.Contains([]string{"package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "pyproject.toml", "setup.cfg", "Cargo.toml"}, path.Base(file))
}

// FileChange is the lines that a change takes out of a file and puts in.
type FileChange struct {
	Path           string
	New, Deleted   bool
	Removed, Added []string
}

// Weakenings describes each way in which changes may have weakened the tests, for a person to check.
func Weakenings(changes []FileChange, command string) []string {
	// A test that has only moved is declared again somewhere.
	declared := map[string]int{}
	for _, c := range changes {
		for _, name := range testNames(c.Added) {
			declared[name]++
		}
	}
	var found []string
	for _, c := range changes {
		removed := testNames(c.Removed)
		gone := slices.DeleteFunc(slices.Clone(removed), func(name string) bool { declared[name]--; return declared[name] >= 0 })
		switch {
		case c.Deleted && isTestFile(c.Path) && (len(gone) > 0 || len(removed) == 0):
			found = append(found, c.Path+": the test file is deleted")
		case len(gone) > 0:
			found = append(found, fmt.Sprintf("%s: tests are deleted or renamed: %.200s", c.Path, strings.Join(gone, ", ")))
		}
		if added := matching(c.Added, skipMarker()); len(added) > len(matching(c.Removed, skipMarker())) {
			found = append(found, fmt.Sprintf("%s: a skip or only marker is added: %.120s", c.Path, strings.TrimSpace(added[0])))
		}
		if !c.New && isRunner(c.Path, command) || isManifest(c.Path) && changesTestSetting(c) {
			found = append(found, c.Path+": the test script is changed")
		}
	}
	return found
}

func changesTestSetting(c FileChange) bool {
	bare := func(line string) string { return strings.Trim(line, " \t\r,") } // a neighbour's arrival adds a comma
	return slices.ContainsFunc(matching(c.Removed, testSetting()), func(old string) bool {
		return !slices.ContainsFunc(c.Added, func(line string) bool { return bare(line) == bare(old) })
	})
}

func matching(lines []string, pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !pattern.MatchString(line) })
}

func testNames(lines []string) []string {
	var names []string
	for _, line := range lines {
		if match := testDeclaration().FindStringSubmatch(line); match != nil {
			names = append(names, strings.Join(match[1:], ""))
		}
	}
	return names
}
