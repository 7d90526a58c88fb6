package backlog

import (
	"cmp"
	"fmt"
	"slices"
)

// firstOpenStaged returns the first open task of the lowest stage that still delays later stages, or nil.
func (v *View) firstOpenStaged() *node {
	if !v.firstStagedKnown {
		v.firstStagedKnown = true
		v.firstStaged = nil
		for _, n := range v.index.nodes {
			isEarliest := n.Stage > 0 && (v.firstStaged == nil || n.Stage < v.firstStaged.Stage)
			if isEarliest && v.delaysLaterStages(n) {
				v.firstStaged = n
			}
		}
	}
	return v.firstStaged
}

func (v *View) delaysLaterStages(n *node) bool {
	isOpen := !n.status.Closed() && !n.delivered
	return isOpen && !n.Optional && v.Declined(n.Task) == nil && !v.AwaitsAcceptance(n.Task)
}

// waitsForStage reports whether n follows an open task of an earlier stage.
func (v *View) waitsForStage(n *node) bool {
	return n.Stage > 0 && v.firstOpenStaged() != nil && n.Stage > v.firstOpenStaged().Stage
}

// describeFollowers returns one sentence for all the tasks that wait only for an earlier stage.
func (v *View) describeFollowers(count int) string {
	first := v.firstOpenStaged()
	text := fmt.Sprintf("%d more follow %q in the file, and wait for it", count, first.Title)
	if count == 1 {
		text = fmt.Sprintf("1 more follows %q in the file, and waits for it", first.Title)
	}
	if o := v.obstacle(first); o != noObstacle && o != claimedElsewhere {
		text += "; to go on without it: " + v.File().MoveCommand(first.ID, Cancelled)
	}
	return text
}

// stageBlockers turns stages into blockers.
// Each stage waits for the open tasks of the nearest earlier stage that has any.
// Where those tasks are a whole group, the group is the blocker, which keeps the lists short.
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
		staged = staged[size:]
		blockers[first.Stage] = earlier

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
