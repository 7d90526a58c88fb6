package runner

import (
	"cmp"
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hench/internal/shell"
)

// startsModule returns how many words make up "python -m module", with any flags between.
func startsModule(words []string, module string) int {
	i := slices.Index(words, "-m")
	if i < 1 || i+1 == len(words) || words[i+1] != module || !hasPrefix(path.Base(words[0]), "python", "pypy", "coverage") {
		return 0
	}
	return i + 2
}

// pickPython widens the target to all tests if its file may affect any test in the process.
func pickPython(t Target) (Target, bool) {
	kind := KindOf(t.File)
	if kind == Support || t.Shared {
		return Target{}, true
	}
	return t, path.Ext(t.File) == ".py"
}

type pytest struct{}

const pytestValued = "-k -m -p -c -o -W -n -r --cov --cov-report --cov-config --cov-fail-under --rootdir --confcutdir --basetemp --ignore --ignore-glob " +
	"--deselect --maxfail --tb --durations --timeout --junitxml --junit-xml --import-mode --dist --numprocesses --color --doctest-glob --override-ini --capture"

func (pytest) starts(words []string) int {
	return cmp.Or(startsWith(words, "pytest"), startsWith(words, "py.test"), startsModule(words, "pytest"))
}

func (pytest) pick(c call, t Target) (Target, bool) {
	picked, ok := pickPython(t)
	if !isNamedBy(c.options(pytestValued), t.File) {
		return Target{}, ok // tests that it runs may import the file
	}
	return picked, ok
}

func (pytest) arguments(c call, targets []Target, report string) []string {
	options := c.options(pytestValued)
	dropped := []string{"--junitxml", "--junit-xml"}
	var chosen []string
	if len(targets) > 0 {
		dropped = append(dropped, "")
		chosen = filesOf(targets)
		// Tests are selected with -k, which finds a test in each class that inherits it, as its full name would not.
		if tests := testsOf(targets); tests != nil && !hasFlag(options, "-k") {
			chosen = append(chosen, "-k", shell.Quote(strings.Join(tests, " or ")))
		}
	}
	return slices.Concat(chosen, without(options, dropped...), []string{"--maxfail=0", "--continue-on-collection-errors", shell.Quote("--junitxml=" + report)})
}

func (pytest) read(_, report string) []Result {
	type problem struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	var parsed struct {
		Cases []struct {
			Class   string   `xml:"classname,attr"`
			Name    string   `xml:"name,attr"`
			Failure *problem `xml:"failure"`
			Error   *problem `xml:"error"`
			Skipped *problem `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	_ = xml.Unmarshal([]byte(report), &parsed) // a run that wrote no report has no results
	var results []Result
	for _, c := range parsed.Cases {
		result := Result{Suite: c.Class, Name: c.Name, Status: Passed}
		switch problem := cmp.Or(c.Failure, c.Error); {
		case problem != nil && problem.Message == "collection failure":
			result = Result{Suite: strings.TrimPrefix(c.Class+"."+c.Name, "."), Status: Broken, Output: problem.Text}
		case problem != nil:
			result.Status = Failed
			result.Output = problem.Text
		case c.Skipped != nil:
			result.Status = Skipped
		}
		results = append(results, result)
	}
	return results
}

type unittest struct{}

func (unittest) starts(words []string) int { return startsModule(words, "unittest") }

func (unittest) pick(_ call, t Target) (Target, bool) { return pickPython(t) }

// arguments keeps the call's own way of finding tests, which decides how they are imported, and filters by name.
func (unittest) arguments(c call, targets []Target, _ string) []string {
	options := c.options("-k -s -p -t")
	args := append(without(options, "-q", "--quiet", "-f", "--failfast"), "-v", "-b")
	if hasFlag(options, "-k") {
		return args
	}
	for _, t := range targets {
		if len(t.Tests) == 0 {
			args = append(args, "-k", shell.Quote(strings.TrimSuffix(path.Base(t.File), ".py")+"."))
		}
		for _, name := range t.Tests {
			args = append(args, "-k", shell.Quote("*."+name))
		}
	}
	return args
}

var (
	unittestLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?([\w.]+) \(([\w.]+)\)`)
	})
	unittestCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^Ran \d+ tests? in `) })
)

// read parses the verbose output, since unittest has no other format.
func (unittest) read(output, _ string) []Result {
	var results []Result
	places := map[string]int{}
	current := -1
	logs := outputs{}
	// Only the last count ends the run. A test may print a line like it before the failures are listed.
	counts := unittestCount().FindAllStringIndex(output, -1)
	finished := len(counts) > 0
	if finished {
		output = output[:counts[len(counts)-1][0]]
	}
	for line := range strings.Lines(output) {
		match := unittestLine().FindStringSubmatch(line)
		if match != nil && (match[1] != "" || current < 0 || !results[current].Status.IsFailure()) {
			result := Result{Suite: strings.TrimSuffix(match[3], "."+match[2]), Name: match[2], Status: Passed}
			if strings.Contains(match[3], "unittest.loader.") {
				result = Result{Suite: match[2]}
			}
			place, seen := places[result.ID()]
			if !seen {
				place = len(results)
				places[result.ID()] = place
				results = append(results, result)
			}
			current = place
			if match[1] != "" {
				results[current].Status = Failed
			}
			if match[1] != "" && result.Name == "" {
				results[current].Status = Broken
			}
		}
		switch {
		case current < 0:
		case results[current].Status.IsFailure():
			logs.add(current, line)
		case strings.Contains(line, " ... skipped"), strings.Contains(line, " ... expected failure"):
			results[current].Status = Skipped
		}
	}
	if !finished && current >= 0 { // the run ended in the middle of this test
		results[current].Status = max(results[current].Status, Failed)
	}
	return logs.attach(results)
}
