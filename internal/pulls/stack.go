package pulls

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/git"
)

// below yields the records of the tasks from parent down to the bottom of its stack.
func (s remoteState) below(parent core.ItemID) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		rec := s.records[parent]
		for range len(s.records) { // The bound ends a cycle in damaged records.
			if rec == nil || rec.Pull == nil || !yield(rec) {
				return
			}
			rec = s.records[rec.Pull.Parent]
		}
	}
}

// firstUnmerged returns the nearest record from parent down whose pull request
// is not merged, or nil.
func (s remoteState) firstUnmerged(parent core.ItemID) *record {
	for rec := range s.below(parent) {
		if rec.Pull.State != forge.Merged {
			return rec
		}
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
	for carrier := range s.below(p.Parent) {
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
	for rec := range s.below(parent) {
		if rec.Job != nil {
			return true
		}
	}
	return false
}

// inOrder lists the records with each pull request before those that are
// stacked on it, and otherwise the oldest first.
func (s remoteState) inOrder() []*record {
	depths := s.depths()
	number := func(rec *record) int {
		if rec.Pull == nil {
			return 0
		}
		return rec.Pull.Number
	}
	return slices.SortedFunc(maps.Values(s.records), func(a, b *record) int {
		return cmp.Or(depths[a]-depths[b], number(a)-number(b), cmp.Compare(a.Task, b.Task))
	})
}

// depths counts the pull requests below each record. It visits each record
// once, since a backlog in which each task blocks the next makes one long stack.
func (s remoteState) depths() map[*record]int {
	depths := make(map[*record]int, len(s.records))
	var depthOf func(rec *record) int
	depthOf = func(rec *record) int {
		if _, known := depths[rec]; !known && rec.Pull != nil {
			depths[rec] = 0 // This ends a cycle in damaged records.
			if parent := s.records[rec.Pull.Parent]; parent != nil && parent.Pull != nil {
				depths[rec] = depthOf(parent) + 1
			}
		}
		return depths[rec]
	}
	for _, rec := range s.records {
		depthOf(rec)
	}
	return depths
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
