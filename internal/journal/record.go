package journal

import (
	"time"

	"hench/internal/core"
)

// Record is one attempt, in the shape of Hench's run.json.
type Record struct {
	FormatVersion int         `json:"formatVersion"`
	ID            string      `json:"id"`
	RunID         string      `json:"runId"`
	TaskID        core.ItemID `json:"taskId"`
	TaskTitle     string      `json:"taskTitle"`
	Attempt       int         `json:"attempt"`
	PID           int         `json:"pid"`
	Worker        string      `json:"worker,omitempty"` // in a fleet's run

	StartedAt   time.Time    `json:"startedAt"`
	FinishedAt  time.Time    `json:"finishedAt,omitzero"`
	Status      Status       `json:"status"`
	Outcome     core.Outcome `json:"outcome,omitempty"`
	Summary     string       `json:"summary,omitempty"`
	Changes     []string     `json:"changes,omitempty"`
	Subject     string       `json:"commitSubject,omitempty"`
	CommitType  string       `json:"commitType,omitempty"`
	CommitScope string       `json:"commitScope,omitempty"`
	Learnings   []string     `json:"learnings,omitempty"`
	Unmet       []string     `json:"unmetCriteria,omitempty"`
	Error       string       `json:"error,omitempty"`

	Vendor string `json:"vendor"`
	Model  string `json:"model"`
	// Weight is the tier of the model, and ModelSource the setting that chose it.
	Weight      string `json:"weight,omitempty"`
	ModelSource string `json:"modelSource,omitempty"`
	Calls       []Call `json:"calls,omitempty"`
	Turns       int    `json:"turns"`
	// TokenUsage and CostUSD are null when unknown.
	TokenUsage *core.Tokens `json:"tokenUsage"`
	CostUSD    *float64     `json:"costUsd"`
	// UsagePartial says that the call ended before its final figures, so those here are lower bounds.
	UsagePartial   bool       `json:"usagePartial,omitempty"`
	ToolCalls      []ToolCall `json:"toolCalls"`
	DeniedCommands []string   `json:"deniedCommands,omitempty"`
	DeniedWrites   []string   `json:"deniedWrites,omitempty"`

	Branch         string          `json:"branch"`
	StartHead      string          `json:"startHead"`
	TestGate       TestGate        `json:"testGate"`
	Review         *Review         `json:"review,omitempty"`
	ReviewRounds   []ReviewRound   `json:"reviewRounds,omitempty"`
	GateOnlyRetry  *GateOnlyRetry  `json:"gateOnlyRetry,omitempty"`
	TakeUp         TakeUp          `json:"takeUp,omitzero"`
	Score          *Score          `json:"score,omitempty"`
	Question       string          `json:"question,omitempty"`
	ToCheck        []string        `json:"toCheck,omitempty"`
	Diagnostics    Diagnostics     `json:"diagnostics,omitzero"`
	CompletionHold *CompletionHold `json:"completionHold,omitempty"`
	Commits        []Commit        `json:"commits,omitempty"`
	Proof          core.Proof      `json:"proof,omitempty"`
	Evidence       *core.Evidence  `json:"evidence,omitempty"`
	Shelf          string          `json:"shelf,omitempty"`
	LeftOut        []core.LeftOut  `json:"leftOut,omitempty"`

	// FollowUp says that the attempt worked on a pull request that was already open.
	FollowUp bool `json:"followUp,omitempty"`
}

// Status is Hench's word for the state of an attempt.
type Status string

// The statuses of a record.
const (
	Running    Status = "running"
	Completed  Status = "completed"
	Failed     Status = "failed"
	Timeout    Status = "timeout"
	OverBudget Status = "budget_exceeded"
	Transient  Status = "error_transient"
	Cancelled  Status = "cancelled"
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
	Review bool       `json:"review,omitempty"`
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
	Outcome string `json:"outcome"` // "applied" or "not-applied"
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
