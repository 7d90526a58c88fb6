// Package core holds the types that every part of hench shares, and Step,
// the pure function that decides what a run does next.
package core

import "slices"

// ItemID names one piece of work within its source.
type ItemID string

// Item is a piece of work: a task of a backlog, or the next step toward an objective.
type Item struct {
	ID    ItemID `json:"id"`
	Title string `json:"title"`
	// Failures counts the attempts that earlier runs spent on it without success.
	Failures int `json:"failures,omitempty"`
}

// Result is what an agent answers at the end of an attempt.
type Result struct {
	Success   bool     `json:"success"`           // false if the agent gives up; a reviewer may leave it out
	Summary   string   `json:"summary"`           // what was done, or why it was not; a task's commit has it as its body
	Changes   []string `json:"key_changes_made"`  // the main changes; it may be left out
	Learnings []string `json:"key_learnings"`     // facts about the repo for later briefs; it may be left out
	Subject   string   `json:"subject,omitempty"` // the agent's own subject for the commit
	Type      string   `json:"type,omitempty"`    // the type in a conventional commit's subject, such as feat or fix
	Scope     string   `json:"scope,omitempty"`   // the scope in such a subject
	// Stop says that the objective's stop condition is met.
	Stop bool `json:"should_fully_stop,omitempty"`
	// Needs is `no_change` or `person`, if the agent declines the task.
	Needs string `json:"needs,omitempty"`
	// Unmet lists the criteria that the agent says its work does not meet.
	Unmet []string `json:"unmet_criteria,omitempty"`
	// Question is a decision that the agent leaves to the user.
	Question string `json:"question,omitempty"`
	// Findings is required of a reviewer, even if it is empty, since silence is not a pass.
	Findings []Finding `json:"findings,omitempty"`
	// Tasks is set only by a planner.
	Tasks []ProposedTask `json:"tasks,omitempty"`
}

// The values of Result.Needs.
const (
	NeedsNoChange = "no_change"
	NeedsPerson   = "person"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt.
const (
	Landed       Outcome = "landed"
	Finished     Outcome = "finished"    // the stop condition was met, with nothing to land
	NoChange     Outcome = "no-change"   // the agent claimed success and changed nothing
	Learned      Outcome = "learned"     // a step changed nothing, and found out something new
	GaveUp       Outcome = "gave-up"     // the agent said that it failed
	AgentError   Outcome = "agent-error" // the agent crashed or gave no result
	Unusable     Outcome = "unusable"    // no commit can hold the work as it was left
	TimedOut     Outcome = "timed-out"   // the agent passed a deadline
	HookFailed   Outcome = "hook-failed" // a commit hook refused the work
	GateFailed   Outcome = "gate-failed"
	Conflict     Outcome = "conflict"       // the work cannot be merged with what has landed
	NoGain       Outcome = "no-gain"        // the work passed the gate and did not improve the metric
	Declined     Outcome = "declined"       // the agent says that the task needs no change, or needs a person
	Parked       Outcome = "parked"         // the agent has a question
	Protected    Outcome = "protected-path" // the work changed a protected path
	HoldsSecret  Outcome = "holds-secret"   // a file of the work held a key or a password
	NeedsTest    Outcome = "needs-test"     // no test shows the change, and the run requires one
	NeedsFixes   Outcome = "needs-fixes"    // a reviewer's findings go back to the agent
	ReviewFailed Outcome = "review-failed"  // a reviewer's findings remain after the last round of repair
	ReviewError  Outcome = "review-error"   // the reviewer gave no verdict
	OverBudget   Outcome = "over-budget"    // the item used up its token budget
	Limited      Outcome = "limited"        // the agent met a usage limit
	Unavailable  Outcome = "unavailable"    // the network was lost, or the provider was overloaded
	ShareSpent   Outcome = "share-spent"    // the call used up its share of the cap on cost
	Lost         Outcome = "worker-lost"    // the attempt's worker in a fleet was stopped or cut off
	SetAside     Outcome = "set-aside"      // the attempt's worker met a permanent error, which other workers may not have
	Refused      Outcome = "refused"        // the call failed for no known reason, before the model had said anything
	Rejected     Outcome = "rejected"       // the call met a permanent error, such as an expired login
	Withdrawn    Outcome = "withdrawn"      // the item was cancelled, put off or split meanwhile
	Interrupted  Outcome = "interrupted"    // a stop, a cap or a crash cut the attempt short
)

// Failed reports whether the outcome uses up one of an item's attempts.
func (o Outcome) Failed() bool {
	switch o {
	case NoChange, GaveUp, AgentError, Unusable, TimedOut, HookFailed, GateFailed, Protected, HoldsSecret, NeedsTest, Conflict, ReviewFailed, ReviewError, OverBudget:
		return true
	default:
		return false
	}
}

// Repairable reports whether a check has refused the work, so that the next attempt starts from it.
func (o Outcome) Repairable() bool {
	return slices.Contains([]Outcome{GateFailed, HookFailed, Protected, HoldsSecret, NeedsTest, NeedsFixes, Conflict}, o)
}

// CutShort reports whether the call ended for no fault of the work's, so that the next one goes on with it.
func (o Outcome) CutShort() bool {
	return slices.Contains([]Outcome{Limited, Unavailable, ShareSpent, Lost, SetAside, Refused}, o)
}

// ShowsAnswer reports whether a call with this outcome can show if the model answers.
// A limit, an outage and a lost worker cannot.
func (o Outcome) ShowsAnswer() bool { return o != Limited && o != Unavailable && o != Lost }

// Counted reports whether the attempt ran to a verdict, good or bad.
func (o Outcome) Counted() bool {
	return o == Landed || o == Finished || o == Learned || o == Withdrawn || o == NoGain || o == Declined || o.Failed()
}

// Proof is what the gate showed about work that landed.
type Proof string

// The kinds of proof.
const (
	Tested   Proof = "tested"   // the gate passed on this commit's files
	Flaky    Proof = "flaky"    // the gate failed, then passed on the same tree
	Untested Proof = "untested" // there was no gate, it has never passed, or it ran no test
	// InBatch says that the gate passed only on a later commit of the same batch. The work's own commit may fail a test that the later one fixes.
	InBatch Proof = "batch"
	// KnownFailures says that the gate failed, and only where it did without the work.
	KnownFailures Proof = "known-failures"
)

// Hold is an agent's request to complete its task, kept until the gate has decided.
type Hold struct {
	ResolutionType   string `json:"resolutionType,omitempty"`
	ResolutionDetail string `json:"resolutionDetail,omitempty"`
	RequestedAt      string `json:"requestedAt,omitempty"`
}

// LeftOut is a new file or folder that stays on disk, and out of commits and shelves.
type LeftOut struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// CommitTypes lists the values of Result.Type.
func CommitTypes() []string {
	return []string{"build", "ci", "docs", "feat", "fix", "perf", "refactor", "test", "chore"}
}

// Finding is a fault that a reviewer sees in some work.
type Finding struct {
	Title    string `json:"title"`
	Location string `json:"location,omitempty"` // a place in the form path:line
	Scenario string `json:"scenario"`           // the inputs, and the wrong result
	Severity string `json:"severity"`           // `critical`, `high`, `medium` or `low`
	// Verdict is `must-fix`, `should-fix`, `not-worth-fixing` or `out-of-scope`. Only the first keeps work from landing, and an unknown word counts as that.
	Verdict string `json:"verdict"`
}

// MustFix is the verdict that keeps work from landing.
const MustFix = "must-fix"
