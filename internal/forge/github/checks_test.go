package github_test

import (
	"fmt"
	"testing"

	"hench/internal/forge"
	"hench/internal/testkit/fakegithub"
)

// checks returns a line for each, with its log.
func (f *fixture) checks(commit string) (lines []string) {
	f.Helper()
	for _, check := range must(f.forge.Checks(f.Context(), commit))(f) {
		lines = append(lines, fmt.Sprintf("%s %s %q", check.Name, check.State, must(f.forge.Log(f.Context(), check))(f)))
	}
	return lines
}

func TestCheckRuns(t *testing.T) {
	jobs := []string{
		`build passed "the second run"`,
		`build failed "another workflow\n2 lines\n"`,
		`expired failed ""`,
		`running pending ""`,
		`skipped passed ""`,
	}
	for name, test := range map[string]struct {
		settings fakegithub.Settings
		want     []string
	}{
		"a classic token":      {fakegithub.Settings{}, append([]string{`app failed "what it found"`}, jobs...)},
		"a fine-grained token": {fakegithub.Settings{FineGrained: true, Private: true}, jobs},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.site.Configure(test.settings)
			pull := f.newPull()
			for _, run := range []fakegithub.CheckRun{
				{Name: "app", Conclusion: "failure", Output: "what it found"},
				{Name: "build", Workflow: 1, Conclusion: "failure", Output: "the first run"},
				{Name: "build", Workflow: 2, Conclusion: "failure", Output: "another workflow\n2 lines\n"},
				{Name: "build", Workflow: 1, Conclusion: "success", Output: "the second run"},
				{Name: "expired", Workflow: 3, Conclusion: "timed_out"},
				{Name: "running", Workflow: 4},
				{Name: "skipped", Workflow: 5, Conclusion: "skipped"},
			} {
				run.Commit = pull.Head
				f.ok(f.site.AddCheckRun(run))
			}
			f.equal("the checks", f.checks(pull.Head), test.want)
		})
	}
}

func TestCancelledCheckIsNotFailing(t *testing.T) {
	f := newFixture(t)
	head := f.newPull().Head
	f.ok(f.site.AddCheckRun(fakegithub.CheckRun{Commit: head, Name: "test", Workflow: 1, Conclusion: "cancelled"}))
	f.equal("failing, after a check was cancelled", f.onlyPull().Failing, false)
	f.ok(f.site.AddCheckRun(fakegithub.CheckRun{Commit: head, Name: "lint", Workflow: 2, Conclusion: "failure"}))
	f.equal("failing, after another failed", f.onlyPull().Failing, true)
}

func TestChecksThatTheTokenCannotRead(t *testing.T) {
	f := newFixture(t)
	head := f.newPull().Head
	f.ok(f.site.SetCheck(head, forge.Check{Name: "test", State: forge.Failed}, "FAIL"))
	f.site.Configure(fakegithub.Settings{FineGrained: true, Private: true, Denied: []string{"/actions/"}})
	f.fails("Checks", errorOf(f.forge.Checks(t.Context(), head)), forge.ErrDenied)
	f.equal("failing", f.onlyPull().Failing, true)
}
