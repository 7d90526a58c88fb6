package backlog

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
)

// An agent may split its task within these limits.
// They are counted in the task's tree, so they hold across runs and clones.
// Without them, an agent that only splits tasks would be paid without end.
const (
	maxSubtaskDepth = 2  // levels below a task
	maxSubtasks     = 10 // of one task, at all levels
)

// Caller says which of a run's agents asks for a write.
type Caller struct {
	Run      string      `json:"run"`
	Task     core.ItemID `json:"task"` // the task that the agent works on or reviews
	Reviewer bool        `json:"reviewer,omitempty"`
}

// CallerIn returns the caller that a run has described in an agent's environment.
func CallerIn(getenv func(name string) string) Caller {
	return Caller{Run: getenv("HENCH_RUN_ID"), Task: core.ItemID(getenv(TaskVariable)), Reviewer: getenv(engine.ReviewVariable) != ""}
}

// Agent writes to a backlog with the rights of a run's agent, which may change only its own task.
// Any other request is kept as a Suggestion for the user.
type Agent struct {
	Backlog *Backlog
	Caller
}

var _ Writer = Agent{}

// owns reports whether t is the task that the caller is working on. A reviewer owns no task.
func (a Agent) owns(v *View, t *Task) bool {
	if t == nil || a.Reviewer || t.ID != a.Task {
		return false
	}
	claim := v.claims[t.ID]
	return claim.Mine && claim.Run && t.Status.Workable()
}

// Add saves a subtask of the agent's own task as pending. Any other item waits for the user.
func (a Agent) Add(parentRef string, task Task) (core.ItemID, error) {
	b := a.Backlog
	v, err := b.View()
	if err != nil {
		return "", err
	}
	var parent *Task
	if parentRef != "" {
		if parent, err = v.Find(parentRef); err != nil {
			return "", Refusef("parent: %w", err)
		}
	}
	switch {
	case parent == nil:
	case v.AwaitsAcceptance(parent): // the new item waits to be accepted along with its parent
		return b.Add(parentRef, task)
	case a.ownsPartOf(v, parent):
		if err := checkRoomUnder(parent); err != nil {
			return "", err
		}
		return b.Add(parentRef, task)
	// A filed item must delay no other task, so here it is saved as if it had no parent.
	case v.index.node(parent).delaysOthers():
		parentRef = ""
		task.Level = ""
	}
	return a.file(v, parentRef, task)
}

// ownsPartOf reports whether t is the agent's own task, or one of that task's open subtasks.
func (a Agent) ownsPartOf(v *View, t *Task) bool {
	return t != nil && !t.Status.Closed() && (a.owns(v, t) || a.ownsPartOf(v, t.Parent))
}

// checkRoomUnder refuses a subtask that would pass a limit.
func checkRoomUnder(parent *Task) error {
	const advice = "Do this part within your task, or add it with no parent, and the user will decide."
	top, depth := parent, 1
	for top.Parent != nil && top.Parent.IsUnit() {
		top = top.Parent
		depth++
	}
	switch {
	case depth > maxSubtaskDepth:
		return Refusef("an agent in a run can add subtasks only %d levels below %q\n%s", maxSubtaskDepth, top.Title, advice)
	case len(top.descendants()) >= maxSubtasks:
		return Refusef("an agent in a run can add subtasks only until %q has %d\n%s", top.Title, maxSubtasks, advice)
	default:
		return nil
	}
}

// delaysOthers reports whether an open child of n would keep some task from running or from being completed.
func (n *node) delaysOthers() bool {
	return n != nil && (n.IsUnit() || n.dependants > 0 || n.parent.delaysOthers())
}

// file saves an item that no run takes until the user accepts it.
func (a Agent) file(v *View, parentRef string, task Task) (core.ItemID, error) {
	// The wait must be in the store's own files, or the item would run in a fresh clone.
	// Most task files have no word for blocked, so their tasks get a mark instead.
	status := Blocked
	if v.File() != nil {
		status = Pending
		task.Filed = true
	}
	id, err := a.Backlog.addWithStatus(parentRef, task, status)
	if err != nil {
		return "", err
	}
	_, added, err := a.Backlog.Find(string(id))
	if err != nil {
		return "", fmt.Errorf("read back %q: %w", task.Title, err)
	}
	return id, a.Backlog.Ledger.suggest(Suggestion{Kind: Filed, By: a.Caller, Task: id, Title: added.Title, Marked: added.Filed})
}

// Update edits the agent's own task. A change to any other task is only proposed to the user.
func (a Agent) Update(req UpdateRequest) (Updated, error) {
	v, t, err := a.Backlog.Find(req.Ref)
	if err != nil {
		return Updated{}, err
	}
	req.ByAgent = true
	editsOwnPart := req.Status == nil && (v.AwaitsAcceptance(t) || a.ownsPartOf(v, t))
	if a.owns(v, t) || editsOwnPart {
		return a.Backlog.Update(req)
	}
	return a.propose(v, t, req)
}

func (a Agent) propose(v *View, t *Task, req UpdateRequest) (Updated, error) {
	reason := cmp.Or(*cmp.Or(req.FailureReason, new("")), *cmp.Or(req.ResolutionDetail, new("")))
	req.FailureReason = nil
	req.ResolutionType = nil
	req.ResolutionDetail = nil
	if err := v.checkProposal(t, &req); err != nil {
		return Updated{}, &RequestError{err}
	}
	result := Updated{ID: t.ID, Title: t.Title, Previous: v.Status(t), Status: v.Status(t)}
	if t.hasAll(req.Change) {
		return result, nil
	}
	result.Proposed = true
	return result, a.Backlog.Ledger.suggest(Suggestion{
		Kind: Proposed, By: a.Caller, Task: t.ID, Title: t.Title, From: t.Status, Change: req.Change, Reason: brief.Clip(reason, maxKeptText),
	})
}

// checkProposal refuses a change that the user could not carry out with `hench task update`.
// It rewrites any other change into a form that the command takes.
func (v *View) checkProposal(t *Task, req *UpdateRequest) error {
	to := *cmp.Or(req.Status, new(Status))
	editsFields := req.Change != Change{Status: req.Status}
	switch {
	case req.Change == Change{}:
		return fmt.Errorf("an agent in a run cannot give %q a reason or a resolution, since it is not its task; add a note to the log", t.Title)
	case req.Status != nil && !slices.Contains(Statuses(), to):
		return fmt.Errorf("%q is not a status", to)
	case to.Workable() && v.AwaitsAcceptance(t):
		return fmt.Errorf("%q was filed by an agent, so only the user can accept it", t.Title)
	case to == InProgress:
		return notAgentsTask(t)
	case v.File() != nil && (editsFields || !t.IsUnit()):
		return fmt.Errorf("an agent in a run cannot edit %q in %s; say in your summary what should change", t.Title, v.File().Name)
	case v.File() != nil && to == Deleted: // hench takes nothing out of a task file
		req.Status = new(Cancelled)
	}
	return v.checkFields(t, req)
}

// Note adds an entry to the execution log, as an agent.
func (a Agent) Note(ref string, entry LogEntry, _ bool) (LogEntry, error) {
	return a.Backlog.Note(ref, entry, true)
}

// Claim claims only the agent's own task, since a claim on another would make other worktrees skip that task.
func (a Agent) Claim(ref string) (ClaimResult, error) { return a.onOwnTask(ref, a.Backlog.Claim) }

// Unclaim releases only the agent's own task, so that an agent cannot release a claim of the user's.
func (a Agent) Unclaim(ref string) (ClaimResult, error) { return a.onOwnTask(ref, a.Backlog.Unclaim) }

func (a Agent) onOwnTask(ref string, do func(ref string) (ClaimResult, error)) (ClaimResult, error) {
	v, t, err := a.Backlog.Find(ref)
	if err != nil {
		return ClaimResult{}, err
	}
	if !a.owns(v, t) {
		return ClaimResult{}, &RequestError{notAgentsTask(t)}
	}
	return do(ref)
}
