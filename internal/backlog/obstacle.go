package backlog

import (
	"fmt"
	"slices"
	"time"
)

// obstacle is what keeps a task or subtask from being selected.
// The obstacles that need a person come first, so that a shortened list still shows them.
type obstacle int

const (
	noObstacle obstacle = iota
	hasQuestion
	isDeclined
	isStuck
	pullClosed
	isWithheld
	awaitsAcceptance
	isDuplicate
	hasUnreadableChild
	hasCancelledChild
	claimedElsewhere
	landedElsewhere
	hasPull
	awaitsMerge
	awaitsReviews
	isSetAside // the task or an ancestor is blocked, cancelled or deleted
	isDeferred
	isPostponed
	hasOpenBlocker
	waitsForStage
	hasOpenChild
	isOptional
	isClosed
)

func (v *View) obstacle(n *node) obstacle {
	claim, claimed := v.claims[n.ID]
	switch {
	case n.status.Closed():
		return isClosed
	case n.Optional:
		return isOptional
	case n.duplicate:
		return isDuplicate
	case v.AwaitsAcceptance(n.Task):
		return awaitsAcceptance
	case n.status == Deferred:
		return isDeferred
	case n.barrier != nil && n.barrier.status.setAside():
		return isSetAside
	case n.hasOpenChild() && !v.hasPendingWork(n):
		return hasOpenChild
	case v.index.contents.Incomplete[n.Task]:
		return hasUnreadableChild
	case !n.hasOpenChild() && slices.ContainsFunc(n.children, func(child *node) bool { return child.status != Completed }):
		return hasCancelledChild
	case v.pulls[n.ID].State == Unmerged:
		return pullClosed
	case v.pulls[n.ID].State != "" || v.pulls[n.ID].isClaimed():
		return hasPull
	case n.Withheld != "":
		return isWithheld
	case claimed && !claim.Mine:
		return claimedElsewhere
	case v.elsewhere[n] != "":
		return landedElsewhere
	case v.Question(n.Task) != nil:
		return hasQuestion
	case v.Declined(n.Task) != nil:
		return isDeclined
	case v.Stuck(n.Task):
		return isStuck
	case n.isPostponed():
		return isPostponed
	case n.barrier != nil:
		return hasOpenBlocker
	case v.waitsForStage(n):
		return waitsForStage
	case v.unmergedBlocker(n) != nil:
		return awaitsMerge
	case v.needsSeveralBranches(n):
		return awaitsReviews
	default:
		return noObstacle
	}
}

// WhyNotReady says what keeps an open unit of work from being selected, and the way forward.
// The words follow the task's name, as in "is deferred; …". They are empty for any other task.
func (v *View) WhyNotReady(t *Task) string {
	if !t.IsUnit() {
		return ""
	}
	n := v.index.node(t)
	switch v.obstacle(n) {
	case hasQuestion:
		return v.Question(t).describe(t.ID, v.File())
	case isDeclined:
		return v.Declined(t).describe() + "; to close it: " + v.File().MoveCommand(t.ID, Completed)
	case awaitsAcceptance:
		return "was filed by an agent; to accept it: " + v.File().MoveCommand(v.unaccepted(t).ID, Pending)
	case isPostponed:
		return "is put off until " + t.NotBefore.Local().Format(time.DateTime)
	case waitsForStage:
		return fmt.Sprintf("follows %q in the file, which is open", v.firstOpenStaged().Title)
	case isOptional:
		return "is optional; to run it: " + v.runCommand(t.ID)
	case isStuck:
		return v.History(t).describeStuck() + "; to try again: " + v.runCommand(t.ID)
	case hasPull, pullClosed:
		return v.Pull(t).describe(t.ID, v.File())
	case isWithheld:
		return t.Withheld
	case awaitsReviews:
		return "follows several pull requests that are not stacked on each other, and starts once all but one are merged"
	case isDuplicate:
		return fmt.Sprintf("shares its id with another item; give it its own at %s", t.Place)
	case hasUnreadableChild:
		return "has a subtask that cannot be read; repair that file"
	case hasCancelledChild:
		return "has no open subtask, but a cancelled one; to close it: " + v.File().MoveCommand(t.ID, Completed)
	case claimedElsewhere:
		return v.claims[t.ID].describe()
	case landedElsewhere:
		return fmt.Sprintf("has landed on the branch %s; merge that, or to run it again: %s", v.elsewhere[n], v.runCommand(t.ID))
	case awaitsMerge:
		blocker := v.unmergedBlocker(n)
		return fmt.Sprintf("follows %q, whose work is on the branch %s; merge that, or delete it", blocker.Title, v.elsewhere[blocker])
	case isSetAside:
		return v.describeBarrier(n) + "; to open it: " + v.File().MoveCommand(n.barrier.ID, Pending)
	case isDeferred:
		return "is deferred; to take it up again: " + v.File().Command("run --reset-deferred")
	case hasOpenBlocker:
		return v.describeBarrier(n)
	case hasOpenChild:
		return "has open subtasks, and completes with the last of them"
	default:
		return ""
	}
}

// Waiting says in a few sentences why the open tasks that f keeps are not ready.
// It names every task that an agent has declined or asked about, however many there are.
// It leaves out the questions of the current run, which the run's summary lists.
func (v *View) Waiting(f Filter) []string { return v.waiting(f, noObstacle) }

// waiting is Waiting without the tasks whose obstacle is listed, which the caller shows in another way.
func (v *View) waiting(f Filter, listed obstacle) []string {
	maxSentences, followers := 10, 0
	var inReview []*node
	var waiting []*node
	obstacles := make([]obstacle, len(v.index.nodes))
	for _, n := range v.index.nodes {
		obstacles[n.seq] = v.obstacle(n)
		switch o := obstacles[n.seq]; {
		case !f.keeps(n.Task), o == noObstacle, o == isClosed, o == listed:
		case o == hasOpenChild: // the subtasks are listed instead
		case o == hasQuestion && slices.Contains(v.asked, n.ID):
		case o == hasPull && v.pulls[n.ID].onlyAwaitsReview():
			inReview = append(inReview, n)
		case o == waitsForStage:
			followers++
		case o == isDeclined, o == hasQuestion:
			maxSentences++
			waiting = append(waiting, n)
		default:
			waiting = append(waiting, n)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *node) int { return int(obstacles[a.seq] - obstacles[b.seq]) })

	var sentences []string
	for _, n := range waiting[:min(len(waiting), maxSentences)] {
		sentences = append(sentences, fmt.Sprintf("%q %s", n.Title, v.WhyNotReady(n.Task)))
	}
	if more := len(waiting) - maxSentences; more > 0 {
		sentences = append(sentences, fmt.Sprintf("and %d more; to see them: %s", more, v.File().Command("task list")))
	}
	if len(inReview) == 1 {
		sentences = append(sentences, fmt.Sprintf("%q %s", inReview[0].Title, v.WhyNotReady(inReview[0].Task)))
	} else if len(inReview) > 1 {
		sentences = append(sentences, fmt.Sprintf("%d tasks are in review; to see them: %s", len(inReview), v.File().Command("task list")))
	}
	if followers > 0 {
		sentences = append(sentences, v.describeFollowers(followers))
	}
	return sentences
}

func (v *View) describeBarrier(n *node) string {
	state := string(n.barrier.status)
	if !n.barrier.status.setAside() {
		state = "blocked by " + v.openBlockers(n.barrier)
	}
	if n.barrier == n {
		return "is " + state
	}
	return fmt.Sprintf("lies under %q, which is %s", n.barrier.Title, state)
}

func (v *View) openBlockers(n *node) string {
	var names []string
	for _, id := range n.BlockedBy {
		switch blocker := v.index.byID[id]; {
		case blocker == nil:
			names = append(names, fmt.Sprintf("the unknown id %q", id))
		case !v.index.satisfied(id):
			names = append(names, fmt.Sprintf("%q", blocker.Title))
		}
	}
	return listSome(names, 3)
}
