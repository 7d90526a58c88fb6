package backlog

import "fmt"

// front returns the first task of the lowest stage that still holds up the later ones, or nil.
func (v *View) front() *node {
	if !v.frontKnown {
		v.frontKnown, v.frontNode = true, nil
		for _, n := range v.index.nodes {
			if n.Stage > 0 && (v.frontNode == nil || n.Stage < v.frontNode.Stage) &&
				!n.status.Closed() && !n.Optional && v.Declined(n.Task) == nil {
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
