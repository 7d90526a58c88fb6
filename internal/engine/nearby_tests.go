package engine

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/gate/runner"
)

// nearbyTests returns the tests that are named after the code that the work changes.
// It returns none unless attempts overlap and the gate is slow, since running them early only serves to spare a failed batch.
func (u *slotUse) nearbyTests(ctx context.Context) (targets []runner.Target, _ error) {
	p, a := u.p, u.p.Attempt
	if !u.run.Overlapping || a.RedStart || a.GateAdvises || u.run.usualGateTime() < core.SlowGate {
		return nil, nil
	}
	plan := u.planOf(a.Gate)
	if !plan.Has(runner.Tests) {
		return nil, nil
	}
	files, err := u.run.Repo.FilesInTree(context.WithoutCancel(ctx), p.Work.Tree, "")
	if err != nil {
		return nil, fmt.Errorf("look for the tests of the changed code: %w", err)
	}
	testFiles := slices.Concat(slices.Collect(maps.Values(runner.TestsOf(p.Work.Paths, files)))...)
	slices.Sort(testFiles)
	for _, file := range slices.Compact(testFiles) {
		target, exists := runner.WholeFile(os.DirFS(u.Root()), file)
		if _, isPart := plan.Part([]runner.Target{target}); exists && isPart {
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// failsNearbyTests runs the nearby tests on the work, which the slot must hold.
// If they take over a quarter of a gate's time, they are stopped and count as passed.
func (u *slotUse) failsNearbyTests(ctx context.Context) (bool, error) {
	targets, err := u.nearbyTests(ctx)
	if targets == nil {
		return false, err
	}
	spec := u.spec(u.p.Attempt.Gate)
	spec.Timeout = max(u.run.usualGateTime()/4, 2*time.Second) // a runner needs that long to start
	plan, _ := u.planOf(spec.Command).Part(targets)
	u.gated = true
	tests, err := gate.RunTests(ctx, u.Tester(), spec, plan, u.Root())
	if err != nil || tests.TimedOut || len(tests.Failures()) == 0 {
		return false, err
	}
	u.p.Failure = GateFailure{Tests: targets, In: u.p.Attempt.ID}
	return true, nil
}
