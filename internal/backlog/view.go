package backlog

import (
	"slices"

	"hench/internal/core"
	"hench/internal/git"
)

// View is a backlog at one moment: its tasks, their claims and their attempts.
// Its methods take only tasks that came from it.
type View struct {
	index       *index
	order       *order
	claims      map[core.ItemID]Claim
	histories   map[core.ItemID]History
	suggestions map[core.ItemID][]Suggestion
	pulls       map[core.ItemID]Pull
	asPulls     bool // the run delivers pull requests
	asked       []core.ItemID
	limit       int
	elsewhere   map[*node]git.Branch // for each task whose work this branch lacks, the branch that has it
	shortIDs    map[core.ItemID]int  // how many ids have each short form; made on first use

	firstStaged      *node // caches the result of firstOpenStaged
	firstStagedKnown bool
}

// Filter narrows a backlog. The zero value keeps every unit of work.
type Filter struct {
	Epic *Task
	Tags []string // a task must itself have one of them
}

func (f Filter) keeps(t *Task) bool {
	return t.IsUnit() && (!t.Optional || t.Status.Closed()) &&
		(f.Epic == nil || t.within(f.Epic)) &&
		(len(f.Tags) == 0 || slices.ContainsFunc(t.Tags, func(tag string) bool { return slices.Contains(f.Tags, tag) }))
}

// Roots returns the items that have no parent.
func (v *View) Roots() []*Task { return v.index.contents.Roots }

// Problems lists the backlog's faults.
func (v *View) Problems() []Problem { return v.index.problems }

// Task returns the task with an id, or nil.
func (v *View) Task(id core.ItemID) *Task {
	if n := v.index.byID[id]; n != nil {
		return n.Task
	}
	return nil
}

// File describes the backlog's task file. It is nil for a Rex store.
func (v *View) File() *File { return v.index.contents.File }

// Status returns the status of t as the user sees it.
// That is InProgress while a worktree has a claim on t, and Blocked while t waits to be accepted.
func (v *View) Status(t *Task) Status { return v.status(v.index.node(t)) }

func (v *View) status(n *node) Status {
	if _, claimed := v.claims[n.ID]; claimed && n.status.Workable() {
		return InProgress
	}
	if v.filing(n.Task) != nil {
		return Blocked
	}
	return n.status
}

// Running returns the set of tasks that a live run in this clone has taken.
func (v *View) Running() map[core.ItemID]bool {
	running := map[core.ItemID]bool{}
	for id, claim := range v.claims {
		running[id] = claim.Run
	}
	return running
}

// History returns the attempts at t since it last landed.
func (v *View) History(t *Task) History { return v.histories[t.ID] }

// Stuck reports whether t is open and has failed too often in a row to be selected.
func (v *View) Stuck(t *Task) bool {
	return !t.Status.Closed() && v.histories[t.ID].Failures >= v.limit
}

// resetFailures clears a task's count of failures and its decline in this view only, and not in the ledger.
func (v *View) resetFailures(id core.ItemID) {
	if history, ok := v.histories[id]; ok {
		history.Failures = 0
		history.Declined = nil
		v.firstStagedKnown = false
		v.histories[id] = history
	}
}

// IsReady reports whether a run may select t.
func (v *View) IsReady(t *Task) bool { return t.IsUnit() && v.obstacle(v.index.node(t)) == noObstacle }

// Next returns the first of Ready, or nil.
func (v *View) Next(f Filter) *Task { return v.first(v.candidates(f)) }

// Ready returns the tasks that a run may select, in the order of selection.
func (v *View) Ready(f Filter) []*Task {
	candidates := v.candidates(f)
	slices.SortFunc(candidates, v.order.compare)
	tasks := make([]*Task, len(candidates))
	for i, c := range candidates {
		tasks[i] = c.Task
	}
	return tasks
}

// Units returns every task and subtask that f keeps.
// Those of Ready come first, and the others follow in the store's order.
func (v *View) Units(f Filter) []*Task {
	tasks := v.Ready(f)
	for _, n := range v.index.nodes {
		if f.keeps(n.Task) && v.obstacle(n) != noObstacle {
			tasks = append(tasks, n.Task)
		}
	}
	return tasks
}

func (v *View) candidates(f Filter) []candidate {
	var candidates []candidate
	for _, n := range v.index.nodes {
		if f.keeps(n.Task) && v.obstacle(n) == noObstacle {
			candidates = append(candidates, candidate{n, v.urgency(n)})
		}
	}
	return candidates
}

// urgency returns the first sort key of n.
// A task with pending work goes before every status, since that work is paid for and each other landing may conflict with it.
func (v *View) urgency(n *node) int {
	if v.hasPendingWork(n) {
		return -1
	}
	return v.status(n).urgency()
}

func (v *View) hasPendingWork(n *node) bool { return v.histories[n.ID].pendingFor(n.Task) != nil }

func (v *View) first(candidates []candidate) *Task {
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, v.order.compare).Task
}
