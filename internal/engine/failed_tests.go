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

// GateFailure is what the gate's latest failure showed about some work.
type GateFailure struct {
	Tests []runner.Target `json:",omitempty"` // the failed tests that can be run alone
	In    string          `json:",omitempty"` // the id of the attempt in which the tests last failed
	// WholeIn is the id of the attempt in which the tests last failed in the whole gate.
	// While it is empty, the tests may fail only because they are run alone.
	WholeIn   string `json:",omitempty"`
	Signature string `json:",omitempty"`
	Certain   bool   `json:",omitempty"` // a compiler, a linter or a formatter failed, so a re-run would fail too
}

// readFailure stores in the job's Failure what a failed run on the candidate has shown.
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

// mayNarrow reports whether running only the tests that failed before can fail the work, with no whole gate.
// On an item's last attempt, those tests must have failed in the whole gate too.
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

// runFailedTests runs, at a position, the tests that have failed on the candidate.
// It reports a failure only if a test itself fails, and not if the set-up or the runner does.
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

// testsIn returns the targets that run the failed tests in a file system.
// A test that has failed only alone runs with the rest of its file.
// If its file is missing, a neighbouring file runs instead, to show whether files can be run alone at all.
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

// branchNeedsNoCheck reports whether the branch needs no check: only changed files can cause the failure,
// and the branch has passed.
func (t *candidateTest) branchNeedsNoCheck() bool {
	return t.p.Failure.Certain && t.run.hasPassed(t.p.Entry.Candidate.Onto)
}

// branchFails reports whether the failure now also happens without the work.
func (t *candidateTest) branchFails(ctx context.Context) (bool, error) {
	if t.branchNeedsNoCheck() {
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

// positionWithoutWork returns the position at which a failure can be shown not to be the work's fault.
// For a pull request that is the base branch, since the commit before may be another pull request's,
// or have the failure that the work is to fix.
func (t *candidateTest) positionWithoutWork(ctx context.Context) (slot.Position, error) {
	if branch, err := t.run.Delivery.Base(context.WithoutCancel(ctx), ""); err != nil || branch.Stays {
		at := branch.position()
		at.AtTip = false
		return at, err
	}
	return t.positionBefore(ctx, t.p)
}

// needsWholeCheck reports whether the whole gate must run on the branch, which the slot must hold.
// That is needed if other jobs may have caused the failure and only new test files have failed,
// since the branch has none of those to run. A last attempt skips the check, because its own whole gate follows.
func (t *candidateTest) needsWholeCheck() bool {
	isOld := func(target runner.Target) bool {
		_, err := fs.Stat(os.DirFS(t.Root()), target.File)
		return err == nil
	}
	failure := t.p.Failure
	return t.Branch == core.CheckFirst && !t.LastAttempt && failure.WholeIn == "" && !slices.ContainsFunc(failure.Tests, isOld)
}

// positionBefore returns the position of the commit that a job's candidate follows.
func (u *slotUse) positionBefore(ctx context.Context, p *Progress) (slot.Position, error) {
	onto := p.Entry.Candidate.Onto
	tree, err := u.run.Repo.TreeOf(context.WithoutCancel(ctx), onto)
	return slot.Position{Branch: git.Branch(p.Attempt.Branch), Head: onto, HeadTree: tree, Tree: tree, Generated: u.run.generatedWith(onto)}, err
}

// findSuspect returns the job that a batch's failure points at, or "".
// That is the first job with which the failed tests fail, or else the only job that has changed a file which the digest names.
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

// firstToFail bisects a batch with only the failed tests.
// It returns the job before which they pass and with which they fail, or nil.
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
