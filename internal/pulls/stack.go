package pulls

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/git"
)

// below lists the records of the tasks from parent down to the bottom of its stack.
func (s remoteState) below(parent core.ItemID) (stack []*record) {
	for rec := s.records[parent]; rec != nil && rec.Pull != nil && !slices.Contains(stack, rec); rec = s.records[rec.Pull.Parent] {
		stack = append(stack, rec)
	}
	return stack
}

// firstUnmerged returns the nearest record from parent down whose pull request
// is not merged, or nil.
func (s remoteState) firstUnmerged(parent core.ItemID) *record {
	stack := s.below(parent)
	if i := slices.IndexFunc(stack, func(rec *record) bool { return rec.Pull.State != forge.Merged }); i >= 0 {
		return stack[i]
	}
	return nil
}

// place is the branch that a pull request follows: its base, or its parent's
// branch.
type place struct {
	branch git.Branch
	tip    git.Hash    // empty if the branch is gone, or its pull request was closed unmerged
	parent core.ItemID // the task that owns the branch; empty for the base
}

// placeAfter returns the place for work that is stacked on parent and is meant
// for base.
func (s remoteState) placeAfter(parent core.ItemID, base git.Branch) place {
	switch rec := s.firstUnmerged(parent); {
	case rec == nil:
		return place{branch: base, tip: s.branches[base]}
	case rec.isOpen():
		return place{branch: rec.Pull.Branch, tip: s.branches[rec.Pull.Branch], parent: rec.Task}
	default:
		return place{branch: rec.Pull.Branch, parent: rec.Task}
	}
}

// outcome is the state of a pull request, or of the one into which it has been merged.
func (s remoteState) outcome(p *pull) forge.PullState {
	for _, carrier := range s.below(p.Parent) {
		if p.State != forge.Merged {
			break
		}
		if carrier.Pull.Number != p.Into { // The carrier's task was run again, without this work.
			return forge.Closed
		}
		p = carrier.Pull
	}
	return p.State
}

// isChanging reports whether a run is at work on any pull request from parent down.
func (s remoteState) isChanging(parent core.ItemID) bool {
	return slices.ContainsFunc(s.below(parent), func(rec *record) bool { return rec.Job != nil })
}

// inOrder lists the records with each pull request before those that are stacked on it, and otherwise the oldest first.
func (s remoteState) inOrder() []*record {
	rank := func(rec *record) (depth, number int) {
		if rec.Pull == nil {
			return 0, 0
		}
		return len(s.below(rec.Pull.Parent)), rec.Pull.Number
	}
	return slices.SortedFunc(maps.Values(s.records), func(a, b *record) int {
		depthA, numberA := rank(a)
		depthB, numberB := rank(b)
		return cmp.Or(depthA-depthB, numberA-numberB, cmp.Compare(a.Task, b.Task))
	})
}

// needsUser says why hench can take a pull request no further, or is empty.
func (s remoteState) needsUser(p *pull) string {
	switch outcome, at := s.outcome(p), s.placeAfter(p.Parent, p.Base); {
	case p.Number == 0, outcome == forge.Merged:
		return ""
	case outcome == forge.Closed:
		return "it was closed unmerged"
	case at.tip == "":
		return fmt.Sprintf("it follows %s, which was closed unmerged or deleted", at.branch)
	case p.Stopped:
		return fmt.Sprintf("hench has stopped after %d rounds; comment there to make it continue", maxRounds)
	default:
		return p.Trouble
	}
}
