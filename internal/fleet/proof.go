package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
)

// A worker that has failed the gate on the branch waits proofPause for each
// failure in a row before it tries again, up to longestProofPause.
const proofPause, longestProofPause = time.Minute, 10 * time.Minute

// proof tracks this worker's runs of the gate on the branch, in one run. A
// worker must pass the gate there before it takes work.
type proof struct {
	underWay bool
	tip      git.Hash // of the latest try; empty before the first
	passed   bool
	failures int // in a row
	retry    time.Time
}

// isDue reports whether the worker must run the gate on the branch before it
// takes a request.
func (p proof) isDue(request Request, fault Fault, tip git.Hash, now time.Time) bool {
	_, probing := request.Command().(core.Probe)
	switch {
	case fault != NoFault: // The first failure may have been that commit's fault.
		return now.After(p.retry) || p.failures == 1 && tip != p.tip
	case probing: // Once one worker has failed the probe, all the others try it.
		return request.Doubted && tip != p.tip
	case p.passed || !request.Gate.Probed:
		return false
	default:
		return p.tip == "" || !mayFail(request.Gate)
	}
}

// finding is what a run of the gate on the branch says of a worker.
type finding struct {
	passed bool
	fault  Fault
	cause  string
}

func findingOf(gate core.Gate, verdict core.Verdict, digest string, err error) finding {
	setup, unready := errors.AsType[*engine.SetupError](err)
	switch {
	case unready:
		return finding{fault: CannotGate, cause: setup.Digest}
	case err != nil && !errors.Is(err, engine.ErrUnknownFailures):
		return finding{fault: CannotGate, cause: "it cannot run the gate: " + err.Error()}
	case verdict.Passed:
		return finding{passed: true}
	case verdict.Command == "":
		return finding{}
	case verdict.CannotStart && gate.Mode == core.GateBinding:
		return finding{fault: CannotGate, cause: "the gate cannot start there: " + digest}
	case mayFail(gate):
		return finding{}
	default:
		return finding{fault: FailsGate, cause: "the gate fails on the branch there: " + digest}
	}
}

// noteFinding records a run of the gate on a commit of the branch.
func (r *workerRun) noteFinding(tip git.Hash, found finding) {
	r.change(func() {
		failures := 0
		if found.fault != NoFault {
			failures = r.proof.failures + 1
		}
		r.proof = proof{
			underWay: r.proof.underWay, tip: tip, passed: found.passed, failures: failures,
			retry: r.Clock.Now().Add(min(time.Duration(failures)*proofPause, longestProofPause)),
		}
		r.own.fault = found.fault
		r.own.cause = found.cause
	})
}

// prove runs the gate on the branch, outside any request. The caller has set
// proof.underWay.
func (r *workerRun) prove(gate core.Gate, at remoteState) {
	defer func() {
		r.state.Lock()
		defer r.state.Unlock()
		r.proof.underWay = false
	}()
	r.proving.Lock()
	defer r.proving.Unlock()
	place, release := r.occupy(NeedsGate)
	defer release()

	crowded := r.isCalling()
	found := r.tryGate(gate, at, place)
	if found.fault == FailsGate && (crowded || r.isCalling()) { // An agent may hold a port that the tests need.
		_, release := r.occupy(NeedsAgent)
		defer release()
		found = r.tryGate(gate, at, place)
	}
	if r.life.Err() == nil {
		r.noteFinding(at.tip, found)
		r.wake()
	}
}

func (r *workerRun) tryGate(gate core.Gate, at remoteState, place int) finding {
	x := r.newExecution(Request{Address: r.address, Commands: []Wire{{core.Probe{Gate: gate}}}})
	e, err := x.newCommands(remoteState{tip: at.tip, view: at.view, shared: at.shared})
	if err != nil {
		return findingOf(gate, core.Verdict{}, "", err)
	}
	probe, _ := e.Commands[0].(core.Probe) // Here the gate's command is in plain text.
	e.run.Slots.Only = place
	verdict, err := e.run.TryGate(r.life, probe.Gate)
	return findingOf(gate, verdict, x.branchDigest(), err)
}

// branchDigest returns the digest of the execution's last run of the gate on
// the branch.
func (x *Execution) branchDigest() (digest string) {
	for _, e := range x.buffer.whole().events() {
		if e.Kind == journal.GateEnd && e.Gate.OnBranch {
			digest = e.Gate.Digest
		}
	}
	return digest
}

// occupy takes all of the machine's slots of one kind, and holds them until
// release is called. The caller holds w.proving.
func (w *Worker) occupy(need Need) (first int, release func()) {
	places := w.places[need]
	taken := make([]int, cap(places))
	for i := range taken {
		taken[i] = <-places
	}
	return taken[0], func() {
		for _, place := range taken {
			places <- place
		}
	}
}

func (w *Worker) isCalling() bool { return len(w.places[NeedsAgent]) < w.Slots }

// noteAnswer updates the worker's standing from the answer to a long request.
// It returns ErrDeclined if the request failed because of this worker, and
// another could do better.
func (x *Execution) noteAnswer(ctx context.Context, tip git.Hash, event core.Event, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	_, probing := x.request.Command().(core.Probe)
	_, unready := errors.AsType[*engine.SetupError](err)
	if judged, _ := event.(core.Judged); judged.Verdict.BranchFails {
		x.change(func() { x.proof = proof{underWay: x.proof.underWay} })
	}
	isPaidFor := slices.ContainsFunc(x.buffer.whole().events(), func(e journal.Event) bool { return e.Kind == journal.AgentStart })
	if isPaidFor || !probing && !unready {
		return nil
	}
	probed, _ := event.(core.Probed)
	found := findingOf(x.request.Gate, probed.Verdict, x.branchDigest(), err)
	x.noteFinding(tip, found)
	if found.fault > x.request.LeastFault {
		return ErrDeclined
	}
	return nil
}
