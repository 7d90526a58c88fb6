package backlog

import (
	"fmt"

	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
)

// History is what the ledger knows of a task that has not landed.
type History struct {
	// Failures counts the failed attempts in a row. --task and --reset-deferred clear it, and keep Attempts.
	Failures int           `json:"failures"`
	Attempts []PastAttempt `json:"attempts"` // the latest few, oldest first
	// Shelf is the commit of the latest work that was shelved. ShelfRecord is the attempt that made that work.
	Shelf       string `json:"shelf,omitempty"`
	ShelfRecord string `json:"shelfRecord,omitempty"`
	// Pending is the work that the next run takes up, if the task's text is still the same.
	Pending *engine.Pending `json:"pending,omitempty"`
	// Declined is the agent's answer to the text whose digest is DeclinedText. --task and --reset-deferred clear it.
	Declined     *Decline   `json:"declined,omitempty"`
	DeclinedText string     `json:"declinedText,omitempty"`
	Questions    []Question `json:"questions,omitempty"` // oldest first; only the last can be open
	Undone       *Undone    `json:"undone,omitempty"`
	// Spent and SharedStop are set only by a run that makes pull requests.
	// SharedStop is the attempt of the Stop that the remote has for the task.
	Spent      core.Usage `json:"spent,omitzero"`
	SharedStop string     `json:"sharedStop,omitempty"`
	// Title is set only for a task of a task file, where an id such as US-001 may be reused for other work.
	Title string `json:"title,omitempty"`
}

// pendingFor returns the work that a run takes up for t, or nil.
func (h History) pendingFor(t *Task) *engine.Pending {
	if h.Pending == nil || !h.Pending.Answers(t.digest()) {
		return nil
	}
	return h.Pending
}

func (h History) describeStuck() string {
	count := h.Failures
	if len(h.Attempts) < maxKeptAttempts { // Failures may have been raised to make the task stuck early
		count = min(count, len(h.Attempts))
	}
	if count == 1 {
		return "is stuck after 1 failed attempt"
	}
	return fmt.Sprintf("is stuck after %d failed attempts", count)
}

// belongsToEarlierTask reports whether the history is that of an earlier task that had the id of t.
// Any new title counts as a new task, unless the history has a question and the title is only reworded.
func (h History) belongsToEarlierTask(t *Task) bool {
	if h.Title == "" || h.Title == t.Title {
		return false
	}
	return len(h.Questions) == 0 || !Reworded(h.Title, t.Title)
}

// PastAttempt is an attempt that failed.
type PastAttempt struct {
	Record     string       `json:"record"`
	Outcome    core.Outcome `json:"outcome"`
	Summary    string       `json:"summary,omitempty"`
	Learnings  []string     `json:"learnings,omitempty"`
	Detail     string       `json:"detail,omitempty"`
	Shelf      string       `json:"shelf,omitempty"`
	GateOnly   bool         `json:"gateOnly,omitempty"`
	DoneBefore bool         `json:"doneBefore,omitempty"`
	// AsAtStart says that the gate or a hook failed in the same way as it does without the work.
	AsAtStart bool   `json:"asAtStart,omitempty"`
	Text      string `json:"text,omitempty"` // a digest of the task's text at the time

	branchMoved bool // the work failed only because the branch moved, so it is not counted
}

func (a PastAttempt) clipped() PastAttempt {
	a.Summary = brief.Clip(a.Summary, maxKeptText)
	a.Detail = clipMiddle(a.Detail)
	learnings := make([]string, min(len(a.Learnings), maxKeptLearnings))
	for i := range learnings {
		learnings[i] = brief.Clip(a.Learnings[i], maxKeptText)
	}
	if more := len(a.Learnings) - len(learnings); more > 0 {
		learnings = append(learnings, fmt.Sprintf("[%d more left out]", more))
	}
	a.Learnings = learnings
	return a
}

// clipMiddle shortens a failure's text from the middle, since hench's digest has the causes first and a test runner's output has them last.
func clipMiddle(text string) string {
	const half = maxKeptText / 2
	runes := []rune(text)
	if len(runes) <= maxKeptText {
		return text
	}
	return fmt.Sprintf("%s\n[%d characters left out]\n%s", string(runes[:half]), len(runes)-2*half, string(runes[len(runes)-half:]))
}
