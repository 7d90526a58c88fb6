package engine

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/slot"
)

// Comparison runs in the user's checkout a gate or a hook that has failed in a slot, to learn whether the slot is the cause.
type Comparison struct {
	Options slot.Options
	// StartKeeper starts a keeper that may write in the checkout.
	StartKeeper func() (*proc.Keeper, error)
}

// probe runs the gate on the branch as it stands.
func (r *Run) probe(ctx context.Context, c core.Probe, p *Progress) (core.Event, error) {
	base, err := r.Delivery.Base(context.WithoutCancel(ctx), "")
	if err != nil {
		return nil, err
	}
	use, err := r.take(ctx, r.Slots.forGate(1), p)
	if err != nil {
		return nil, err
	}
	defer use.done()
	first := r.firstTime("probed") || r.Machine != "" && !c.Gate.Probed // a fleet may have dropped this machine's first probe
	var hookFailure string
	err = use.checkOut(ctx, base.position())
	if err == nil && first {
		hookFailure, err = use.probeHooks(ctx, base)
	}
	if err != nil || ctx.Err() != nil {
		return core.Probed{Verdict: core.Verdict{Cancelled: true}}, ignoreCancel(ctx, err)
	}
	probed := core.Probed{Verdict: core.Verdict{CannotStart: true}, HookFails: hookFailure != ""}
	var gateFailure string
	if template := use.gateCommand(ctx, c.Gate); template != "" {
		run := journal.GateRun{Command: WithBase(template, base.Commit), OnBranch: true}
		probed.Verdict, err = use.probeGate(ctx, base, &run, first && r.Comparison != nil)
		probed.Verdict.Command = template
		r.NoteBranchFailure(run.Digest)
		testsFail := !probed.Verdict.Passed && !probed.Verdict.Cancelled && !probed.Verdict.CannotStart
		if err == nil && testsFail && c.Gate.Mode == core.GateBinding {
			if r.GateRules.AllowKnownFailures {
				err = use.noteKnownFailures(ctx, base, run.Command)
			} else {
				gateFailure = "The gate fails:\n" + run.Digest
			}
		}
	}
	confirm := r.GateRules.ConfirmRedStart
	failure := strings.TrimSpace(hookFailure + "\n\n" + gateFailure)
	startsRed := err == nil && first && failure != "" && ctx.Err() == nil
	if startsRed && confirm != nil {
		probed.Declined = !confirm(ctx, failure)
	} else if startsRed && gateFailure != "" {
		r.log(p, journal.Event{Kind: journal.Notice, Text: "the gate fails before any work, so the first piece of work must also make it pass"})
	}
	return probed, ignoreCancel(ctx, err)
}

// TryGate runs only the gate on the branch, without the rest of a probe, to see whether it passes on this machine.
func (r *Run) TryGate(ctx context.Context, g core.Gate) (_ core.Verdict, err error) {
	defer func() { err = r.Secrets.Error(err) }()
	base, err := r.Delivery.Base(ctx, "")
	if err != nil {
		return core.Verdict{}, err
	}
	use, err := r.take(ctx, r.Slots.forGate(1), &Progress{})
	if err != nil {
		return core.Verdict{}, err
	}
	defer use.done()
	if err := use.checkOut(ctx, base.position()); err != nil {
		return core.Verdict{}, err
	}
	template := use.gateCommand(ctx, g)
	if template == "" {
		return core.Verdict{CannotStart: true}, nil
	}
	verdict, err := use.runGate(ctx, &journal.GateRun{Command: WithBase(template, base.Commit), OnBranch: true})
	verdict.Command = template
	return verdict, err
}

func (u *slotUse) probeGate(ctx context.Context, base Base, run *journal.GateRun, compare bool) (core.Verdict, error) {
	verdict, err := u.runGate(ctx, run)
	if err == nil && compare && !verdict.Passed && !verdict.Cancelled {
		return u.compareGate(ctx, base, run, verdict)
	}
	return verdict, err
}

// NoteBranchFailure stores the gate's digest for the branch, which briefs quote while the gate fails there.
func (r *Run) NoteBranchFailure(digest string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.branchFailure = digest
}

func (r *Run) knownFailure() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.branchFailure
}

// compareGate finds out whether the slot is why the gate fails on the branch.
func (u *slotUse) compareGate(ctx context.Context, base Base, run *journal.GateRun, failure core.Verdict) (core.Verdict, error) {
	r := u.run
	there, err := r.Comparison.try(ctx, base.Commit, func(keeper proc.Runner) bool {
		r.log(u.p, journal.Event{Kind: journal.Notice, Text: "the gate fails in a slot, so it is tried in your checkout"})
		spec := u.spec(run.Command)
		spec.Dir = r.Comparison.dir()
		result, _ := gate.Run(ctx, keeper, spec) // a run that was cut short has not passed
		return result.Passed
	})
	switch {
	case err != nil || there == failsToo:
		return failure, ignoreCancel(ctx, err)
	case there == notTried:
		r.Journal.Warn("the gate fails before any work, and the slot may be the cause. It was not tried in your checkout, which differs from the branch" +
			u.lacking() + "\nCommit what the tests need. If they can run only in your checkout, give --in-place.")
		return failure, nil
	}
	// A gate that fails only now and then must not be put down to the slot.
	if err := u.checkOut(ctx, base.position()); err != nil {
		return failure, err
	}
	verdict, err := u.runGate(ctx, run)
	if err != nil || verdict.Passed || verdict.Cancelled {
		return verdict, err
	}
	return verdict, &SetupError{fmt.Sprintf("the gate passes in your checkout, and fails in a slot%s:\n%s", u.lacking(), run.Digest)}
}

// probeHooks runs the pre-commit hook in a slot with no changes, and returns its digest if it fails even there.
func (u *slotUse) probeHooks(ctx context.Context, base Base) (failure string, err error) {
	if !u.hasHook("pre-commit") {
		return "", nil
	}
	r := u.run
	refusal := u.hook(ctx, "pre-commit")
	if refusal.digest != "" && ctx.Err() == nil && r.Comparison != nil {
		there, err := r.Comparison.try(ctx, base.Commit, func(keeper proc.Runner) bool {
			hook := git.Hook{Name: "pre-commit", Env: u.env(), Output: io.Discard}
			return r.runHook(ctx, r.Comparison.Options.Checkout.WithRunner(keeper), hook).digest == ""
		})
		if err != nil {
			return "", err
		}
		if there == passes {
			return "", &SetupError{fmt.Sprintf("in a slot with no changes%s: %s", u.lacking(), refusal.digest)}
		}
	}
	if refusal.digest != "" && ctx.Err() == nil {
		r.Journal.Warn("with no changes at all: " + refusal.digest)
	}
	return refusal.digest, u.checkOut(ctx, base.position())
}

// lacking names what the user's checkout has and the slot does not, as the end of a sentence.
func (u *slotUse) lacking() string {
	const shown = 8
	paths := u.Lacks()
	if len(paths) == 0 {
		return ""
	}
	return " (the slot lacks " + strings.Join(paths[:min(len(paths), shown)], ", ") + ")"
}

// checkoutResult is how something went in the user's checkout.
type checkoutResult int

const (
	notTried checkoutResult = iota
	failsToo
	passes
)

func (c *Comparison) dir() string { return filepath.Join(c.Options.Checkout.Root, c.Options.Project) }

// try runs something in the user's checkout, but only if that holds the commit and nothing uncommitted.
func (c *Comparison) try(ctx context.Context, commit git.Hash, run func(proc.Runner) (passed bool)) (checkoutResult, error) {
	state, err := slot.Examine(ctx, c.Options)
	if err != nil || state.Head != commit || len(state.Uncommitted) > 0 {
		return notTried, err
	}
	keeper, err := c.StartKeeper()
	if err != nil {
		return notTried, err
	}
	defer keeper.Close()
	if run(keeper) {
		return passes, nil
	}
	return failsToo, nil
}
