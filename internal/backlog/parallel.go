package backlog

import (
	"cmp"
	"maps"
	"slices"

	"hench/internal/brief"
	"hench/internal/core"
)

// lookAhead is how many equally good tasks are compared for the files that they may share with running ones.
const lookAhead = 16

// chooseParallel picks a task to start while others are running.
// Among those with the top priority, it prefers the longest chain of dependants, and then a task whose likely files no running task shares.
func (s *Source) chooseParallel(v *View, candidates []candidate) *Task {
	if len(candidates) == 0 {
		return nil
	}
	top := slices.MinFunc(candidates, v.order.compare)
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.urgency != top.urgency || c.Priority.rank() != top.Priority.rank() })
	chains := v.index.chains()
	longest := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(chains[a.node], chains[b.node]) })
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return chains[c.node] < chains[longest.node] })

	busy := map[string]bool{}
	for _, id := range slices.AppendSeq(slices.Clone(s.opts.Beside), maps.Keys(s.leases)) {
		if running := v.index.byID[id]; running != nil {
			for _, path := range s.likelyFiles(running.Task) {
				busy[path] = true
			}
		}
	}
	first := v.first(candidates)
	for next, tries := first, 0; next != nil && tries < lookAhead; next, tries = v.first(candidates), tries+1 {
		if !slices.ContainsFunc(s.likelyFiles(next), func(path string) bool { return busy[path] }) {
			return next
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.Task == next })
	}
	return first
}

func (s *Source) likelyFiles(t *Task) []string {
	paths, known := s.likely[t.ID]
	if !known && s.opts.Likely != nil {
		paths = s.opts.Likely(brief.TaskInput{Title: t.Title, Description: t.Description, Body: t.Body, Criteria: t.Criteria}.Query())
		s.likely[t.ID] = paths
	}
	return paths
}

// chains returns, for each node, the length of the longest chain of open tasks that must follow it.
func (x *index) chains() map[*node]int {
	waiting := map[core.ItemID][]*node{}
	for _, n := range x.nodes {
		for _, id := range n.BlockedBy {
			if !n.status.Closed() {
				waiting[id] = append(waiting[id], n)
			}
		}
	}
	lengths, starts := map[*node]int{}, map[*node]int{}
	var measure, start func(*node) int
	measure = func(n *node) int {
		length, known := lengths[n]
		if known || len(waiting) == 0 {
			return length
		}
		lengths[n] = 0 // this ends the recursion in a cycle
		if n.parent != nil {
			length = measure(n.parent)
		}
		for _, next := range waiting[n.ID] {
			length = max(length, 1+start(next))
		}
		lengths[n] = length
		return length
	}
	start = func(n *node) int { // a blocker delays every descendant of the item that it blocks
		length, known := starts[n]
		if known {
			return length
		}
		length = measure(n)
		for _, child := range n.children {
			length = max(length, start(child))
		}
		starts[n] = length
		return length
	}
	for _, n := range x.nodes {
		measure(n)
	}
	return lengths
}
