package backlog

import (
	"fmt"
	"slices"

	"hench/internal/core"
)

// index is a store's contents with the links between tasks resolved.
type index struct {
	contents *Contents
	reset    bool    // deferred and failing tasks count as pending
	nodes    []*node // in the order of a walk, parents first
	roots    []*node
	byID     map[core.ItemID]*node
	problems []Problem
	// delivered is the sorted ids of the tasks that have a pull request on which later tasks can be stacked.
	delivered []core.ItemID
}

// node is a task with the facts that the index derives from its place in the backlog.
type node struct {
	*Task
	status   Status
	seq      int
	parent   *node
	children []*node

	delivered bool // all the task's open work is in pull requests
	duplicate bool
	sameID    *node // the next task with the same id

	// barrier is what keeps the task from starting: the nearest of the task and its ancestors that is blocked, cancelled
	// or deleted, or that has an open blocker.
	barrier *node

	// These fields are the sort keys of the order of selection that do not depend on claims.
	score            int
	ancestorPriority int
	doneShare        float64 // the share of the task's children that are done
	dependants       int
}

func newIndex(contents *Contents, reset bool, delivered []core.ItemID) *index {
	x := &index{contents: contents, reset: reset, delivered: delivered, problems: slices.Clone(contents.Problems)}
	x.roots = x.walk(nil, contents.Roots)

	x.byID = make(map[core.ItemID]*node, len(x.nodes))
	for _, n := range x.nodes {
		first, taken := x.byID[n.ID]
		if !taken {
			x.byID[n.ID] = n
			continue
		}
		first.duplicate = true
		n.duplicate = true
		n.sameID = first.sameID
		first.sameID = n
		x.report(n, "duplicate id %q, also at %s; give one of them another id", n.ID, first.Place)
	}

	for _, n := range x.nodes {
		x.link(n)
	}
	x.reportCycles()
	return x
}

func (x *index) walk(parent *node, tasks []*Task) []*node {
	nodes := make([]*node, len(tasks))
	for i, t := range tasks {
		n := &node{Task: t, status: t.Status, seq: len(x.nodes), parent: parent}
		if x.reset && t.Status.resettable() {
			n.status = Pending
		}
		n.inheritRank()
		nodes[i] = n
		x.nodes = append(x.nodes, n)
		n.children = x.walk(n, t.Children)
		n.doneShare = doneShare(n.children)
		_, hasPull := slices.BinarySearch(x.delivered, t.ID)
		childHasPull := slices.ContainsFunc(n.children, func(child *node) bool { return child.delivered })
		childIsOpen := slices.ContainsFunc(n.children, func(child *node) bool { return child.status != Completed && !child.delivered })
		n.delivered = (hasPull || childHasPull) && !n.status.Closed() && !childIsOpen
	}
	return nodes
}

// link resolves the blockers of n. Its ancestors must be linked already.
func (x *index) link(n *node) {
	if n.parent != nil {
		n.barrier = n.parent.barrier
	}
	if n.status.setAside() {
		n.barrier = n
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(n.BlockedBy))) {
		if !x.satisfied(id) {
			n.barrier = n
		}
		blocker := x.byID[id]
		if blocker != nil {
			blocker.dependants++
		}
		switch {
		case blocker == nil && n.holdsOpenWork():
			x.report(n, "%q is blocked by %q, which is no item's id; correct its %s", n.ID, id, x.blockersKey())
		case id == n.ID && n.holdsOpenWork():
			x.report(n, "%q is blocked by itself; take that id out of its %s", n.ID, x.blockersKey())
		}
	}
}

// blockersKey returns the name of the field in which the store lists a task's blockers.
func (x *index) blockersKey() string {
	if x.contents.File != nil {
		return "dependencies"
	}
	return "blockedBy"
}

// satisfied reports whether the tasks that are blocked by the id may start.
func (x *index) satisfied(id core.ItemID) bool {
	n := x.byID[id]
	return n != nil && (n.status == Completed || n.delivered) && !n.duplicate && !x.contents.Incomplete[n.Task]
}

func (x *index) report(n *node, format string, args ...any) {
	x.problems = append(x.problems, Problem{Place: n.Place, Message: fmt.Sprintf(format, args...)})
}

// node returns the node of t, which must be one of the index's tasks.
func (x *index) node(t *Task) *node {
	n := x.byID[t.ID]
	for n.Task != t {
		n = n.sameID
	}
	return n
}

func (n *node) holdsOpenWork() bool {
	return !n.status.Closed() || slices.ContainsFunc(n.children, (*node).holdsOpenWork)
}

// follows reports whether n waits for other, because of their stages or of a blocker between them or their ancestors.
func (n *node) follows(other *node) bool {
	for waiter := n; waiter != nil; waiter = waiter.parent {
		for blocker := other; blocker != nil; blocker = blocker.parent {
			if slices.Contains(waiter.BlockedBy, blocker.ID) {
				return true
			}
		}
	}
	return other.Stage > 0 && other.Stage < n.Stage
}
