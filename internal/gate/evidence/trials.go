package evidence

import (
	"io/fs"
	"slices"

	"hench/internal/gate/runner"
)

// trials holds the test runs that the two questions need. A nil plan stands for the gate itself.
type trials struct {
	// needsOldRun says that the old tests must be run.
	// The plan old runs them, and the plan own runs the work's versions of them.
	needsOldRun bool
	// compares says that old and own must run the same tests. comparesAll says that a renamed test counts as missing.
	compares, comparesAll bool
	old, own              *runner.Plan
	// touched runs the tests that the work adds or changes, if they can be run alone.
	touched        *runner.Plan
	touchedTargets []runner.Target
	// onOldCode lists the runs of new tests on the old code that may show the change, the cheapest first.
	onOldCode []*runner.Plan
	// oldWhole and newWhole take the place of a narrowed plan whose result cannot be trusted.
	oldWhole, newWhole *runner.Plan
}

func (s *Survey) planTrials() trials {
	var t trials
	if s.work.Start == KnownFailures { // the gate's own verdict says nothing
		t.oldWhole = &s.oldPlan
		t.newWhole = &s.newPlan
	}
	narrow := func(plan runner.Plan, targets []runner.Target, whole *runner.Plan) *runner.Plan {
		if narrowed, ok := plan.Narrow(targets); ok && len(targets) > 0 {
			return &narrowed
		}
		return whole
	}
	everything := []runner.Target{{}}

	old := s.oldTargets
	own := slices.DeleteFunc(slices.Concat(old, s.newTargets), func(target runner.Target) bool {
		_, err := fs.Stat(s.work.After, target.File)
		return err != nil
	})
	t.touchedTargets = slices.DeleteFunc(slices.Clone(own), func(target runner.Target) bool {
		_, isPart := s.newPlan.Part([]runner.Target{target})
		return !isPart || s.work.Start != Green
	})
	t.touched = narrow(s.newPlan, t.touchedTargets, nil)
	runsAll := (s.setUpChanged || s.sharedChanged) && s.codeChanged || s.testsMoved && s.oldPlan.Has(runner.Tests)
	t.comparesAll = runsAll && (s.setUpChanged || s.testsMoved)
	if runsAll {
		old = everything
		own = everything
	}
	t.old = narrow(s.oldPlan, old, t.oldWhole)
	t.own = narrow(s.newPlan, own, t.newWhole)
	if t.touched != nil && !runsAll && len(t.touchedTargets) == len(own) {
		t.own = t.touched
	}
	onlyData := !slices.ContainsFunc(old, func(target runner.Target) bool { return runner.KindOf(target.File) != runner.Support })
	t.compares = t.old != nil && t.own != nil && !onlyData && (s.codeChanged || len(s.Concerns()) == 0)
	t.needsOldRun = t.compares || s.codeChanged && len(old) > 0

	stages := [][]runner.Target{s.newTargets, s.dataTargets}
	if s.work.Start == Red || s.work.Start == KnownFailures && s.work.Thorough { // a test that the work mends shows it too
		stages = append(stages, everything)
	}
	for _, targets := range stages {
		if len(targets) > 0 && s.codeChanged && !slices.Contains(t.onOldCode, t.newWhole) {
			t.onOldCode = append(t.onOldCode, narrow(s.newPlan, targets, t.newWhole))
		}
	}
	// Where possible, one run of the work's own tests serves both questions.
	if (t.compares || len(old) == 0 && t.own != nil) && !runsAll && len(s.newTargets) > 0 && len(t.onOldCode) > 0 {
		t.onOldCode[0] = t.own
	}
	return t
}
