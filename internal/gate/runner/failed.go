package runner

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hench/internal/gate/outline"
)

// maxFailedFiles bounds a re-run. Any one of the failed tests can confirm the failure.
const maxFailedFiles = 10

// failedTestName matches the line in which go test, pytest, unittest or cargo names a failed test.
var failedTestName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(?:--- FAIL: (\w+)|(?:FAILED|ERROR) \S+::(\w+)(?:\[| |$)|(?:FAIL|ERROR): (\w+) \(|test ([\w:]+)(?: - should panic)? \.\.\. FAILED)`)
})

// FailedIn returns the tests that a failed gate's digest names.
// The list files holds the repo's files, which were in the folder root.
// The result may have too few tests or too many, so a run of them can confirm the failure but cannot disprove it.
func (p Plan) FailedIn(digest string, files []string, root string) []Target {
	var names []string
	for _, match := range failedTestName().FindAllStringSubmatch(digest, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var targets []Target
	for _, file := range slices.Concat(p.failedGoPackages(digest, files), p.Mentioned(digest, files, root)) {
		language := outline.LanguageOf(file)
		target := Target{File: file}
		if language != outline.JavaScript {
			target.Tests = names
		}
		holdsTests := KindOf(file) == TestSource || language == outline.Rust && names != nil
		isNew := !slices.ContainsFunc(targets, func(t Target) bool { return t.File == file })
		if _, isPart := p.Part([]Target{target}); holdsTests && isNew && isPart && len(targets) < maxFailedFiles {
			targets = append(targets, target)
		}
	}
	return targets
}

// Part is Narrow, but reports false if any runner would still run all its tests.
func (p Plan) Part(targets []Target) (Plan, bool) {
	narrow, ok := p.Narrow(targets)
	runsAll := slices.ContainsFunc(narrow.Steps, func(s Step) bool { return s.Kind == Tests && !s.IsNarrowed() })
	return narrow, ok && len(targets) > 0 && !runsAll
}

// Mentioned returns those of the repo's files that a digest names in connection with a failure.
func (p Plan) Mentioned(digest string, files []string, root string) (mentioned []string) {
	dirs := []string{"."}
	for _, step := range p.Steps {
		dirs = append(dirs, step.dir)
	}
	known := make(map[string]bool, len(files))
	for _, file := range files {
		known[file] = true
	}
	for line := range strings.Lines(strings.ReplaceAll(digest, root+"/", " ")) {
		role := Classify(strings.TrimRight(line, "\n")).Role
		if role == TestPassed || role == SuitePassed {
			continue
		}
		for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n:'\"(),", r) }) {
			// In a line that reports no problem, such as one of progress, a file counts only with a line number.
			if role == Noise && !strings.Contains(line, word+":") && !strings.Contains(line, word+`", line`) {
				continue
			}
			for _, dir := range dirs {
				if file := path.Join(dir, word); known[file] && !slices.Contains(mentioned, file) {
					mentioned = append(mentioned, file)
				}
			}
		}
	}
	return mentioned
}

// failedGoPackages returns one test file from each failed Go package, which go test names only by its import path.
func (p Plan) failedGoPackages(digest string, files []string) (found []string) {
	for line := range strings.Lines(digest) {
		words := strings.Fields(line)
		if !strings.HasPrefix(line, "FAIL\t") || len(words) < 2 {
			continue
		}
		best, longest := "", -1
		for _, file := range files {
			length := p.matchesImportPath(file, words[1])
			isNamed := length >= 0 && strings.Contains(digest, " "+path.Base(file)+":")
			if length > longest || length == longest && isNamed {
				best, longest = file, length
			}
		}
		if best != "" {
			found = append(found, best)
		}
	}
	return found
}

// matchesImportPath returns the length of a Go test file's folder if the
// import path ends in that folder, and otherwise -1.
func (p Plan) matchesImportPath(file, importPath string) int {
	longest := -1
	for _, step := range p.Steps {
		if !strings.HasSuffix(file, "_test.go") || !isBelow(file, step.dir) {
			continue
		}
		if dir := path.Dir(strings.TrimPrefix(file, step.dir+"/")); dir == "." {
			longest = max(longest, 0)
		} else if strings.HasSuffix(importPath, "/"+dir) {
			longest = max(longest, len(dir))
		}
	}
	return longest
}

// In adapts the target to another version of the repo's files, and
// reports whether that version may have any of its tests.
// Since go test picks tests by package and name, any test file of the same folder can stand in for a missing Go file.
func (t Target) In(files fs.FS) (Target, bool) {
	if !isFile(files, t.File) && outline.LanguageOf(t.File) == outline.Go {
		t.File = Neighbour(files, t.File)
	}
	return t, isFile(files, t.File)
}

// WholeFile returns the target for exactly the tests in a file.
// It reports false if the file is missing or has no test.
func WholeFile(files fs.FS, file string) (Target, bool) {
	text, err := fs.ReadFile(files, file)
	target := Target{File: file}
	if err != nil || outline.LanguageOf(file) != outline.Go {
		return target, err == nil
	}
	for _, unit := range outline.Of(file, string(text)) { // go test would take its whole package
		if unit.Kind == outline.Test && unit.Name != "" {
			target.Tests = append(target.Tests, unit.Name)
		}
	}
	return target, target.Tests != nil
}

// Neighbour returns another file of tests from the same folder, or "".
func Neighbour(files fs.FS, file string) string {
	entries, _ := fs.ReadDir(files, path.Dir(file)) // the folder may be new
	for _, entry := range entries {
		if other := path.Join(path.Dir(file), entry.Name()); other != file && path.Ext(other) == path.Ext(file) && KindOf(other) == TestSource {
			return other
		}
	}
	return ""
}
