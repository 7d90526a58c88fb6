package main

import (
	"path"
	"regexp"
	"strings"
)

// role is what a file, or a part of one, is for.
type role int

const (
	code role = iota
	docs
	tests // with their data
	setUp // what runs the tests
)

var (
	setUpName = regexp.MustCompile(`^(conftest\.py|pytest\.ini|(jest|vitest)\.(config|setup|workspace)\..*|\.mocharc.*|mocha\.opts)$`)
	testName  = regexp.MustCompile(`_test\.(go|py)$|^test_.*\.py$|^tests?\.(py|[cm]?[jt]s|rs)$|_tests?\.rs$|\.(test|spec|test-d)\.[cm]?[jt]sx?$|\.snap$`)
	testDir   = regexp.MustCompile(`(^|/)(_?tests?|specs?|testdata|fixtures|__(tests|mocks|snapshots)__)/`)
	docName   = regexp.MustCompile(`(?i)\.(md|markdown|rst|adoc)$|^(readme|licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|news)(-\w+)?(\.txt)?$`)
	docDir    = regexp.MustCompile(`^docs?/`)
)

// roleOf sorts a file by its path alone.
func roleOf(file string) role {
	name := path.Base(file)
	switch {
	case setUpName.MatchString(name):
		return setUp
	case testName.MatchString(name):
		return tests
	case testDir.MatchString(file) && !strings.EqualFold(name, "README.md"):
		return tests
	case docName.MatchString(name), docDir.MatchString(file):
		return docs
	}
	return code
}

// fileChange is one file of a commit. A version that does not exist has an empty mode.
type fileChange struct {
	path          string
	before, after version
}

type version struct {
	mode, hash string
	text       string
}

// parts is a changed file, taken apart into the project's code and what tests it.
type parts struct {
	fileChange
	role        role // of the part that is not code
	codeChanged bool
	// oldTests and newTests are the two versions of the part that is tests or set-up.
	oldTests, newTests string
	// withOldTests has the new code and the old tests. withNewTests has the old
	// code and the new tests.
	withOldTests, withNewTests version
}

func (p parts) testsChanged() bool {
	if p.role == docs || p.role == code {
		return false
	}
	return p.oldTests != p.newTests || roleOf(p.path) != code
}

func takeApart(f fileChange, testCommand string) parts {
	p := parts{fileChange: f, role: roleOf(f.path), withOldTests: f.after, withNewTests: f.before}
	switch p.role {
	case docs:
		return p
	case tests, setUp:
		p.oldTests = f.before.text
		p.newTests = f.after.text
		p.withOldTests = f.before
		p.withNewTests = f.after
		return p
	default:
	}

	format, mixed := mixedFormatOf(f.path, testCommand)
	if !mixed {
		p.codeChanged = true
		return p
	}
	oldCode, oldTests := format.split(f.before.text)
	newCode, newTests := format.split(f.after.text)
	p.role = format.role
	p.oldTests = oldTests
	p.newTests = newTests
	p.codeChanged = oldCode != newCode || f.before.mode != f.after.mode
	if oldTests != newTests {
		// With no hash, a version is made from its text.
		p.withOldTests = version{mode: f.after.mode, text: format.join(newCode, oldTests)}
		p.withNewTests = version{mode: f.before.mode, text: format.join(oldCode, newTests)}
	}
	return p
}
