package evidence

import (
	"fmt"
	"hench/internal/gate/outline"
	"hench/internal/gate/runner"
	"maps"
	"slices"
	"strings"
)

// findRemovedTests passes over a test that has only moved, or has only been renamed.
func (s *Survey) findRemovedTests() {
	files := slices.Sorted(maps.Keys(s.come))
	take := func(file string, test outline.Unit) bool {
		i := slices.IndexFunc(s.come[file], func(u outline.Unit) bool { return u.Name == test.Name || outline.SameBody(u, test) })
		if i >= 0 {
			s.come[file] = slices.Delete(s.come[file], i, i+1)
		}
		return i >= 0
	}
	for _, file := range slices.Sorted(maps.Keys(s.gone)) {
		var names []string
		for _, test := range s.gone[file] {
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

// findRemovedSteps names what the gate ran and runs no more. What a known runner leaves out shows when it is run.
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
