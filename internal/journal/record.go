package journal

import (
	"time"

	"hench/internal/core"
)

// Record is one attempt, in the shape of Hench's run.json.
type Record struct {
	FormatVersion int         `json:"formatVersion"`
	ID            string      `json:"id"` // the attempt's id, which names the record's folder
	RunID         string      `json:"runId"`
	TaskID        core.ItemID `json:"taskId"`
	TaskTitle     string      `json:"taskTitle"`
	Attempt       int         `json:"attempt"`          // the attempt's number, from 1
	PID           int         `json:"pid"`              // the id of hench's process
	Worker        string      `json:"worker,omitempty"` // the worker's name, in a fleet's run

	StartedAt   time.Time    `json:"startedAt"`
	FinishedAt  time.Time    `json:"finishedAt,omitzero"` // empty while the attempt is running
	Status      Status       `json:"status"`              // a coarser form of Outcome
	Outcome     core.Outcome `json:"outcome,omitempty"`
	Summary     string       `json:"summary,omitempty"`       // the agent's own account of its work
	Changes     []string     `json:"changes,omitempty"`       // what the agent says that it changed
	Subject     string       `json:"commitSubject,omitempty"` // the agent's own subject for the commit
	CommitType  string       `json:"commitType,omitempty"`    // the type in a conventional commit's subject
	CommitScope string       `json:"commitScope,omitempty"`   // the scope in such a subject
	Learnings   []string     `json:"learnings,omitempty"`     // the facts about the repo that the agent reported
	Unmet       []string     `json:"unmetCriteria,omitempty"` // the criteria that the agent says its work does not meet
	Error       string       `json:"error,omitempty"`         // why the attempt failed

	Vendor      string       `json:"vendor"` // the agent's name, such as claude
	Model       string       `json:"model"`
	Weight      string       `json:"weight,omitempty"`      // the model's tier: light, standard or heavy
	ModelSource string       `json:"modelSource,omitempty"` // the setting that chose the model
	Calls       []Call       `json:"calls,omitempty"`       // each call of the agent and of its reviewers
	Turns       int          `json:"turns"`                 // the number of the model's replies
	TokenUsage  *core.Tokens `json:"tokenUsage"`            // the total of all calls, or null if it is unknown
	CostUSD     *float64     `json:"costUsd"`               // the total of all calls in dollars, or null if it is unknown
	// UsagePartial says that a call ended before its final figures, so TokenUsage and CostUSD are lower bounds.
	UsagePartial   bool       `json:"usagePartial,omitempty"`
	ToolCalls      []ToolCall `json:"toolCalls"`
	DeniedCommands []string   `json:"deniedCommands,omitempty"` // the commands that the agent was not allowed to run
	DeniedWrites   []string   `json:"deniedWrites,omitempty"`   // the paths at which a write was denied

	Branch         string          `json:"branch"`
	StartHead      string          `json:"startHead"` // the commit from which the work began
	TestGate       TestGate        `json:"testGate"`
	Review         *Review         `json:"review,omitempty"`
	ReviewRounds   []ReviewRound   `json:"reviewRounds,omitempty"` // each verdict on this work so far
	GateOnlyRetry  *GateOnlyRetry  `json:"gateOnlyRetry,omitempty"`
	TakeUp         TakeUp          `json:"takeUp,omitzero"`
	Score          *Score          `json:"score,omitempty"`    // set for a step of a goal that has a metric
	Question       string          `json:"question,omitempty"` // the decision that the agent left to the user
	ToCheck        []string        `json:"toCheck,omitempty"`  // what deserves a look from the user, such as changes to old tests
	Diagnostics    Diagnostics     `json:"diagnostics,omitzero"`
	CompletionHold *CompletionHold `json:"completionHold,omitempty"`
	Commits        []Commit        `json:"commits,omitempty"` // the commits that the attempt landed
	Proof          core.Proof      `json:"proof,omitempty"`
	Evidence       *core.Evidence  `json:"evidence,omitempty"`
	Shelf          string          `json:"shelf,omitempty"` // the id of the shelf that holds the work, if it did not land
	LeftOut        []core.LeftOut  `json:"leftOut,omitempty"`

	// FollowUp says that the attempt worked on a pull request that was already open.
	FollowUp bool `json:"followUp,omitempty"`
}

// Status is the state of an attempt, in the words that n-dx's records use.
type Status string

// The statuses of a record.
const (
	Running    Status = "running"
	Completed  Status = "completed" // the work landed, or a goal's step succeeded with nothing to land
	Failed     Status = "failed"
	Timeout    Status = "timeout"
	OverBudget Status = "budget_exceeded"
	Transient  Status = "error_transient" // a limit, an outage or a lost worker cut the attempt short
	Cancelled  Status = "cancelled"       // the attempt was interrupted, withdrawn or declined, or its agent has a question
)

// ToolCall is one use of a tool by the agent. The transcript has its whole input and output.
type ToolCall struct {
	Tool  string `json:"tool"`
	Input string `json:"input"`
	// Output is known only for a record of n-dx's, which has no transcript.
	Output string `json:"-"`
}

// Call is what one call of an agent used.
type Call struct {
	Agent  string     `json:"agent"`
	Model  string     `json:"model"`
	Review bool       `json:"review,omitempty"` // the call was a reviewer's
	Usage  core.Usage `json:"usage"`
	// Estimated says that the cost is from the price table, not from the agent.
	Estimated bool `json:"estimated,omitempty"`
}

// Diagnostics holds machine-readable notes on how an attempt was handled.
type Diagnostics struct {
	Notes []string `json:"notes"`
}

// CompletionHold is the agent's request to complete its task, and what came of it.
type CompletionHold struct {
	Outcome string `json:"outcome"` // `applied` or `not-applied`
	core.Hold
}

// Commit is a commit that an attempt landed.
type Commit struct {
	SHA     string `json:"sha"`
	Subject string `json:"subject,omitempty"`
}

// SetResult keeps the agent's answer.
func (r *Record) SetResult(result core.Result) {
	r.Summary = result.Summary
	r.Changes = result.Changes
	r.Learnings = result.Learnings
	r.CommitType = result.Type
	r.CommitScope = result.Scope
	r.Unmet = result.Unmet
	r.Subject = result.Subject
}

// Result is the answer of an agent that reported success.
func (r *Record) Result() core.Result {
	return core.Result{Success: true, Summary: r.Summary, Changes: r.Changes, Learnings: r.Learnings, Type: r.CommitType, Scope: r.CommitScope, Unmet: r.Unmet, Subject: r.Subject}
}

// Labels are those of the attempt's commit.
func (r *Record) Labels() Labels {
	return Labels{Proof: r.Proof, Evidence: r.Evidence, Unmet: r.Unmet, Reviewed: r.Review != nil && r.Review.Passed()}
}

// IsMove reports whether the attempt only tested a pull request's work on
// another commit. Such an attempt has work, but neither called an agent nor
// took up an earlier attempt's work.
func (r *Record) IsMove() bool {
	hadWork := r.TestGate.Ran || len(r.Commits) > 0
	return hadWork && len(r.Calls) == 0 && r.Turns == 0 && r.GateOnlyRetry == nil && r.Usage() == core.Usage{} && !r.IsLegacy()
}

// AddCall adds a call to the record and to its totals.
func (r *Record) AddCall(call Call) {
	r.Calls = append(r.Calls, call)
	var total core.Usage
	for _, c := range r.Calls {
		total = total.Plus(c.Usage)
	}
	r.SetUsage(total)
}

// SetUsage notes what the attempt's agent used.
func (r *Record) SetUsage(u core.Usage) {
	r.TokenUsage = nil
	r.CostUSD = nil
	if !u.TokensPartial || u.Tokens.Total() > 0 {
		r.TokenUsage = &u.Tokens
	}
	if !u.CostPartial || u.CostUSD > 0 {
		r.CostUSD = &u.CostUSD
	}
	r.UsagePartial = u.TokensPartial && r.TokenUsage != nil || u.CostPartial && r.CostUSD != nil
}

// Usage is the inverse of SetUsage.
func (r *Record) Usage() core.Usage {
	u := core.Usage{TokensPartial: r.UsagePartial || r.TokenUsage == nil, CostPartial: r.UsagePartial || r.CostUSD == nil}
	if r.TokenUsage != nil {
		u.Tokens = *r.TokenUsage
	}
	if r.CostUSD != nil {
		u.CostUSD = *r.CostUSD
	}
	return u
}

// Finish closes the record with an outcome.
func (r *Record) Finish(outcome core.Outcome, at time.Time) {
	r.Outcome = outcome
	r.FinishedAt = at.UTC()
	switch outcome {
	case core.Landed, core.Finished, core.Learned:
		r.Status = Completed
	case core.TimedOut:
		r.Status = Timeout
	case core.OverBudget:
		r.Status = OverBudget
	case core.Limited, core.Unavailable, core.ShareSpent, core.Lost, core.SetAside, core.Refused:
		r.Status = Transient
	case core.Interrupted, core.Withdrawn, core.Declined, core.Parked:
		r.Status = Cancelled
	default:
		r.Status = Failed
	}
	if r.CompletionHold != nil && outcome == core.Landed {
		r.CompletionHold.Outcome = "applied"
	}
}
