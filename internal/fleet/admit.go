package fleet

import (
	"errors"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// A worker that has declined a request stops asking for that kind for a time,
// which doubles from firstRest up to longestRest. It never stops for good: the
// next request may belong to another run, or no other worker may be able to
// take it.
const firstRest, longestRest = 500 * time.Millisecond, 30 * time.Second

// maxCause is the most bytes that the broker keeps of why a worker is set
// aside.
const maxCause = 1000

// ErrDeclined says that a worker is set aside, or has not yet passed the gate
// on the branch. The request has had no effect.
var ErrDeclined = errors.New("the worker is set aside, or has yet to pass the gate")

// ownStanding is a Standing in plain text.
type ownStanding struct {
	fault          Fault
	cause, refusal string
}

// rest is a time in which a worker asks for no request of one kind.
type rest struct {
	length time.Duration
	until  time.Time
}

// admit returns ErrDeclined unless the worker may carry out a request. If the
// worker must first run the gate on the branch, admit starts that run.
func (r *workerRun) admit(request Request, at remoteState) (err error) {
	need := request.Need()
	if need != NeedsAgent && need != NeedsGate {
		return nil
	}
	_, probing := request.Command().(core.Probe)
	r.change(func() {
		own := &r.own
		if own.fault == FailsGate && mayFail(request.Gate) {
			own.fault = NoFault
			own.cause = ""
		}
		// If no worker does better, the branch is at fault, and the run must
		// get the verdict.
		isLastResort := probing && own.fault != NoFault && own.fault <= request.LeastFault
		if !isLastResort && !r.proof.underWay && r.proof.isDue(request, own.fault, at.tip, r.Clock.Now()) {
			r.proof.underWay = true
			r.executions.Go(func() { r.prove(request.Gate, at) })
		}
		if r.proof.underWay || own.fault != NoFault && !isLastResort || own.refusal != "" && need == NeedsAgent {
			err = ErrDeclined
		}
	})
	return err
}

// noteOpening records whether the worker could start on the run, and returns
// the error with which to answer the request.
func (r *workerRun) noteOpening(request Request, err error) error {
	unopened, failed := errors.AsType[unopenedError](err)
	if err != nil && !failed {
		return err
	}
	r.change(func() {
		if failed {
			r.own = ownStanding{fault: CannotOpen, cause: "it cannot work on this run: " + unopened.error.Error()}
		} else if r.own.fault == CannotOpen {
			r.own = ownStanding{}
		}
	})
	switch {
	case !failed:
		return nil
	case request.LeastFault < CannotOpen:
		return ErrDeclined
	default:
		return FinalError{err}
	}
}

// noteRefusal records how an agent's call ended, and returns the outcome to
// report. A permanent error or a repeated refusal sets this worker aside, so
// that the run goes on with the other workers.
func (r *workerRun) noteRefusal(began time.Time, outcome core.Outcome, id core.RefusalID, detail string) core.Outcome {
	r.change(func() {
		switch {
		case outcome == core.Rejected:
			r.own.refusal = "its agent cannot work: " + detail
			outcome = core.SetAside
		case id == "":
			if outcome.ShowsAnswer() {
				r.refusals = nil
			}
		case began.Before(r.refusedAt): // Calls that overlap meet the same short fault, which counts once.
			outcome = core.Refused
		case id.Repeats(r.refusals):
			r.own.refusal = "its calls keep failing before the model answers, which counts against no task: " + detail
			outcome = core.SetAside
		default:
			r.refusals = append(r.refusals, id)
			r.refusedAt = r.Clock.Now()
			outcome = core.Refused
		}
	})
	return outcome
}

// change calls do with the state locked, and then tells the run the worker's
// standing if the run does not know it. Even a good standing is sent once,
// since the run may remember a fault from before the worker restarted.
func (r *workerRun) change(do func()) {
	r.telling.Lock()
	defer r.telling.Unlock()
	r.state.Lock()
	before := r.own
	do()
	own := r.own
	r.state.Unlock()

	if own.fault != before.fault || own.refusal != before.refusal {
		r.logStanding(own)
	}
	if r.told != nil && *r.told == own {
		return
	}
	standing := Standing{Worker: r.ID(), Name: r.Name, Fault: own.fault, Cause: r.sealCause(own.cause), Refusal: r.sealCause(own.refusal)}
	if r.Tell(r.address.Run, Control{Standing: &standing}) == nil { // After a failure, the next request tries again.
		r.told = &own
	}
}

func (r *workerRun) logStanding(own ownStanding) {
	switch {
	case own.fault != NoFault:
		r.say(journal.Warning, "leaves run %.8s to other workers, since %s", r.address.Run, own.cause)
	case own.refusal != "":
		r.say(journal.Warning, "runs only gates for run %.8s, since %s", r.address.Run, own.refusal)
	default:
		r.say(journal.Notice, "takes work from run %.8s again", r.address.Run)
	}
}

func (r *workerRun) sealCause(text string) Sealed {
	text = strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxCause)], ""))
	if k := r.key.Load(); k != nil {
		return k.seal(text)
	}
	return Sealed(text)
}

// Resting reports whether the worker should stop asking for requests of one
// kind for now.
func (w *Worker) Resting(need Need) bool {
	w.mu.Lock()
	until := w.rests[need].until
	w.mu.Unlock()
	if time.Now().Before(until) {
		return true
	}
	for _, r := range w.openRuns() {
		if _, rests := r.readyAgent(); rests && need == NeedsAgent || r.isProving() && need != NeedsTarget {
			return true
		}
	}
	return false
}

func (r *workerRun) isProving() bool {
	r.state.Lock()
	defer r.state.Unlock()
	return r.proof.underWay
}

// noteDeclined starts a rest, so that a worker which is set aside does not keep
// taking requests from the other workers.
func (w *Worker) noteDeclined(need Need) {
	if need == NeedsTime { // Both kinds come from one queue.
		need = NeedsTarget
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	length := min(max(2*w.rests[need].length, firstRest), longestRest)
	w.rests[need] = rest{length, time.Now().Add(length)}
}

// wake ends the worker's rests.
func (w *Worker) wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.rests)
}
