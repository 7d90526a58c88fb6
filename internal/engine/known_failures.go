package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/gate/evidence"
	"hench/internal/gate/runner"
	"hench/internal/git"
	"hench/internal/journal"
)

// maxKeptResults is how many commits' results a run remembers. Others are found again by running their tests.
const maxKeptResults = 32

// ErrUnknownFailures refuses --allow-known-failures for a gate whose failures cannot be told apart.
var ErrUnknownFailures = errors.New("--allow-known-failures needs the result of each test")

// commitResults is how each test went on a commit.
type commitResults struct {
	commit git.Hash
	tests  gate.Tests
}

func (r *Run) noteResults(commit git.Hash, tests gate.Tests) {
	tests.Results = slices.Clone(tests.Results)
	for i := range tests.Results {
		tests.Results[i].Output = ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results = append(r.results[max(0, len(r.results)-maxKeptResults):], commitResults{commit, tests})
}

func (r *Run) resultsOf(commit git.Hash) (gate.Tests, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, known := range slices.Backward(r.results) {
		if known.commit == commit {
			return known.tests, true
		}
	}
	return gate.Tests{}, false
}

// noteLandedResults carries a candidate's results over to the commit that it has become.
func (r *Run) noteLandedResults(candidate, landed git.Hash) {
	if tests, known := r.resultsOf(candidate); known {
		r.noteResults(landed, tests)
	}
}

// runEachTest runs all of a gate on the commit that the slot holds, and goes on past failures.
func (u *slotUse) runEachTest(ctx context.Context, command string) (gate.Tests, error) {
	u.gated = true
	tests, err := gate.RunTests(ctx, u.Tester(), u.spec(command), u.planOf(command), u.Root())
	if err == nil && tests.Blind == "" && !tests.TimedOut {
		u.run.noteResults(u.Position().Head, tests)
	}
	return tests, err
}

// noteKnownFailures finds which tests fail on the branch.
func (u *slotUse) noteKnownFailures(ctx context.Context, base Base, command string) error {
	if err := u.checkOut(ctx, base.position()); err != nil {
		return err
	}
	tests, err := u.runEachTest(ctx, command)
	switch {
	case err != nil:
		return err
	case tests.TimedOut:
		return fmt.Errorf("%w, and the gate does not end in time\nRaise --gate-timeout, or choose another --gate.", ErrUnknownFailures)
	case tests.Blind != "":
		return fmt.Errorf("%w, and %q fails without giving those\nPut that right, or give a --gate that starts go test, pytest, unittest, jest, vitest, mocha, node --test or cargo test.",
			ErrUnknownFailures, tests.Blind)
	}
	u.run.log(u.p, journal.Event{Kind: journal.Notice, Text: "known failures, which work may leave as they are: " + u.run.redactor.Replace(gate.Names(tests.Failures()))})
	return nil
}

// compareWithBranch judges the candidate by comparing its failed tests with those of the commit that it follows.
// If no test fails on the candidate, decided is false and the gate itself must run.
func (u *slotUse) compareWithBranch(ctx context.Context, run *journal.GateRun) (_ core.Verdict, decided bool, err error) {
	r, p := u.run, u.p
	r.log(p, journal.Event{Kind: journal.GateStart, Gate: new(*run)})
	after, err := u.runEachTest(ctx, run.Command)
	var before gate.Tests
	if err == nil {
		before, err = u.resultsOnto(ctx, run.Command)
	}
	p.TurnedGreen = evidence.TurnedGreen(before, after)
	r.redactNames(p.TurnedGreen)
	run.DurationMs = after.Duration.Milliseconds()
	run.Cancelled = ctx.Err() != nil
	run.TimedOut = after.TimedOut

	failures := after.NewFailures(before)
	if before.Blind != "" || after.Blind != "" {
		failures = after.Failures()
	}
	switch missing := before.MissingFrom(after); {
	case err != nil || run.Cancelled:
	case after.TimedOut:
		run.Digest = fmt.Sprintf("(the gate was stopped after %v)", r.Limits.Gate)
	case len(failures) > 0:
		run.Digest = r.redactor.Replace(after.Explain(failures))
	case !slices.ContainsFunc(after.Results, func(result runner.Result) bool { return result.Status.IsFailure() }):
		r.log(p, journal.Event{Kind: journal.GateEnd, Gate: &journal.GateRun{Command: run.Command, Rerun: run.Rerun, Passed: true, DurationMs: run.DurationMs}})
		return core.Verdict{}, false, u.checkOut(ctx, p.candidatePosition())
	case len(missing) > 0:
		run.Digest = "While the gate has known failures, no test may go missing. These ran before, and are gone or skipped: " + r.redactor.Replace(gate.Names(missing))
	default:
		run.Passed = true
		run.KnownFailures = len(after.Failures())
	}
	r.log(p, journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	return core.Verdict{Passed: run.Passed, KnownFailures: run.Passed, TimedOut: run.TimedOut, Cancelled: run.Cancelled}, true, ignoreCancel(ctx, err)
}

// resultsOnto returns the results of the commit that the candidate follows.
func (u *slotUse) resultsOnto(ctx context.Context, command string) (gate.Tests, error) {
	onto := u.p.Entry.Candidate.Onto
	if tests, known := u.run.resultsOf(onto); known {
		return tests, nil
	}
	at, err := u.positionBefore(ctx, u.p)
	if err != nil {
		return gate.Tests{}, err
	}
	if err := u.checkOut(ctx, at); err != nil {
		return gate.Tests{}, err
	}
	return u.runEachTest(ctx, command)
}
