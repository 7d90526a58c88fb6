package runner

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"hench/internal/gate/outline"
	"hench/internal/shell"
)

// pickJavaScript selects a whole file rather than single tests, since
// starting the runner takes longer than most files do.
func pickJavaScript(options []option, t Target) (Target, bool) {
	dir, name := path.Split(t.File)
	if tests, isSnapshot := strings.CutSuffix(name, ".snap"); isSnapshot && path.Base(dir) == "__snapshots__" {
		t.File = path.Join(dir, "..", tests)
	}
	switch {
	case KindOf(t.File) == Support:
		return Target{}, true
	case outline.LanguageOf(t.File) != outline.JavaScript || strings.Contains(t.File, "test-d"): // those test types
		return Target{}, false
	case !isNamedBy(options, t.File): // the runner may get it compiled, or through another file
		return Target{}, true
	default:
		return Target{File: t.File}, true
	}
}

// narrowed returns the options less some flags, and with the targets' files in place of the operands.
func narrowed(options []option, targets []Target, dropped ...string) []string {
	if len(targets) > 0 {
		dropped = append(dropped, "")
	}
	return append(without(options, dropped...), filesOf(targets)...)
}

type jest struct{}

const jestValued = "-c --config -t --testNamePattern --env --testEnvironment -w --maxWorkers --rootDir --roots --projects --selectProjects --testTimeout " +
	"--testPathPattern --testPathPatterns --testPathIgnorePatterns --testMatch --testRegex --reporters --outputFile --coverageDirectory --coverageReporters --preset"

func (jest) starts(words []string) int {
	if path.Base(words[0]) == "node" { // as jest's manual has it for ES modules
		return slices.IndexFunc(words, func(w string) bool { return hasSuffix(w, "/jest", "/jest.js") }) + 1
	}
	return startsWith(words, "jest")
}

func (jest) pick(c call, t Target) (Target, bool) { return pickJavaScript(c.options(jestValued), t) }

func (jest) arguments(c call, targets []Target, report string) []string {
	args := narrowed(c.options(jestValued), targets, "--json", "--outputFile", "--coverage", "--collectCoverage", "--no-coverage", "--bail", "-b")
	own := []string{"--json", shell.Quote("--outputFile=" + report), "--coverage=false", "--bail=0"}
	if len(targets) == 0 {
		return append(args, own...)
	}
	// The files go after a flag with no value, or a flag that takes a list would take them too.
	files := filesOf(targets)
	return slices.Concat(args[:len(args)-len(files)], own, []string{"--passWithNoTests", "--runTestsByPath"}, files)
}

func (jest) read(_, report string) []Result {
	var parsed struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				FullName, Status string
				FailureMessages  []string
			}
		}
	}
	_ = json.Unmarshal([]byte(report), &parsed) // a run that wrote no report has no results
	var results []Result
	for _, file := range parsed.TestResults {
		explained := false
		for _, test := range file.AssertionResults {
			status := map[string]Status{"passed": Passed, "failed": Failed}[test.Status]
			results = append(results, Result{Suite: file.Name, Name: strings.TrimSpace(test.FullName), Status: status, Output: strings.Join(test.FailureMessages, "\n")})
			explained = explained || status == Failed
		}
		if file.Status == "failed" && !explained {
			result := Result{Suite: file.Name, Status: Failed, Output: file.Message}
			if len(file.AssertionResults) == 0 {
				result.Status = Broken
			}
			results = append(results, result)
		}
	}
	return results
}

// vitest embeds jest, since both write the same report.
type vitest struct{ jest }

const vitestValued = "-c --config -r --root --dir -t --testNamePattern --environment --project --reporter --outputFile --pool --mode --bail --exclude --testTimeout --maxWorkers --retry"

func (vitest) starts(words []string) int {
	return cmp.Or(startsWith(words, "vitest", "run"), startsWith(words, "vitest"))
}

func (vitest) pick(c call, t Target) (Target, bool) {
	return pickJavaScript(c.options(vitestValued), t)
}

func (vitest) arguments(c call, targets []Target, report string) []string {
	args := narrowed(c.options(vitestValued), targets, "--run", "--reporter", "--outputFile", "--coverage", "--coverage.enabled", "--bail", "--passWithNoTests")
	return append([]string{"--run", "--reporter=json", shell.Quote("--outputFile=" + report), "--coverage.enabled=false", "--bail=0"}, args...)
}

type mocha struct{}

const mochaValued = "-r --require -R --reporter -O --reporter-option --reporter-options -u --ui -t --timeout -s --slow -g --grep -f --fgrep --config --opts " +
	"--file --ignore --exclude --extension --compilers --globals --retries -j --jobs -n --node-option --loader --import --package"

func (mocha) starts(words []string) int {
	return cmp.Or(startsWith(words, "mocha"), startsWith(words, "_mocha"), startsWith(words, "ts-mocha"))
}

func (mocha) pick(c call, t Target) (Target, bool) {
	picked, ok := pickJavaScript(c.options(mochaValued), t)
	if t.Shared {
		return Target{}, ok
	}
	return picked, ok
}

func (mocha) arguments(c call, targets []Target, _ string) []string {
	args := narrowed(c.options(mochaValued), targets, "-R", "--reporter", "-O", "--reporter-option", "--reporter-options", "-b", "--bail")
	return append([]string{"--reporter=json", "--no-bail"}, args...)
}

// read takes the report from the output, where every version of mocha can put it.
func (mocha) read(output, _ string) []Result {
	type test struct {
		FullTitle string
		Err       struct{ Message, Stack string }
	}
	var parsed struct{ Passes, Pending, Failures []test }
	if start := strings.LastIndex(output, "{\n  \"stats\": {"); start >= 0 {
		_ = json.NewDecoder(strings.NewReader(output[start:])).Decode(&parsed) // a report that was cut short has no results
	}
	var results []Result
	for status, tests := range [][]test{Skipped: parsed.Pending, Passed: parsed.Passes, Failed: parsed.Failures} {
		for _, t := range tests {
			results = append(results, Result{Name: t.FullTitle, Status: Status(status), Output: cmp.Or(t.Err.Stack, t.Err.Message)})
		}
	}
	return results
}

type nodeTest struct{}

const nodeValued = "-r --require --import --loader --experimental-loader -C --conditions --env-file --test-reporter --test-reporter-destination " +
	"--test-name-pattern --test-skip-pattern --test-concurrency --test-timeout"

func (nodeTest) starts(words []string) int {
	if isOneOf(path.Base(words[0]), "node tsx") && slices.Contains(words, "--test") {
		return 1
	}
	return 0
}

func (nodeTest) pick(c call, t Target) (Target, bool) {
	return pickJavaScript(c.options(nodeValued), t)
}

func (nodeTest) arguments(c call, targets []Target, _ string) []string {
	return append([]string{"--test-reporter=tap"}, narrowed(c.options(nodeValued), targets, "--test-reporter", "--test-reporter-destination")...)
}

// read parses TAP, in which each test is announced before its subtests, and gets its verdict after them.
func (nodeTest) read(output, _ string) []Result {
	var results []Result
	var open []string // by depth
	inDetails := false
	logs := outputs{}
	for line := range strings.Lines(output) {
		text := strings.TrimSpace(line)
		depth := (len(line) - len(strings.TrimLeft(line, " "))) / len("    ")
		last := len(results) - 1
		switch title, announces := strings.CutPrefix(text, "# Subtest: "); {
		case last >= 0 && (inDetails || text == "---"):
			inDetails = text != "..."
			if results[last].Status.IsFailure() && !hasPrefix(text, "---", "...", "duration_ms: ", "location: ", "failureType: ", "type: ") {
				logs.add(last, line)
			}
			if text == "failureType: 'subtestsFailed'" || text == "type: 'suite'" && results[last].Status == Passed {
				results[last] = Result{} // a suite is reported through its tests
				delete(logs, last)
			}
		case announces:
			open = append(open[:min(depth, len(open))], title)
		case hasPrefix(text, "ok ", "not ok ") && depth < len(open):
			result := Result{Name: strings.Join(open[:depth+1], " "), Status: Passed}
			if strings.Contains(text, " # SKIP") || strings.Contains(text, " # TODO") {
				result.Status = Skipped
			} else if strings.HasPrefix(text, "not") {
				result.Status = Failed
			}
			// A file is reported in place of its tests if it has none, or did not load.
			isFile := depth == 0 && outline.LanguageOf(result.Name) == outline.JavaScript && !strings.Contains(path.Base(result.Name), " ")
			if isFile && result.Status == Failed {
				result = Result{Suite: result.Name, Status: Broken}
			}
			results = append(results, result)
		}
	}
	return slices.DeleteFunc(logs.attach(results), func(r Result) bool { return r == Result{} })
}
