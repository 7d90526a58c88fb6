package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/gate/runner"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// GateFailure is what failed tests say of some work.
type GateFailure struct {
	Tests []runner.Target `json:",omitempty"` // those of them that can be run alone
	In    string          `json:",omitempty"` // the id of the attempt in which they last failed
	// WholeIn is the id of the attempt in which they last failed in the whole gate. Until then, being run alone may be why they fail.
	WholeIn   string `json:",omitempty"`
	Signature string `json:",omitempty"`
	Certain   bool   `json:",omitempty"` // it is a compiler's, a linter's or a formatter's
}

// readFailure keeps what a failed run on the candidate says.
func (t *candidateTest) readFailure(ctx context.Context, run journal.GateRun) error {
	p := t.p
	plan := t.planOf(t.command())
	failure := &p.Failure
	failure.In = p.Attempt.ID
	var changed []string
	for _, job := range p.withBatch() {
		changed = append(changed, job.Work.Paths...)
	}
	failure.Certain = !run.Silent && gate.IsCertain(run.Digest, plan, changed)
	failure.Signature = ""
	if signature := gate.Signature(run.Digest); !run.Silent && signature != "" {
		failure.Signature = fmt.Sprintf("%.8x", sha256.Sum256([]byte(signature))) // a fleet's history must not hold the text
	}
	if run.Narrow {
		return nil
	}
	failure.WholeIn = p.Attempt.ID
	failure.Tests = nil
	if !plan.Has(runner.Tests) {
		return nil
	}
	files, err := t.run.Repo.FilesInTree(context.WithoutCancel(ctx), p.Entry.Candidate.Tree, "")
	if err != nil {
		return fmt.Errorf("look for the tests that failed: %w", err)
	}
	failure.Tests = plan.FailedIn(run.Digest, files, t.Root())
	return nil
}

// mayNarrow reports whether a failure of the tests that failed before may stand for the gate's.
// No task is left stuck by that alone.
func (t *candidateTest) mayNarrow() bool {
	failure := t.p.Failure
	isPlain := t.Gate.Mode == core.GateBinding && !t.Gate.Red && t.run.GateRules.Ask == nil && len(t.Batch) == 0
	return isPlain && failure.Tests != nil && (!t.LastAttempt || failure.WholeIn == t.p.Attempt.ID)
}

// failsAgain runs the tests that have failed on the candidate. If they fail, it fills in run.
func (t *candidateTest) failsAgain(ctx context.Context, run *journal.GateRun) (bool, error) {
	narrow := *run
	failed, err := t.runFailedTests(ctx, t.p.candidatePosition(), &narrow)
	if failed {
		*run = narrow
		if t.p.Failure.WholeIn == "" {
			run.Digest = "These tests fail when only their files are run:\n" + run.Digest
		}
	}
	t.passedFirst = !failed
	return failed, err
}

// runFailedTests runs, at a position, the tests that have failed on the candidate. Only a test's own failure counts.
func (t *candidateTest) runFailedTests(ctx context.Context, at slot.Position, run *journal.GateRun) (failed bool, err error) {
	err = t.checkOut(ctx, at)
	if _, unready := errors.AsType[*SetupError](err); unready {
		return false, nil
	} else if err != nil {
		return false, err
	}
	whole := t.planOf(t.command())
	plan, ok := whole.Part(t.p.Failure.testsIn(os.DirFS(t.Root()), whole))
	if !ok {
		return false, nil
	}
	r := t.run
	run.Narrow = true
	r.log(t.p, journal.Event{Kind: journal.GateStart, Gate: new(*run)})
	t.gated = true
	tests, err := gate.RunTests(ctx, t.Tester(), t.spec(run.Command), plan, t.Root())
	failed = err == nil && tests.Blind == "" && len(tests.Failures()) > 0
	run.Passed = err == nil && !tests.TimedOut && len(tests.Failures()) == 0
	run.Cancelled = ctx.Err() != nil
	run.DurationMs = tests.Duration.Milliseconds()
	run.Digest = r.redactor.Replace(tests.Explain(tests.Failures()))
	r.log(t.p, journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	return failed, err
}

// testsIn returns the failed tests as some files have them. One that has failed only alone runs with the rest of its file.
// Where a file is missing, another stands in, to show whether files can be run alone at all.
func (f GateFailure) testsIn(files fs.FS, plan runner.Plan) (targets []runner.Target) {
	for _, target := range f.Tests {
		whole, exists := runner.WholeFile(files, target.File)
		switch {
		case f.WholeIn != "":
			if there, canRun := target.In(files); canRun {
				targets = append(targets, there)
			}
		case exists:
			targets = append(targets, whole)
		case plan.SharesProcess(target.File):
			if other, exists := runner.WholeFile(files, runner.Neighbour(files, target.File)); exists {
				targets = append(targets, other)
			}
		}
	}
	return targets
}

// branchCannotShareIt reports whether the failure is one that only a change of files can cause, and the branch's have passed.
func (t *candidateTest) branchCannotShareIt() bool {
	return t.p.Failure.Certain && t.run.hasPassed(t.p.Entry.Candidate.Onto)
}

// branchFails reports whether what has failed also fails on the commit that the candidate follows, as things are now.
func (t *candidateTest) branchFails(ctx context.Context) (bool, error) {
	if t.branchCannotShareIt() {
		return false, nil
	}
	at, err := t.positionWithoutWork(ctx)
	if err != nil {
		return false, err
	}
	var failAlone bool
	if t.p.Failure.Tests != nil {
		failAlone, err = t.runFailedTests(ctx, at, &journal.GateRun{Command: t.command(), WithoutWork: true})
		if err != nil || !failAlone && !t.needsWholeCheck() {
			return false, err
		}
	}
	run := journal.GateRun{Command: t.command(), WithoutWork: true}
	err = t.checkOut(ctx, at)
	if _, unready := errors.AsType[*SetupError](err); unready {
		return true, nil
	} else if err != nil {
		return false, err
	}
	verdict, err := t.runGate(ctx, &run)
	if verdict.Passed && failAlone {
		t.p.Failure.Tests = nil
	}
	return !verdict.Passed && !verdict.Cancelled, err
}

// positionWithoutWork is where a failure is shown to be no fault of the work's.
// For a pull request that is the branch itself: the commit before may be another pull request's, or the very failure to mend.
func (t *candidateTest) positionWithoutWork(ctx context.Context) (slot.Position, error) {
	if branch, err := t.run.Delivery.Base(context.WithoutCancel(ctx), ""); err != nil || branch.Stays {
		at := branch.position()
		at.AtTip = false
		return at, err
	}
	return t.positionBefore(ctx, t.p)
}

// needsWholeCheck reports whether only new files of tests have failed where other work may be the cause, so that
// no run has shown how the old tests do now. The slot must hold the branch. A last attempt's own gate will show that.
func (t *candidateTest) needsWholeCheck() bool {
	isOld := func(target runner.Target) bool {
		_, err := fs.Stat(os.DirFS(t.Root()), target.File)
		return err == nil
	}
	failure := t.p.Failure
	return t.Branch == core.CheckFirst && !t.LastAttempt && failure.WholeIn == "" && !slices.ContainsFunc(failure.Tests, isOld)
}

// positionBefore has the commit that a job's candidate follows at HEAD.
func (u *slotUse) positionBefore(ctx context.Context, p *Progress) (slot.Position, error) {
	onto := p.Entry.Candidate.Onto
	tree, err := u.run.Repo.TreeOf(context.WithoutCancel(ctx), onto)
	return slot.Position{Branch: git.Branch(p.Attempt.Branch), Head: onto, HeadTree: tree, Tree: tree, Generated: u.run.generatedWith(onto)}, err
}

// findSuspect returns the job of a failed batch at which the failure points, or "".
// It is the first with which the failed tests fail, or else the only one that has changed a file which the digest names.
func (t *candidateTest) findSuspect(ctx context.Context, digest string) (core.ItemID, error) {
	jobs, failure := t.p.withBatch(), t.p.Failure
	var suspect *Progress
	var err error
	if failure.Tests != nil {
		suspect, err = t.firstToFail(ctx, jobs)
	} else {
		plan := t.planOf(t.command())
		named := slices.DeleteFunc(jobs, func(job *Progress) bool { return plan.Mentioned(digest, job.Work.Paths, t.Root()) == nil })
		if len(named) == 1 {
			suspect = named[0]
		}
	}
	if suspect == nil {
		return "", err
	}
	t.p.Failure = GateFailure{}
	suspect.Failure = failure
	suspect.Failure.In = suspect.Attempt.ID
	suspect.Failure.WholeIn = suspect.Attempt.ID
	return suspect.Item.ID, nil
}

// firstToFail bisects a batch with only the failed tests. It returns nil unless they pass before the job, and fail with it.
func (t *candidateTest) firstToFail(ctx context.Context, jobs []*Progress) (*Progress, error) {
	start, err := t.positionBefore(ctx, jobs[0])
	positions := []slot.Position{start}
	for _, job := range jobs {
		positions = append(positions, job.candidatePosition())
	}
	first, _ := slices.BinarySearchFunc(positions, true, func(at slot.Position, _ bool) int {
		var failed bool
		if err == nil {
			failed, err = t.runFailedTests(ctx, at, &journal.GateRun{Command: t.command(), Batch: len(t.Batch)})
		}
		if failed {
			return 1
		}
		return -1
	})
	if err != nil || first == 0 || first == len(positions) {
		return nil, err
	}
	return jobs[first-1], nil
}
