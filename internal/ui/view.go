package ui

import (
	"fmt"
	"path"
	"slices"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// View is the state of a run as its journal tells it. As JSON, it is the run's summary.
type View struct {
	journal.Start
	Began  time.Time   `json:"startedAt"`
	Ended  time.Time   `json:"finishedAt"`
	Ending core.Ending `json:"ending"`
	Reason string      `json:"reason"`

	Commits  []Commit `json:"commits"`
	Stuck    []Stuck  `json:"stuck"`
	Good     int      `json:"goodAttempts"`
	Failed   int      `json:"failedAttempts"`
	Number   int      `json:"-"` // of the latest attempt
	Shelves  []Shelf  `json:"shelves"`
	WorkKept bool     `json:"workLeftInCheckout,omitempty"`

	Questions []Question `json:"questions,omitempty"` // that are still open
	Diversion *Diversion `json:"diversion,omitempty"`
	Score     *Progress  `json:"score,omitempty"`
	Accounts  []Account  `json:"accounts,omitempty"`

	spent    core.Usage
	taskFile string                // empty for a Rex store or a goal
	spending map[string]core.Usage // by attempt
	lastOf   map[core.ItemID]Stuck

	Denied    []string       `json:"deniedCommands,omitempty"`
	LeftOut   []core.LeftOut `json:"leftOut,omitempty"`
	ToCheck   []string       `json:"toCheck,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
	PushError string         `json:"pushError,omitempty"`
	// LastError is why the latest attempt failed, until one succeeds.
	LastError string       `json:"lastError,omitempty"`
	Last      core.Outcome `json:"-"`
	lastItem  core.ItemID
}

// Commit is work that landed.
type Commit struct {
	Hash    string      `json:"hash"`
	Subject string      `json:"subject"`
	Item    core.ItemID `json:"taskId"`
	Proof   core.Proof  `json:"proof"`
}

// Stuck is an item that the run gave up on.
type Stuck struct {
	ID      core.ItemID  `json:"taskId"`
	Title   string       `json:"title"`
	Outcome core.Outcome `json:"outcome"`
	Attempt string       `json:"attemptId"`
	Digest  string       `json:"digest,omitempty"`
}

// Question is what an agent needs decided before its item can go on.
type Question struct {
	ID    core.ItemID `json:"taskId"`
	Title string      `json:"title"`
	Text  string      `json:"question"`

	taskFile string
}

func questionIn(e journal.Event, ofGoal bool, taskFile string) Question {
	id := e.Item.ID
	if ofGoal { // its steps are named RUN/NUMBER, and an answer goes to the run
		id = core.ItemID(path.Dir(string(id)))
	}
	return Question{ID: id, Title: e.Item.Title, Text: e.Text, taskFile: taskFile}
}

// Diversion is where work lands since the user's checkout could not take it.
type Diversion struct {
	Branch string `json:"branch"`
	Advice string `json:"advice"`
}

// Progress is how far a run has moved its metric.
type Progress struct {
	Start float64 `json:"start"`
	Best  float64 `json:"best"`
}

func (p Progress) String() string {
	return fmt.Sprintf("%.6g at the start, %.6g at best", p.Start, p.Best)
}

// Account is who pays for an agent's calls.
type Account struct {
	Name         string `json:"name"`
	Subscription bool   `json:"subscription"`
}

// Shelf is work that was put aside.
type Shelf struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Reason string `json:"reason"`

	item core.ItemID
}

// NewView returns the view of a run that has not begun.
func NewView() *View {
	return &View{Commits: []Commit{}, Stuck: []Stuck{}, Shelves: []Shelf{}, spending: map[string]core.Usage{}, lastOf: map[core.ItemID]Stuck{}}
}

// Usage is what the run has used, the call under way included.
func (v *View) Usage() core.Usage {
	usage := v.spent
	for _, call := range v.spending {
		usage = usage.Plus(call)
	}
	return usage
}

// CostBasis qualifies the run's cost where a subscription pays, and is empty otherwise.
func (v *View) CostBasis() string {
	switch usage := v.Usage(); {
	case usage.CostUSD == 0 || !slices.ContainsFunc(v.Accounts, func(a Account) bool { return a.Subscription }):
		return ""
	case slices.ContainsFunc(v.Accounts, func(a Account) bool { return !a.Subscription }):
		return " (in part a list-price equivalent)"
	default:
		return " (list-price equivalent)"
	}
}

// Apply takes in the journal's next event.
func (v *View) Apply(e journal.Event) {
	switch e.Kind {
	case journal.RunStart:
		v.Start, v.Began = *e.Start, e.Time
	case journal.LoopStart:
		v.taskFile = e.Text
	case journal.RunEnd:
		v.Ended, v.Ending, v.Reason = e.Time, e.Ending, e.Text
	case journal.AttemptStart:
		v.Number = e.Number
		v.Questions = slices.DeleteFunc(v.Questions, func(q Question) bool { return q.ID == e.Item.ID })
	case journal.Question:
		v.Questions = append(v.Questions, questionIn(e, v.Objective != "", v.taskFile))
	case journal.Account:
		v.Accounts = appendNew(v.Accounts, Account{Name: e.Text, Subscription: e.Subscription})
	case journal.Diverted:
		v.Diversion = &Diversion{Branch: e.ToBranch, Advice: e.Text}
	case journal.Scored:
		if v.Score == nil {
			v.Score = &Progress{Start: e.Score.Value, Best: e.Score.Value}
		} else if e.Score.Better {
			v.Score.Best = e.Score.Value
		}
	case journal.Spending:
		v.spending[e.Attempt] = *e.Usage
	case journal.AgentEnd, journal.AgentError:
		v.spent = v.spent.Plus(*e.Usage)
		delete(v.spending, e.Attempt)
		for _, command := range e.Denied {
			v.Denied = appendNew(v.Denied, command)
		}
	case journal.AttemptEnd:
		v.endAttempt(e)
	case journal.ItemEnd:
		v.WorkKept = v.WorkKept || e.Kept
		if e.Stuck {
			v.Stuck = append(v.Stuck, v.lastOf[e.Item.ID])
		}
		delete(v.lastOf, e.Item.ID)
	case journal.Landed:
		v.Commits = append(v.Commits, Commit{Hash: e.Commit, Subject: e.Text, Item: e.Item.ID, Proof: e.Proof})
		// Work that was parked with a question has gone on, and is not there to be got back.
		v.Shelves = slices.DeleteFunc(v.Shelves, func(s Shelf) bool { return s.item == e.Item.ID && s.Reason == string(core.Parked) })
	case journal.Shelved:
		v.Shelves = append(v.Shelves, Shelf{ID: e.Shelf, Title: e.Item.Title, Reason: e.Text, item: e.Item.ID})
	case journal.LeftOut:
		v.LeftOut = append(v.LeftOut, *e.LeftOut)
	case journal.ToCheck:
		v.ToCheck = appendNew(v.ToCheck, e.Text)
	case journal.Warning:
		v.Warnings = appendNew(v.Warnings, e.Text)
	case journal.Pushed:
		v.PushError = ""
	case journal.PushFailed:
		v.PushError = e.Error.Message
	default:
	}
}

func (v *View) endAttempt(e journal.Event) {
	v.lastOf[e.Item.ID] = Stuck{ID: e.Item.ID, Title: e.Item.Title, Outcome: e.Outcome, Attempt: e.Attempt, Digest: e.Text}
	if *e.Success {
		v.Good++
	} else if e.Outcome.Failed() {
		v.Failed++
	}
	if v.Last == core.Rejected {
		return // that is why the run ends, whatever becomes of other attempts
	}
	faultless := *e.Success || e.Outcome == core.Interrupted || e.Outcome == core.Parked
	if faultless && v.Parallel() && e.Item.ID != v.lastItem {
		return // it says nothing about another slot's failure
	}
	v.Last, v.LastError, v.lastItem = e.Outcome, e.Text, e.Item.ID
	if faultless {
		v.LastError = ""
	}
}

// appendNew keeps a list of distinct items, of a length that a night cannot blow up.
func appendNew[T comparable](list []T, item T) []T {
	if len(list) >= 200 || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
