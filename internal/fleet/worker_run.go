package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// These name the folders of a workerRun, and of an execution in it.
const (
	executionsFolder = "trips"
	recordsFolder    = "records"
	ledgerFolder     = "ledger"
	backlogFolder    = "backlog"
	// oldPoolFolder holds the worktrees of a worker of format version 1.
	oldPoolFolder = "worktrees"
)

// FinalError is a failure that another try would not fix.
type FinalError struct{ error }

// unopenedError says that a worker cannot start on a run.
type unopenedError struct{ error }

func (e unopenedError) Error() string {
	return "the worker cannot work on this run: " + e.error.Error()
}

// ErrUntaken says that a worker has not started on a request, and that another should.
var ErrUntaken = errors.New("the worker cannot take the request now")

var (
	errRunOver    = FinalError{errors.New("the run has ended, or is no longer on the remote")}
	errSuperseded = FinalError{errors.New("the job has gone on without this request")}
)

// workerRun is what a worker holds for one run.
type workerRun struct {
	*Worker
	address    Address
	life       context.Context
	end        context.CancelCauseFunc
	executions sync.WaitGroup
	jobLocks   sync.Map // from a job to the mutex that its calls hold

	opening sync.Mutex
	spec    *Spec
	deps    *Dependencies
	target  *Target
	denial  error               // why the worker can no longer work on a run that it has opened
	key     atomic.Pointer[key] // the spec's key, once the spec has been read

	lastFailure atomic.Value // the text that logFailure was last given

	telling sync.Mutex   // keeps the worker's standings in order
	told    *ownStanding // the last standing that reached the run

	state     sync.Mutex
	own       ownStanding
	proof     proof
	refusals  []core.RefusalID // since a model last answered here
	refusedAt time.Time
	agents    core.State
	warned    map[string]bool
	warnings  []journal.Event // for the next result
}

func (r *workerRun) dir() string {
	return filepath.Join(r.Dir, fmt.Sprintf("%.8s", r.spec.Start.RunID))
}

// open sets up the workerRun on first use. It trusts the spec on the remote,
// not what the broker says of the run.
func (r *workerRun) open() error {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.deps != nil {
		return r.denial
	}
	spec, tip, err := r.Store.Spec(r.life, r.address.Branch)
	if err == nil && spec != nil && spec.Reads != "" {
		tip = git.Hash(spec.Start.Base)
	}
	if _, unreachable := errors.AsType[*git.Error](err); unreachable || r.life.Err() != nil {
		return errors.Join(ErrUntaken, err)
	}
	if err == nil && (spec == nil || spec.Start.RunID != r.address.Run || tip == "") {
		return errRunOver
	}
	r.spec = spec
	if err == nil {
		r.key.Store(&spec.Key)
		err = spec.unlock(r.address.Share)
	}
	if err == nil {
		err = r.prepare(tip)
	}
	if errors.Is(err, ErrUntaken) {
		return err
	} else if err != nil {
		return unopenedError{err}
	}
	r.say(journal.Notice, "working on run %.8s, for %s", r.address.Run, r.address.Branch)
	return nil
}

func (r *workerRun) prepare(tip git.Hash) error {
	ctx := context.WithoutCancel(r.life)
	err := os.MkdirAll(filepath.Join(r.dir(), executionsFolder), 0o777)
	if err == nil {
		r.target, err = openTarget(ctx, r.Store.Repo, r.dir(), tip)
	}
	var deps *Dependencies
	if err == nil {
		deps, err = r.Prepare(ctx, r.spec, r.target.Repo, journal.Relay(r.Clock.Now, r.warn))
	}
	if err != nil {
		return errors.Join(err, r.clear(r.dir()))
	}
	r.state.Lock()
	defer r.state.Unlock()
	r.deps = deps
	r.agents = deps.Agents
	return nil
}

func (r *workerRun) close() error {
	r.end(ErrCutOff)
	r.executions.Wait()
	if r.deps == nil {
		return nil
	}
	shelves, err := r.deps.Close()
	for _, shelf := range shelves {
		r.sayShelved(shelf)
	}
	return errors.Join(err, r.clear(r.dir()))
}

// warn keeps an event that belongs to no request for the next result. It drops
// repeats.
func (r *workerRun) warn(e journal.Event) {
	r.state.Lock()
	defer r.state.Unlock()
	if !r.warned[e.Text] {
		r.warned[e.Text] = true
		r.warnings = append(r.warnings, e)
	}
}

// logFailure logs why a request has failed, unless the last failed in the same way.
func (r *workerRun) logFailure(text string) {
	if r.lastFailure.Swap(text) != text {
		r.say(journal.Warning, "%s", text)
	}
}

func (r *workerRun) takeWarnings() (warnings []journal.Event) {
	r.state.Lock()
	defer r.state.Unlock()
	warnings = r.warnings
	r.warnings = nil
	return warnings
}

// readyAgent returns the first of the machine's agents that may be called.
// rests is set if all of them are waiting.
func (r *workerRun) readyAgent() (agent int, rests bool) {
	r.state.Lock()
	defer r.state.Unlock()
	r.agents.Now = r.Clock.Now()
	agent, pause := r.agents.ReadyAgent()
	return agent, pause != nil
}

// noteCall records the end of a call. If that makes all of the machine's agents
// wait, it returns the pause.
func (r *workerRun) noteCall(agent int, worked core.Worked) *core.Pause {
	r.state.Lock()
	defer r.state.Unlock()
	r.agents.Now = r.Clock.Now()
	_, before := r.agents.ReadyAgent()
	r.agents.NoteCall(agent, worked)
	if _, pause := r.agents.ReadyAgent(); pause != nil && before == nil {
		return new(*pause)
	}
	return nil
}

// remoteState is the part of a run's state on the remote that one request
// needs.
type remoteState struct {
	tip, sharedAt, jobAt git.Hash
	shared               sharedState
	last                 result         // the job's latest result
	ahead                slot.Candidate // the candidate onto which a Merge goes

	view    git.Hash // the tip with the pending changes to the backlog
	dropped []string // the files whose pending changes conflict with the tip
}

func (r remoteState) sameAs(other remoteState) bool {
	return r.tip == other.tip && r.sharedAt == other.sharedAt && r.jobAt == other.jobAt
}

// fetchState fetches what a request needs.
func (r *workerRun) fetchState(ctx context.Context, request Request) (at remoteState, err error) {
	job, sharedRef := jobName(request.Run, request.Job), sharedStateName(request.Run)
	names := []string{job, sharedRef}
	if request.Ahead > 0 && request.Ahead != request.Job {
		names = append(names, jobName(request.Run, request.Ahead))
	}
	branch := r.spec.reads(request.Branch)
	refs, err := r.Store.fetch(ctx, branch, names...)
	if err != nil {
		return at, err
	}
	at = remoteState{tip: refs[tipName].Hash, view: refs[tipName].Hash, sharedAt: refs[sharedRef].Hash, jobAt: refs[job].Hash}
	if at.sharedAt == "" {
		return at, errRunOver
	}
	if at.jobAt == "" && request.After > 0 {
		return at, errSuperseded
	}
	if at.tip == "" {
		return at, FinalError{fmt.Errorf("the branch %s has been deleted from the remote", branch)}
	}
	if at.shared, err = unpack[sharedState](r.spec, refs[sharedRef].Message); err == nil {
		at.last, err = unpack[result](r.spec, refs[job].Message)
	}
	if err == nil && request.Ahead > 0 {
		var ahead result
		ahead, err = unpack[result](r.spec, refs[jobName(request.Run, request.Ahead)].Message)
		at.ahead = ahead.Progress.Entry.Candidate
	}
	if err == nil && at.shared.Pending != "" {
		at.view, at.dropped, err = moveEdits(ctx, r.Store.Repo, at.shared.Pending, at.tip, at.tip)
	}
	return at, err
}
