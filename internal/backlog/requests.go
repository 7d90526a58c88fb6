package backlog

import (
	"strings"
	"time"
)

// Note adds an entry to the execution log, about the item that ref names, or about none if that is empty.
// An agent in a run may not write one that would pass for a change.
func (b *Backlog) Note(ref string, entry LogEntry, byAgent bool) (LogEntry, error) {
	if strings.TrimSpace(entry.Event) == "" {
		return entry, Refusef("an entry needs an event, such as note")
	}
	if byAgent && ChangesBacklog(entry.Event) {
		return entry, Refusef("%q is the name of a change to the backlog; give the entry another, such as note", entry.Event)
	}
	if ref != "" {
		_, t, err := b.Find(ref)
		if err != nil {
			return entry, err
		}
		entry.ItemID = t.ID
	}
	entry.Time = time.Now().UTC().Truncate(time.Millisecond)
	return entry, b.Store.Log(entry)
}

// Claim has this worktree claim a task for work outside a run, so that other worktrees pass over it.
func (b *Backlog) Claim(ref string) (*Task, error) {
	_, t, err := b.Find(ref)
	if err != nil {
		return nil, err
	}
	if t.Status.Closed() {
		return nil, Refusef("%q is %s, so there is no work to claim", t.Title, t.Status)
	}
	return t, b.Claims.Mark(t.ID)
}

// Unclaim gives up this worktree's claim on a task, and reports whether it had one.
func (b *Backlog) Unclaim(ref string) (t *Task, had bool, err error) {
	v, t, err := b.Find(ref)
	if err != nil {
		return nil, false, err
	}
	switch claim, claimed := v.claims[t.ID]; {
	case !claimed:
		return t, false, nil
	case !claim.Mine:
		return nil, false, Refusef("%q %s; release it there", t.Title, claim.describe())
	case claim.Run:
		return nil, false, Refusef("a run is working on %q, and releases it when that ends", t.Title)
	}
	return t, true, b.Claims.Release(t.ID)
}
