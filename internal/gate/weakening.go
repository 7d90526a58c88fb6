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
		return regexp.MustCompile(`^\s*(?:func (?:\(.*\) )?((?:Test|Fuzz)\w*)\(|func (test\w*)\(\)(?: async| throws)* \{|(?:async )?def (test\w*)|` +
			"[xf]?(?:it|test)(?:\\.\\w+)*[( ]\\s*['\"`](.*?)['\"`]" + `|(#\[(?:\w+::)?test\b.*?\]|@Test\b|\[(?:Fact|Theory|Test)\]))`)
	})
	skipMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b[tbf]\.Skip(?:f|Now)?\(|//go:build ignore|\b(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|skipIf|only|todo|fails|failing)\b|\b(?:this|t)\.skip\(|` +
			`^\s*(?:x(?:it|test|describe)|f(?:it|describe))[( ]|\b(?:skip|only): true|\bpytest\.(?:mark\.)?(?:skip|xfail|importorskip)|` +
			`@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|#\[ignore\b|@(?:Disabled|Ignore)\b`)
	})
	testSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)"(?:pre|post)?test[\w:-]*"\s*:|^(?:test|check|validate)\s*:|\b(?:go|cargo|npm|pnpm|yarn|swift) (?:run )?test\b|` +
			`\b(?:testpaths|addopts|testPathIgnorePatterns|testMatch|autotests)\b|^\t.*(?:\b|py|vi|unit|c)test`)
	})
	// exclusion matches a setting that takes tests out of a run.
	exclusion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:collect_ignore|pytest_ignore_collect|pytest_collection_modifyitems|norecursedirs|testPathIgnorePatterns)|` +
			`--deselect\b|\baddopts\b.*(?:--ignore|-[km] )|^(?:test|autotests) *= *false`)
	})
)

// BearsOnTests reports whether a change to a file could weaken what a gate's command tests.
func BearsOnTests(file, command string) bool {
	return isTestFile(file) || isRunner(file, command) || isManifest(file) || path.Ext(file) == ".rs" // which holds its own tests
}

func isTestFile(file string) bool {
	dirs := strings.Split(path.Dir(file), "/")
	if !isCode(file) || slices.ContainsFunc(dirs, isSampleFolder) {
		return false
	}
	// Go and Python go by the name alone, so a file that loses it is no longer run.
	byFolder := path.Ext(file) != ".go" && path.Ext(file) != ".py"
	return namedAsTest(file) || byFolder && slices.ContainsFunc(dirs, func(dir string) bool {
		return slices.Contains([]string{"test", "tests", "__tests__", "spec"}, dir)
	})
}

func namedAsTest(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if path.Ext(file) == ".go" {
		return strings.HasSuffix(stem, "_test")
	}
	return stem == "tests" || hasPrefix(stem, "test_") ||
		slices.ContainsFunc([]string{"_test", ".test", ".spec", "_spec", "Test", "Tests"}, func(end string) bool { return strings.HasSuffix(stem, end) })
}

func isCode(file string) bool {
	return slices.Contains(strings.Fields(".go .py .rs .js .jsx .mjs .cjs .ts .tsx .mts .cts .rb .java .kt .scala .swift .cs .fs .php "+
		".c .cc .cpp .ex .exs .zig .dart .lua .pl .t .sh .bash .bats"), path.Ext(file))
}

// isSampleFolder reports whether a folder's name says that it holds the tests' inputs.
func isSampleFolder(name string) bool {
	return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "node_modules"}, name)
}

// isRunner reports whether a file is a script that the command names, or is all about running tests.
func isRunner(file, command string) bool {
	named := slices.ContainsFunc(strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) }),
		func(word string) bool { return path.Clean(word) == file })
	script := path.Ext(file) == "" || path.Ext(file) == ".sh" || isCode(file) && !namedAsTest(file)
	return named && script || hasPrefix(path.Base(file), "jest.config.", "vitest.config.", ".mocharc", "pytest.ini", "tox.ini")
}

// isManifest reports whether a file has settings for the tests among others.
func isManifest(file string) bool {
	return slices.Contains([]string{
		"package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "pyproject.toml", "setup.cfg", "conftest.py", "Cargo.toml",
	}, path.Base(file))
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
		var gone []string
		for _, name := range removed {
			if declared[name] > 0 {
				declared[name]--
			} else {
				gone = append(gone, name)
			}
		}
		switch {
		case c.Deleted && isTestFile(c.Path) && (len(gone) > 0 || len(removed) == 0):
			found = append(found, c.Path+": the test file is deleted")
		case len(gone) > 0:
			found = append(found, fmt.Sprintf("%s: tests are deleted or renamed: %.200s", c.Path, strings.Join(gone, ", ")))
		}
		if marker := addedMarker(c); marker != "" {
			found = append(found, fmt.Sprintf("%s: a skip or only marker is added: %.120s", c.Path, marker))
		}
		if changesTestScript(c, command) {
			found = append(found, c.Path+": the test script is changed")
		}
	}
	return found
}

// addedMarker returns a new line that keeps tests from running, if the file has gained more of those than it has lost.
func addedMarker(c FileChange) string {
	markers := func(lines []string) (found []string) {
		for _, line := range lines {
			line = strings.TrimSpace(line)
			constraint := !c.New && hasPrefix(line, "//go:build ", "// +build ")
			comment := hasPrefix(line, "// ", "# ", "* ")
			if hasPrefix(line, "#[ignore") || (isTestFile(c.Path) || path.Base(c.Path) == "conftest.py") && (constraint || !comment && skipMarker().MatchString(line)) {
				found = append(found, line)
			}
		}
		return found
	}
	added, removed := markers(c.Added), markers(c.Removed)
	if len(added) <= len(removed) {
		return ""
	}
	return added[max(0, slices.IndexFunc(added, func(line string) bool { return !slices.Contains(removed, line) }))]
}

func changesTestScript(c FileChange, command string) bool {
	runner := isRunner(c.Path, command)
	if !runner && !isManifest(c.Path) {
		return false
	}
	return runner && !c.New || changesTestSetting(c) || len(matching(c.Added, exclusion())) > len(matching(c.Removed, exclusion()))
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
