package main

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	jsTest       = regexp.MustCompile(`^\s*(?:await )?(?:t\.)?x?(?:it|test)(?:\.\w+)*\(\s*(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|` + "`([^`]*)`)")
	declarations = map[string]*regexp.Regexp{
		".go": regexp.MustCompile(`^func (?:\(.*\) )?((?:Test|Example|Fuzz)\w*)\(`),
		".py": regexp.MustCompile(`^\s*(?:async )?def (test\w*)\(`),
		".rs": regexp.MustCompile(`^\s*(?:pub )?(?:async )?fn (\w+)\(`),
		".js": jsTest, ".cjs": jsTest, ".mjs": jsTest, ".jsx": jsTest,
		".ts": jsTest, ".cts": jsTest, ".mts": jsTest, ".tsx": jsTest,
	}
	skipMarker  = regexp.MustCompile(`\.Skip(f|Now)?\(|\.(skip|skipif|skipIf|skipUnless|skipTest|xfail|expectedFailure|todo|only)\b|@skip|\bx(it|test|describe)\(|\bskip: |#\[ignore`)
	commentLine = regexp.MustCompile(`^($|//|/\*|\*[ /]|\*$|#( |$))`) // also matches a blank line
	importLine  = regexp.MustCompile(`^(import |from \S+ import |use |const .* = require\()`)
	identifier  = regexp.MustCompile(`\w+`)
)

// testCase is a test as its source reads, with each line trimmed.
type testCase struct {
	name  string
	body  string
	skips int
}

// testCases finds the tests of a file by their first lines, and their ends by indentation.
func testCases(file, text string) []testCase {
	declaration, ok := declarations[path.Ext(file)]
	if !ok {
		return nil
	}
	var cases []testCase
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		match := declaration.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		start, end := i, i+1
		for start > 0 && isAttribute(lines[start-1]) {
			start--
		}
		for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indent(lines[end]) > indent(line)) {
			end++
		}
		if path.Ext(file) == ".rs" && !strings.Contains(strings.Join(lines[start:i], ""), "test]") {
			continue
		}
		cases = append(cases, testCase{
			name:  strings.Join(match[1:], ""),
			body:  strings.Join(activeLines(strings.Join(lines[i+1:end], "\n")), "\n"),
			skips: countSkips(strings.Join(lines[start:end], "\n")),
		})
	}
	return cases
}

func isAttribute(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "@") || strings.HasPrefix(line, "#[")
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func countSkips(text string) int {
	return len(skipMarker.FindAllString(strings.Join(activeLines(text), "\n"), -1))
}

// activeLines returns the lines that are not comments, with their spacing evened out.
func activeLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); !commentLine.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// removedOrSkipped names an old test that no longer runs, or returns "". A test
// still runs if any changed file has its name or its body.
func removedOrSkipped(files []parts) string {
	var before, after []testCase
	for _, f := range files {
		if f.role != tests {
			continue
		}
		oldCases, newCases := testCases(f.path, f.oldTests), testCases(f.path, f.newTests)
		if len(oldCases) > 0 && len(newCases) > 0 && outerSkips(f.newTests, newCases) > outerSkips(f.oldTests, oldCases) {
			return "tests in " + f.path
		}
		before = append(before, oldCases...)
		after = append(after, newCases...)
	}
	// The closest matches go first, since names and bodies repeat.
	for _, same := range []func(a, b testCase) bool{
		func(a, b testCase) bool { return a == b },
		func(a, b testCase) bool { return a.name == b.name && b.skips <= a.skips },
		func(a, b testCase) bool { return a.body == b.body && b.skips <= a.skips },
	} {
		before = slices.DeleteFunc(before, func(old testCase) bool {
			i := slices.IndexFunc(after, func(c testCase) bool { return same(old, c) })
			if i >= 0 {
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	if len(before) > 0 {
		return before[0].name
	}
	return ""
}

// outerSkips counts the markers that stand outside any test, as on a class or a describe block.
func outerSkips(text string, cases []testCase) int {
	count := countSkips(text)
	for _, c := range cases {
		count -= c.skips
	}
	return count
}

// rewritten reports whether the file's tests or set-up changed in any way other
// than by added tests.
func (p parts) rewritten() bool {
	oldLines, newLines := activeLines(p.oldTests), activeLines(p.newTests)
	if p.role == setUp {
		return !slices.Equal(oldLines, newLines)
	}
	// An added test may need more names in an import. An import that loses one may give an old test other code.
	oldImports, oldRest := takeImports(oldLines)
	newImports, newRest := takeImports(newLines)
	if slices.ContainsFunc(oldImports, func(name string) bool { return !slices.Contains(newImports, name) }) {
		return true
	}
	for _, line := range newRest {
		if len(oldRest) > 0 && oldRest[0] == line {
			oldRest = oldRest[1:]
		}
	}
	return len(oldRest) > 0
}

// takeImports returns the words of the lines that are imports, and the other lines.
func takeImports(lines []string) (words, rest []string) {
	for _, line := range lines {
		if importLine.MatchString(line) {
			words = append(words, identifier.FindAllString(line, -1)...)
		} else {
			rest = append(rest, line)
		}
	}
	return words, rest
}
