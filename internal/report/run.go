package report

import (
	"cmp"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

// Run is one invocation, as its journal tells it.
type Run struct {
	ID        string    `json:"id"`
	Goal      string    `json:"goal,omitempty"`
	Objective string    `json:"objective,omitempty"`
	TaskFile  string    `json:"taskFile,omitempty"`
	Agent     string    `json:"agent"`
	Branch    string    `json:"branch"`
	Slots     int       `json:"slots,omitempty"`
	Began     time.Time `json:"startedAt"`
	// Ended is the present for a run that is going, and the last sign of life for one that crashed.
	Ended  time.Time   `json:"until"`
	State  State       `json:"state"`
	Ending core.Ending `json:"ending,omitempty"`
	Reason string      `json:"reason,omitempty"`
	// Subscription says that its dollars are list-price equivalents.
	Subscription bool `json:"subscription"`

	file      journalFile
	pid       int
	worktree  bool
	fleet     bool // it outlives the process that wrote its journal
	attempts  []*attempt
	open      map[string]*attempt
	spans     []*span
	going     map[spanKey]*span
	commits   []*Commit
	unlanded  map[core.ItemID]journal.Sum // since the item's last commit
	stuck     []core.ItemID
	scores    []scored
	toCheck   []string
	pushError string
}

// State says whether a run is over.
type State string

// The states of a run.
const (
	Running State = "running"
	Ended   State = "ended"
	Crashed State = "crashed"
)

type attempt struct {
	id           string
	item         core.Item
	number       int
	began, ended time.Time
	outcome      core.Outcome
	text         string
	usage        core.Usage
	gate         string
	review       *journal.Review
	reviewing    bool
	score        *journal.Score
	commit       *Commit
}

type scored struct {
	journal.Score
	baseline bool // of the branch, not of an attempt's work
}

func newRun(file journalFile, e *journal.Event) *Run {
	return &Run{
		ID: e.RunID, Goal: file.goal, Objective: e.Objective, Agent: e.Agent, Branch: e.Branch, Slots: e.Slots,
		Began: e.Time, Ended: e.Time, State: Running, file: file, pid: e.PID, worktree: e.Worktree, fleet: e.Fleet,
		open: map[string]*attempt{}, going: map[spanKey]*span{}, unlanded: map[core.ItemID]journal.Sum{},
	}
}

func (r *Run) apply(e *journal.Event) {
	if e.PID != r.pid || r.State == Ended { // the next run's warnings come before its start
		return
	}
	r.Ended = e.Time
	if a := r.open[e.Attempt]; a != nil {
		r.applyToAttempt(a, e)
	}
	switch e.Kind {
	case journal.LoopStart:
		r.TaskFile = e.Text
	case journal.RunEnd:
		r.State, r.Ending, r.Reason = Ended, e.Ending, e.Text
	case journal.AttemptStart:
		a := &attempt{id: e.Attempt, item: e.Item, number: e.Number, began: e.Time}
		r.attempts, r.open[a.id] = append(r.attempts, a), a
	case journal.ItemEnd:
		if e.Stuck {
			r.stuck = append(r.stuck, e.Item.ID)
		}
	case journal.GateStart:
		r.begin(e, gating, "")
	case journal.GateEnd:
		r.end(e, journal.GateStart).failed = e.Gate != nil && !e.Gate.Passed && !e.Gate.Cancelled
	case journal.WaitStart:
		r.begin(e, waiting, string(cmp.Or(e.Pause, &core.Pause{}).Why))
	case journal.WaitEnd:
		r.end(e, journal.WaitStart)
	case journal.Paused:
		r.begin(e, waiting, "paused")
	case journal.Resumed:
		r.end(e, journal.Paused)
	case journal.Scored:
		if e.Score != nil {
			r.scores = append(r.scores, scored{*e.Score, e.Attempt == ""})
		}
	case journal.Account:
		r.Subscription = r.Subscription || e.Subscription
	case journal.ToCheck, journal.Warning:
		r.toCheck = append(r.toCheck, e.Text)
	case journal.Pushed:
		r.pushError = ""
	case journal.PushFailed:
		r.pushError = cmp.Or(e.Error, &journal.Error{}).Message
	default:
	}
}

func (r *Run) applyToAttempt(a *attempt, e *journal.Event) {
	switch e.Kind {
	case journal.AgentStart:
		kind := working
		if a.reviewing {
			kind = reviewing
		}
		r.begin(e, kind, e.Text).usage = unknownUsage()
	case journal.AgentEnd, journal.AgentError:
		call := r.end(e, journal.AgentStart)
		call.failed = e.Kind == journal.AgentError
		if e.Usage != nil {
			call.usage = *e.Usage
		}
		a.usage = a.usage.Plus(call.usage)
	case journal.ReviewStart, journal.ReviewEnd:
		a.reviewing, a.review = e.Kind == journal.ReviewStart, e.Review
	case journal.GateStart:
		if e.Gate != nil && !e.Gate.Rerun {
			a.gate = e.Gate.Command
		}
	case journal.Scored:
		a.score = e.Score
	case journal.Landed:
		r.land(a, e.Time, journal.Commit{SHA: e.Commit, Subject: e.Text}, e.Proof)
	case journal.AttemptEnd:
		a.outcome, a.text = e.Outcome, e.Text
		r.close(a, e.Time)
	default:
	}
}

func unknownUsage() core.Usage { return core.Usage{TokensPartial: true, CostPartial: true} }

func (r *Run) land(a *attempt, at time.Time, commit journal.Commit, proof core.Proof) {
	a.commit = &Commit{
		Hash: commit.SHA, Subject: commit.Subject, Time: at, Run: r.ID, Task: a.item.ID, Attempt: a.id,
		Proof: proof, Gate: a.gate, Review: a.review, Score: a.score,
	}
	r.commits = append(r.commits, a.commit)
}

func (r *Run) close(a *attempt, at time.Time) {
	delete(r.open, a.id)
	a.ended = at
	r.unlanded[a.item.ID] = r.unlanded[a.item.ID].With(a.usage)
	if a.commit != nil {
		a.outcome, a.commit.Summary, a.commit.Usage = core.Landed, a.text, r.unlanded[a.item.ID]
		delete(r.unlanded, a.item.ID)
	}
}

// unfollowed reports whether the journal stops short of the end of a run that may have gone on.
func (r *Run) unfollowed() bool { return r.fleet && (r.State == Crashed || r.Ending == core.Terminate) }

func (a *attempt) verdict() string { return cmp.Or(ui.Outcome(a.outcome), "under way") }
