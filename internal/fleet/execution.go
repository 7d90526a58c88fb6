package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/deliver"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/secret"
	"hench/internal/slot"
)

// Execution is one worker's try at a request.
type Execution struct {
	// Events delivers the events that the core needs before the answer. The
	// caller must read it until Run returns.
	Events chan core.Event
	// Announce sends Live to the broker before an agent's call begins, so that
	// the call is counted even if the worker is lost.
	Announce func()

	*workerRun
	request Request
	folder  string
	buffer  eventBuffer
	log     *journal.Journal
}

// NewExecution prepares a try at a request. The caller must call its Run.
func (w *Worker) NewExecution(request Request) *Execution {
	return w.enter(request.Address).newExecution(request)
}

func (r *workerRun) newExecution(request Request) *Execution {
	x := &Execution{Events: make(chan core.Event), workerRun: r, request: request}
	x.buffer.list = eventList{Seq: request.Seq, Job: request.Job, After: request.After, Try: rand.Text()}
	x.log = journal.Relay(r.Clock.Now, x.noteEvent)
	return x
}

func (x *Execution) noteEvent(e journal.Event) {
	x.buffer.add(e)
	if e.IsChatter() || x.request.Need() == NeedsTarget { // A short request may be carried out again, so its events are not logged yet.
		return
	}
	x.Log(e)
	if e.Kind == journal.AgentStart {
		x.Announce()
	}
}

// Live returns the execution's events so far. They feed the screen, and give
// the call's usage if the worker is lost.
func (x *Execution) Live() Sealed {
	if k := x.key.Load(); k != nil && x.request.Need() != NeedsTarget {
		return k.seal(x.buffer.live())
	}
	return ""
}

// Run carries out the request, unless a worker already has, and returns its
// answer. Ending the context acts as the core's Cancel, unless the cause is
// ErrCutOff.
func (x *Execution) Run(ctx context.Context) (core.Event, error) {
	defer x.executions.Done()
	answer, err := x.run(ctx)
	if failed, ok := errors.AsType[*git.Error](err); ok && x.life.Err() == nil {
		x.logFailure(failed.Error())
	}
	if errors.Is(err, ErrDeclined) {
		x.noteDeclined(x.request.Need())
	}
	return answer, err
}

// ErrorText formats an error from Run for the broker. The error may quote a
// hook, so it is sealed if the execution has the run's key.
func (x *Execution) ErrorText(err error) string {
	text := x.Name + ": " + err.Error()
	if k := x.key.Load(); k != nil {
		return string(k.seal(text))
	}
	return text
}

func (x *Execution) run(ctx context.Context) (core.Event, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(x.life, func() { cancel(ErrCutOff) })()
	if err := x.noteOpening(x.request, x.open()); err != nil {
		return nil, err
	}

	if _, renewing := x.request.Command().(RenewClaims); renewing {
		return nil, x.renewClaims()
	}
	for {
		at, err := x.fetchState(x.life, x.request)
		if errors.As(err, new(FinalError)) {
			return nil, err
		} else if err != nil {
			return nil, errors.Join(ErrUntaken, err)
		}
		if at.last.Seq >= x.request.Seq {
			return x.adopt(at)
		}
		if err := x.fetchPulls(); err != nil {
			return nil, err
		}
		if err := x.admit(x.request, at); err != nil {
			return nil, err
		}
		u, err := x.execute(ctx, at)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(x.folder))
		}
		if answer, err := x.deliver(at, u); !errors.Is(err, errBranchMoved) {
			return answer, err
		}
	}
}

// adopt returns the answer that another try has pushed.
func (x *Execution) adopt(at remoteState) (core.Event, error) {
	if at.last.Seq > x.request.Seq {
		return nil, errSuperseded
	}
	return at.last.Answer.Message, nil
}

// execute has the engine carry out the request, and returns what to push.
func (x *Execution) execute(ctx context.Context, at remoteState) (*upload, error) {
	commands, err := x.newCommands(at)
	if err != nil {
		return nil, err
	}
	var event core.Event
	if x.request.Lost {
		heard, _ := x.spec.Key.openEvents(x.request.Heard) // If nothing was heard, the call counts as not begun.
		x.buffer.restart(heard)
		last := commands.Commands[len(commands.Commands)-1]
		commands.Progress, event = commands.run.WriteOff(last, commands.Progress, heard.events(), commands.branch, ErrCutOff.Error())
	} else if event, err = x.dispatch(ctx, commands); errors.Is(err, ErrUntaken) || errors.Is(err, ErrCutOff) {
		return nil, err
	} else if declined := x.noteAnswer(ctx, at.tip, event, err); declined != nil {
		return nil, declined
	} else if aside := x.noteDenial(cmp.Or(err, commands.selectError())); aside != nil {
		return nil, aside
	}

	u := &upload{result: result{Sender: filepath.Base(x.folder)}, commands: commands, before: at.last.Progress}
	if _, err := os.Stat(filepath.Join(x.folder, ledgerFolder)); err == nil {
		now, err := readLedger(filepath.Join(x.folder, ledgerFolder))
		u.ledger = now.since(at.shared.Ledger)
		u.ledgerAt = at.shared.Ledger
		if err != nil {
			return nil, err
		}
	}
	for _, warning := range x.takeWarnings() {
		x.log.Add(warning)
	}
	// The events are redacted again, since the agent may have printed a value
	// before it wrote the env file that makes the value a secret. No other
	// machine knows that secret.
	u.eventList = x.buffer.whole()
	u.Events = secret.Redact(commands.run.Secrets, u.Events)
	u.Progress = commands.Progress
	u.Progress.Record = secret.Redact(commands.run.Secrets, u.Progress.Record)
	u.Shelves = slices.DeleteFunc(commands.Shelves, func(s slot.Shelf) bool { return s.Submodule != "" })
	u.Answer.Message = x.spec.Key.conceal(event)
	if err != nil {
		u.fail(x.request.Command(), x.Name, err)
	}
	return u, nil
}

func (x *Execution) newCommands(at remoteState) (*remoteCommands, error) {
	x.folder = cmp.Or(x.folder, filepath.Join(x.dir(), executionsFolder, x.buffer.list.Try))
	x.buffer.restart(eventList{})
	progress, err := clone(at.last.Progress) // The upload may need the original.
	e := &remoteCommands{Progress: progress, branch: git.Branch(x.request.Branch)}
	for _, wire := range x.request.Commands {
		command, openErr := x.spec.Key.reveal(wire.Message)
		e.Commands = append(e.Commands, command)
		err = cmp.Or(err, openErr)
	}
	if err != nil {
		return nil, FinalError{err}
	}

	e.backlog = x.backlogAt(at)
	e.run = x.runFor(e, at)
	if err := os.RemoveAll(x.folder); err != nil || progress.Record == nil {
		return e, err
	}
	return e, os.MkdirAll(e.run.Records.Path(progress.Record.ID, ""), 0o777)
}

func (x *Execution) backlogAt(at remoteState) *remoteBacklog {
	location := x.deps.Location
	location.Files = filepath.Join(x.folder, backlogFolder)
	location.Ledger = filepath.Join(x.folder, ledgerFolder)
	return &remoteBacklog{
		target: x.target, paths: x.spec.Paths, tip: at.tip, view: at.view, location: location,
		open: func() (*backlog.Source, error) {
			if err := cmp.Or(os.MkdirAll(location.Ledger, 0o777), at.shared.Ledger.writeTo(location.Ledger, atomicfile.WriteUnsynced)); err != nil {
				return nil, err
			}
			return x.deps.Source(x.request, location.Ledger)
		},
	}
}

// runFor returns a copy of the machine's run that works for one request.
func (x *Execution) runFor(e *remoteCommands, at remoteState) *engine.Run {
	run := *x.deps.Run
	run.Machine = x.Name
	run.Overlapping = true
	x.log.Redact(run.Secrets)
	run.Journal = x.log
	run.Events = x.Events
	run.Records = journal.Records{Dir: filepath.Join(x.folder, recordsFolder), Secrets: run.Secrets}
	run.Guidance = func(id core.ItemID) engine.Guidance { return at.shared.guidance(id, run.Secrets) }
	run.OnShelf = func(shelf slot.Shelf) { e.Shelves = append(e.Shelves, shelf) }
	if x.deps.Pulls != nil {
		e.pulls = x.pullsFor(e.backlog, at.shared)
		run.Source = e.pulls
		run.Delivery = e.pulls
	} else {
		delivery := &deliver.Branch{Repo: run.Repo, Target: e, Sign: run.GitConfig().Sign}
		delivery.SetGenerated(at.shared.Generated)
		run.Source = e.backlog
		run.Delivery = remoteDelivery{delivery, e}
	}
	run.Allow(x.request.Allowance)
	run.NoteBranchFailure(at.shared.BranchFailure)
	run.NoteCandidate(at.ahead)
	if _, testing := x.request.Command().(core.Test); testing {
		run.NoteCandidate(candidateAhead(e.Progress))
	}
	return &run
}

// candidateAhead returns the candidate that a job's own was merged onto, which
// another machine may have made. A check of the branch needs its generated
// files.
func candidateAhead(p engine.Progress) slot.Candidate {
	own := p.Entry.Candidate
	return slot.Candidate{Commit: own.Onto, Generated: slices.DeleteFunc(slices.Clone(own.Generated), func(layer git.Hash) bool { return layer == p.Work.Generated })}
}

// dispatch takes a slot and an agent for the commands, and runs them.
func (x *Execution) dispatch(ctx context.Context, e *remoteCommands) (core.Event, error) {
	if x.request.Need() == NeedsAgent { // A try that was cut off may still hold the task's claim.
		turn, _ := x.jobLocks.LoadOrStore(x.request.Job, new(sync.Mutex))
		turn.(*sync.Mutex).Lock()         //nolint:forcetypeassert // it holds nothing else
		defer turn.(*sync.Mutex).Unlock() //nolint:forcetypeassert // as above
	}
	var place int
	if places := x.places[x.request.Need()]; places != nil {
		place = <-places
		defer func() { places <- place }()
	}
	last := &e.Commands[len(e.Commands)-1]
	work, working := (*last).(core.Work)
	if working {
		var rests bool
		work.Agent, rests = x.readyAgent()
		if rests {
			return nil, ErrUntaken
		}
		if _, held := x.claimed.LoadOrStore(work.ID, nil); held { // A clone can claim a task only once, whatever the branch.
			x.logFailure(fmt.Sprintf("run %.8s waits for task %s, which another branch's run has here", x.request.Run, work.ID))
			return nil, ErrUntaken
		}
		defer x.claimed.Delete(work.ID)
		*last = work
	}
	if x.request.Need() == NeedsTarget && e.pulls != nil {
		return e.executeWithPulls(ctx)
	} else if x.request.Need() == NeedsTarget {
		return e.execute(context.WithoutCancel(ctx), place)
	}

	began := x.Clock.Now()
	event, err := e.execute(ctx, place)
	cutOff := errors.Is(context.Cause(ctx), ErrCutOff)
	detail := e.run.Secrets.Replace(e.Progress.Attempt.Detail)
	switch answer := event.(type) {
	case core.Worked:
		if cutOff && answer.Outcome == core.Interrupted {
			answer.Outcome = core.Lost
		}
		x.logPause(x.noteCall(work.Agent, answer))
		answer.Outcome = x.noteRefusal(began, answer.Outcome, answer.Refusal, detail)
		answer.Refusal = "" // Refusals are counted for the worker, not for the task.
		return answer, err
	case core.Reviewed:
		answer.Reset = time.Time{} // Another worker's login may be usable sooner.
		if cutOff && answer.Outcome == core.Interrupted {
			answer.Outcome = core.Unavailable
		}
		answer.Outcome = x.noteRefusal(began, answer.Outcome, answer.Refusal, detail)
		answer.Refusal = ""
		return answer, err
	}
	if cutOff && x.request.Need() != NeedsAgent {
		return nil, ErrCutOff
	}
	return event, err
}

func (x *Execution) logPause(pause *core.Pause) {
	if pause == nil {
		return
	}
	until := "the run ends"
	if !pause.Until.IsZero() {
		until = pause.Until.UTC().Format("15:04:05 MST")
	}
	x.log.Add(journal.Event{Kind: journal.Notice, Worker: x.Name, Text: fmt.Sprintf("%s calls no agent until %s (%s)", x.Name, until, pause.Why)})
}
