package backlog

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// moment is the start or the end of a task.
// A task starts after its parent starts and ends before its parent ends, so a graph of moments also shows the cycles
// that run through the hierarchy.
type moment struct {
	*node
	end bool
}

func (m moment) number() int {
	if m.end {
		return 2*m.seq + 1
	}
	return 2 * m.seq
}

// before yields the moments that must come before m.
func (x *index) before(m moment) iter.Seq[moment] {
	return func(yield func(moment) bool) {
		if m.end {
			for _, child := range m.children {
				if !yield(moment{child, true}) {
					return
				}
			}
			yield(moment{m.node, false})
			return
		}
		for _, id := range m.BlockedBy {
			// A task that blocks itself is reported by link.
			if blocker := x.byID[id]; blocker != nil && id != m.ID && !yield(moment{blocker, true}) {
				return
			}
		}
		if m.parent != nil {
			yield(moment{m.parent, false})
		}
	}
}

// waits reports whether target must come before from.
func (x *index) waits(from, target moment) bool {
	seen := make([]bool, 2*len(x.nodes))
	for queue := []moment{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == target {
			return true
		}
		for m := range x.before(queue[0]) {
			if !seen[m.number()] {
				seen[m.number()] = true
				queue = append(queue, m)
			}
		}
	}
	return false
}

// reportCycles adds a problem for each cycle of blockers.
// The tasks in a cycle have open blockers, so nothing more is needed to keep them from running.
func (x *index) reportCycles() {
	const finished = -1
	var (
		depth    = make([]int, 2*len(x.nodes)) // place on the path, from 1; 0 for unvisited
		reported = make([]bool, len(x.nodes))
		path     []moment
		visit    func(m moment)
	)
	visit = func(m moment) {
		path = append(path, m)
		depth[m.number()] = len(path)
		for earlier := range x.before(m) {
			switch at := depth[earlier.number()]; {
			case at == 0:
				visit(earlier)
			case at != finished && !reported[m.seq]:
				x.reportCycle(path[at-1:], reported)
			}
		}
		path = path[:len(path)-1]
		depth[m.number()] = finished
	}
	for _, n := range x.nodes {
		if start := (moment{n, false}); len(n.BlockedBy) > 0 && depth[start.number()] == 0 {
			visit(start)
		}
	}
}

func (x *index) reportCycle(cycle []moment, reported []bool) {
	const maxNamed = 6
	var members []*node
	for _, m := range cycle {
		members = append(members, m.node)
	}
	if !slices.ContainsFunc(members, (*node).holdsOpenWork) {
		return
	}
	members = slices.Compact(members)
	first := members[0]
	if members[len(members)-1] == first {
		members = members[:len(members)-1]
	}

	var text strings.Builder
	for i, n := range members {
		reported[n.seq] = true
		switch {
		case i == 0:
			fmt.Fprintf(&text, "%q → ", n.ID)
		case i < maxNamed:
			fmt.Fprintf(&text, "%q (%s) → ", n.ID, n.Place)
		case i == maxNamed:
			fmt.Fprintf(&text, "%d more → ", len(members)-maxNamed)
		}
	}
	x.report(first, "cycle: %s%q wait on each other; remove one of these links from %s", &text, first.ID, x.blockersKey())
}
