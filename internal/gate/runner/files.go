package runner

import (
	"path"
	"slices"
	"strings"

	"hench/internal/gate/outline"
)

// Kind is what a file is to a project's tests.
type Kind int

// The kinds of file.
const (
	Code       Kind = iota // and whatever else is none of the others
	Docs                   // no test reads it
	TestSource             // it has tests
	Support                // tests use it: a helper, a fixture or a snapshot
	SetUp                  // it decides which tests run, or how
)

// helperNames are the names of files and folders that only tests use.
const helperNames = "testutil testutils test-utils test_utils testhelper testhelpers test-helpers test_helpers testkit"

// KindOf classifies a file by its path. A file of Code may also have a part for tests: see [Split].
func KindOf(file string) Kind {
	name, folders := path.Base(file), strings.Split(path.Dir(file), "/")
	in := func(list string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return isOneOf(strings.ToLower(folder), list) })
	}
	language := outline.LanguageOf(file)
	amongTests := in("test tests _test _tests __test__ __tests__ test-d e2e") || in("spec") && (language == outline.JavaScript || path.Ext(file) == ".rb")
	goesByName := language == outline.Go || language == outline.Python
	switch {
	case in("testdata test-data test_data fixtures __fixtures__ __snapshots__"), hasSuffix(name, ".snap", ".snapshot", ".golden", ".expected"):
		if strings.HasSuffix(name, "_test.go") && !in("testdata") {
			return TestSource
		}
		return Support
	case !isSource(file) && in("golden goldens snapshots expected"), isNamedAsData(file), isInFolderOfCases(file):
		return Support
	case isSetUp(file), in("__mocks__"):
		return SetUp
	case isSource(file) && isNamedAsTest(file):
		return TestSource
	case amongTests && isSource(file) && !goesByName && !isNamedAsHelper(file):
		return TestSource
	case amongTests && !strings.EqualFold(name, "README.md"), in(helperNames), isOneOf(strings.ToLower(strings.TrimSuffix(name, path.Ext(name))), helperNames):
		return Support
	case isDocs(name), in("docs doc") && (!isSource(file) || name == "conf.py"):
		return Docs
	default:
		return Code
	}
}

func isSource(file string) bool {
	const others = ".rb .java .kt .scala .swift .cs .fs .php .c .h .cc .cpp .hpp .ex .exs .zig .dart .lua .pl .t .sh .bash .bats"
	return outline.LanguageOf(file) != outline.Unknown || isOneOf(path.Ext(file), others)
}

func isNamedAsTest(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch outline.LanguageOf(file) {
	case outline.Go:
		return strings.HasSuffix(stem, "_test")
	case outline.Python:
		return stem == "tests" || stem == "test" || strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test")
	case outline.Rust:
		return stem == "tests" || stem == "test" || hasSuffix(stem, "_tests", "_test")
	default:
		return stem == "tests" || stem == "test" || hasPrefix(stem, "test_", "test-") ||
			hasSuffix(stem, "_test", "-test", ".test", ".tests", ".test-d", ".spec", "_spec", "Test", "Tests")
	}
}

// isNamedAsData reports whether a file is data that is named for tests, such as test_cases.json.
// Hidden folders do not count, since they hold the settings of other tools.
func isNamedAsData(file string) bool {
	return isOneOf(path.Ext(file), ".json .yaml .yml .csv .xml .txt") && isNamedAsTest(file) && !DeclaresPackages(file) && !strings.Contains("/"+file, "/.")
}

// isInFolderOfCases reports whether a file is data in a folder that is named for tests, such as test-cases/ or unit_tests/.
func isInFolderOfCases(file string) bool {
	if isSource(file) || DeclaresPackages(file) || isSetUp(file) || isDocs(path.Base(file)) || strings.Contains("/"+file, "/.") {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(path.Dir(file)), func(r rune) bool { return strings.ContainsRune("/_-.", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return isOneOf(word, "test tests testdata testcases testfiles testsuite testvectors fixture fixtures")
	})
}

func isNamedAsHelper(file string) bool {
	return slices.ContainsFunc(strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/")[1:], func(part string) bool {
		return isOneOf(part, "support helper helpers fixture common setup") || strings.HasPrefix(part, "_") && part != "__tests__"
	})
}

func isSetUp(file string) bool {
	name := path.Base(file)
	// Python would load sitecustomize.py before the runner, and a pytest.py
	// or unittest.py at the root in place of the runner.
	const names = "conftest.py pytest.ini .pytest.ini pytest.toml tox.ini mocha.opts sitecustomize.py pytest.py unittest.py"
	isRunnerModule := isOneOf(name, "pytest.py unittest.py") && name != file
	return isOneOf(name, names) && !isRunnerModule || hasSuffix("/"+file, "/.cargo/config.toml", "/.cargo/config") ||
		hasPrefix(name, ".mocharc", "setupTests.", "vitest.workspace.") ||
		hasPrefix(name, "jest.", "jest-", "vitest.", "vitest-") && (strings.Contains(name, "config.") || strings.Contains(name, "setup."))
}

func isDocs(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	extension := path.Ext(name)
	isPlainText := extension == ".txt" || extension == strings.ToUpper(extension) // as in LICENSE.MIT
	return isOneOf(strings.ToLower(extension), ".md .markdown .mdx .rst .adoc") ||
		isPlainText && (isOneOf(stem, "README CHANGELOG CHANGES HISTORY NEWS AUTHORS CONTRIBUTORS CONTRIBUTING NOTICE COPYING") || hasPrefix(stem, "LICENSE", "LICENCE"))
}

// DeclaresPackages reports whether a file says which packages a project needs.
func DeclaresPackages(file string) bool {
	const names = "go.mod go.sum go.work go.work.sum Cargo.toml Cargo.lock package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb " +
		"pyproject.toml uv.lock poetry.lock pdm.lock Pipfile Pipfile.lock"
	name := path.Base(file)
	return isOneOf(name, names) || strings.Contains(name, "requirements") && path.Ext(name) == ".txt"
}
