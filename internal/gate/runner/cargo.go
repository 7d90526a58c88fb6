package runner

import (
	"path"
	"slices"
	"strings"

	"hench/internal/shell"
)

type cargo struct{}

const cargoValued = "-p --package --exclude -F --features --manifest-path --target --target-dir --profile -j --jobs --test --bin --example --bench --color --config -Z"

func (cargo) starts(words []string) int {
	if len(words) > 2 && strings.HasPrefix(words[1], "+") && startsWith(slices.Delete(slices.Clone(words), 1, 2), "cargo", "test") > 0 {
		return 3
	}
	return startsWith(words, "cargo", "test")
}

// pick returns a target whose File is the flag that selects cargo's build target, such as --lib.
func (cargo) pick(c call, t Target) (Target, bool) {
	if path.Ext(t.File) != ".rs" {
		return Target{}, KindOf(t.File) == Support
	}
	crate := path.Dir(t.File)
	for crate != "." && !c.has(crate+"/Cargo.toml") {
		crate = path.Dir(crate)
	}
	parts := strings.Split(strings.TrimPrefix(t.File, crate+"/"), "/")
	manifest := readFile(c.files, path.Join(crate, "Cargo.toml"))
	switch {
	case parts[0] == "src" && !c.has(crate+"/src/main.rs") && !c.has(crate+"/src/bin"):
		t.File = "--lib"
	case parts[0] != "tests" || strings.Contains(manifest, "autotests"):
		t.File = "--tests"
	case len(parts) == 2:
		t.File = "--test=" + strings.TrimSuffix(parts[1], ".rs")
	case c.has(path.Join(crate, "tests", parts[1], "main.rs")) && len(t.Tests) > 0:
		t.File = "--test=" + parts[1]
	default:
		t.File = "--tests"
	}
	return t, true
}

func (cargo) arguments(c call, targets []Target, _ string) []string {
	var harness []word
	if i := slices.IndexFunc(c.args, func(w word) bool { return w.value == "--" }); i >= 0 {
		c.args, harness = c.args[:i], c.args[i+1:]
	}
	options := c.options(cargoValued)
	dropped := []string{"-q", "--quiet", "--no-fail-fast", "--color", "-v", "--verbose"}
	var chosen, tests []string
	if len(targets) > 0 && !hasFlag(options, "", "--lib", "--doc", "--test", "--bin", "--bins", "--example", "--examples") {
		dropped = append(dropped, "--all-targets", "--tests")
		for _, t := range targets {
			chosen = append(chosen, shell.Quote(t.File))
		}
		tests = testsOf(targets)
	}
	harness = slices.DeleteFunc(slices.Clone(harness), func(w word) bool { return isOneOf(w.value, "-q --quiet --nocapture --no-capture") })
	chosen = slices.Compact(slices.Sorted(slices.Values(chosen)))
	return slices.Concat([]string{"--no-fail-fast", "--color=never"}, without(options, dropped...), chosen, []string{"--"}, sources(harness), tests)
}

// read parses the plain output, since stable cargo has no other format.
func (cargo) read(output, _ string) []Result {
	var results []Result
	var suite string
	places := map[string]int{} // of the suite's results, by name
	failure := -1              // the result whose output is being read
	logs := outputs{}
	for line := range strings.Lines(output) {
		text := strings.TrimSpace(line)
		name, verdict, isResult := strings.Cut(strings.TrimPrefix(text, "test "), " ... ")
		switch {
		case strings.HasPrefix(line, " ") && hasPrefix(text, "Running ", "Doc-tests "): // cargo indents these, and a test's log seldom does
			// The program's name ends in a hash of its build, which is left out of the suite's name.
			file, program, _ := strings.Cut(strings.TrimPrefix(text, "Running "), " (")
			crate, _, _ := strings.Cut(path.Base("/"+program), "-")
			suite = strings.TrimPrefix(crate+" ", "/ ") + strings.TrimPrefix(file, "unittests ")
			clear(places)
			failure = -1
		case isResult && strings.HasPrefix(line, "test "):
			name, _, _ = strings.Cut(strings.TrimSuffix(name, " - should panic"), " (line ")
			result := Result{Suite: suite, Name: name, Status: Failed}
			if hasPrefix(verdict, "ok") {
				result.Status = Passed
			} else if hasPrefix(verdict, "ignored") {
				result.Status = Skipped
			}
			if result.Status == Failed {
				places[name] = len(results)
			}
			results = append(results, result)
		case strings.HasPrefix(text, "---- "):
			name, _, _ = strings.Cut(strings.TrimSuffix(text[len("---- "):], " stdout ----"), " (line ")
			failure = -1
			if place, failed := places[name]; failed {
				failure = place
			}
		case text == "failures:" || strings.HasPrefix(text, "test result: "):
			failure = -1
		case strings.HasPrefix(text, "process didn't exit successfully") && strings.Contains(text, "(signal"):
			results = append(results, Result{Suite: suite, Status: Failed, Output: text})
		case failure >= 0:
			logs.add(failure, line)
		}
	}
	return logs.attach(results)
}
