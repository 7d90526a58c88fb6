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

	StartedAt  time.Time    `json:"startedAt"`
	FinishedAt time.Time    `json:"finishedAt,omitzero"`
	Status     Status       `json:"status"`
	Outcome    core.Outcome `json:"outcome,omitempty"`
	Summary    string       `json:"summary,omitempty"`
	Learnings  []string     `json:"learnings,omitempty"`
	Error      string       `json:"error,omitempty"`

	Vendor string `json:"vendor"`
	Model  string `json:"model"`
	Turns  int    `json:"turns"`
	// TokenUsage and CostUSD are null when unknown.
	TokenUsage *core.Tokens `json:"tokenUsage"`
	CostUSD    *float64     `json:"costUsd"`
	// UsagePartial says that the call ended before its final figures, so those here are lower bounds.
	UsagePartial   bool       `json:"usagePartial,omitempty"`
	ToolCalls      []ToolCall `json:"toolCalls"`
	DeniedCommands []string   `json:"deniedCommands,omitempty"`

	Branch         string          `json:"branch"`
	StartHead      string          `json:"startHead"`
	TestGate       TestGate        `json:"testGate"`
	CompletionHold *CompletionHold `json:"completionHold,omitempty"`
	Commits        []Commit        `json:"commits,omitempty"`
	Proof          core.Proof      `json:"proof,omitempty"`
	Shelf          string          `json:"shelf,omitempty"`
	LeftOut        []core.LeftOut  `json:"leftOut,omitempty"`
}

// Status is Hench's word for the state of an attempt.
type Status string

// The statuses of a record.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Timeout   Status = "timeout"
	Transient Status = "error_transient"
	Cancelled Status = "cancelled"
)

// ToolCall is one use of a tool by the agent. The transcript has its whole input and output.
type ToolCall struct {
	Tool  string `json:"tool"`
	Input string `json:"input"`
}

// TestGate is what the gate made of an attempt.
type TestGate struct {
	Ran             bool   `json:"ran"`
	Passed          bool   `json:"passed"`
	Command         string `json:"command,omitempty"`
	TotalDurationMs int64  `json:"totalDurationMs,omitempty"`
	// Flaky says that it passed only when it was run again; FailureDigest is then that of the first run.
	Flaky         bool   `json:"flaky,omitempty"`
	FailureDigest string `json:"failureDigest,omitempty"`
	SkipReason    string `json:"skipReason,omitempty"`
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

// SetUsage notes what the attempt's agent used.
func (r *Record) SetUsage(u core.Usage) {
	r.TokenUsage, r.CostUSD = nil, nil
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
	r.Outcome, r.FinishedAt = outcome, at.UTC()
	switch outcome {
	case core.Landed, core.Finished:
		r.Status = Completed
	case core.TimedOut:
		r.Status = Timeout
	case core.Limited, core.Unavailable:
		r.Status = Transient
	case core.Interrupted, core.Withdrawn:
		r.Status = Cancelled
	default:
		r.Status = Failed
	}
	if r.CompletionHold != nil && outcome == core.Landed {
		r.CompletionHold.Outcome = "applied"
	}
}
