package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hench/internal/gate/outline"
	"hench/internal/gate/runner"
)

// findRemovedTests notes the old tests that the work removes.
// A test that has only moved or been renamed is not removed.
func (s *Survey) findRemovedTests() {
	files := slices.Sorted(maps.Keys(s.added))
	take := func(file string, test outline.Unit) bool {
		i := slices.IndexFunc(s.added[file], func(u outline.Unit) bool { return u.Name == test.Name || outline.SameBody(u, test) })
		if i >= 0 {
			s.added[file] = slices.Delete(s.added[file], i, i+1)
		}
		return i >= 0
	}
	for _, file := range slices.Sorted(maps.Keys(s.removed)) {
		var names []string
		for _, test := range s.removed[file] {
			switch {
			case take(file, test):
			case slices.ContainsFunc(files, func(other string) bool { return take(other, test) }):
				s.testsMoved = true
			default:
				names = append(names, test.Name)
			}
		}
		if names != nil {
			s.rewrites = slices.DeleteFunc(s.rewrites, func(text string) bool { return text == rewrittenTests(file) })
			s.weakenings = append(s.weakenings, fmt.Sprintf("%s: tests are removed: %.200s", file, strings.Join(names, ", ")))
		}
	}
}

// isNewTest reports whether a result is that of a test which the work adds, and which is not a renamed old test.
func (s *Survey) isNewTest(r runner.Result) bool {
	for _, tests := range s.added {
		if slices.ContainsFunc(tests, func(u outline.Unit) bool {
			return strings.HasSuffix(" "+r.Name, " "+u.Name) || strings.HasSuffix(r.Name, "::"+u.Name)
		}) {
			return true
		}
	}
	return false
}

// findNewSteps schedules a run of the gate on the old code if the gate has gained a
// command that may be a test, such as a line in a make recipe.
func (s *Survey) findNewSteps() {
	old := s.oldPlan.UnknownTests()
	if slices.ContainsFunc(s.newPlan.UnknownTests(), func(text string) bool { return !slices.Contains(old, text) }) {
		s.dataTargets = append(s.dataTargets, runner.Target{})
	}
}

// findRemovedSteps notes the commands that the gate no longer runs.
// The tests that a known runner drops are found by running it.
func (s *Survey) findRemovedSteps() {
	lost := slices.DeleteFunc(s.oldPlan.UnknownTests(), func(text string) bool {
		return slices.ContainsFunc(s.newPlan.Steps, func(step runner.Step) bool {
			return step.Text == text || strings.HasPrefix(step.Text, text+" ") && !strings.Contains(step.Text, "|")
		})
	})
	if s.oldPlan.Has(runner.Tests) && !s.newPlan.Has(runner.Tests) {
		lost = append(lost, "its test runner")
	}
	for _, text := range lost {
		s.weakenings = append(s.weakenings, fmt.Sprintf("the gate does not run %.200s as it did", text))
	}
}
