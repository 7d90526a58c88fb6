package backlog

import (
	"cmp"
	"fmt"
	"slices"
)

// front returns the first task of the lowest stage that still holds up the later ones, or nil.
func (v *View) front() *node {
	if !v.frontKnown {
		v.frontKnown, v.frontNode = true, nil
		for _, n := range v.index.nodes {
			if n.Stage > 0 && (v.frontNode == nil || n.Stage < v.frontNode.Stage) &&
				!n.status.Closed() && !n.delivered && !n.Optional && v.Declined(n.Task) == nil && !v.AwaitsAcceptance(n.Task) {
				v.frontNode = n
			}
		}
	}
	return v.frontNode
}

// waitsItsTurn reports whether n follows a task that is open.
func (v *View) waitsItsTurn(n *node) bool {
	return n.Stage > 0 && v.front() != nil && n.Stage > v.front().Stage
}

// describeFollowers speaks for all the tasks that only wait their turn.
func (v *View) describeFollowers(count int) string {
	front := v.front()
	text := fmt.Sprintf("%d more follow %q in the file, and wait for it", count, front.Title)
	if count == 1 {
		text = fmt.Sprintf("1 more follows %q in the file, and waits for it", front.Title)
	}
	if o := v.obstacle(front); o != noObstacle && o != claimedElsewhere {
		text += "; to go on without it: " + v.File().MoveCommand(front.ID, Cancelled)
	}
	return text
}

// stageBlockers restates the stages as dependencies: each waits for the open tasks of the nearest
// one before it that has any. Where those are a whole group, it waits for the group, which keeps the lists short.
func (x *index) stageBlockers() map[int][]*node {
	staged := slices.DeleteFunc(slices.Clone(x.nodes), func(n *node) bool { return n.Stage == 0 })
	slices.SortStableFunc(staged, func(a, b *node) int { return cmp.Compare(a.Stage, b.Stage) })

	blockers := map[int][]*node{}
	var earlier []*node
	for len(staged) > 0 {
		first, size := staged[0], 1
		for size < len(staged) && staged[size].Stage == first.Stage {
			size++
		}
		stage := staged[:size]
		staged, blockers[first.Stage] = staged[size:], earlier

		open := slices.DeleteFunc(slices.Clone(stage), func(n *node) bool { return n.status.Closed() || n.Optional })
		neverCompletes := func(n *node) bool { return n.status == Cancelled || n.Optional }
		switch {
		case len(open) > 1 && first.parent != nil && slices.Equal(stage, first.parent.children) && !slices.ContainsFunc(stage, neverCompletes):
			earlier = []*node{first.parent}
		case len(open) > 0:
			earlier = open
		}
	}
	return blockers
}
