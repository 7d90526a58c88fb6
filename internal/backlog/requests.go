package backlog

import (
	"fmt"
	"strings"
	"time"

	"hench/internal/core"
)

// Writer makes the writes that an agent may ask for. Backlog's methods of the same names state the rules.
type Writer interface {
	Add(parentRef string, task Task) (core.ItemID, error)
	Update(req UpdateRequest) (Updated, error)
	Note(ref string, entry LogEntry, byAgent bool) (LogEntry, error)
	Claim(ref string) (ClaimResult, error)
	Unclaim(ref string) (ClaimResult, error)
}

// Note adds an entry to the execution log, about the item that ref names, or about no item if ref is empty.
// An agent in a run may not log an event that would pass for a change to the backlog.
func (b *Backlog) Note(ref string, entry LogEntry, byAgent bool) (LogEntry, error) {
	if b.Relay != nil {
		return b.Relay.Note(ref, entry, byAgent)
	}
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
	if err := b.Store.Log(entry); err != nil {
		return entry, fmt.Errorf("log %s: %w", entry.Event, err)
	}
	return entry, nil
}

// ClaimResult is the effect of Claim or Unclaim.
type ClaimResult struct {
	ID       core.ItemID `json:"id"`
	Title    string      `json:"title"`
	Claimed  bool        `json:"claimed"`
	Released bool        `json:"released"`
}

// Claim claims a task for this worktree outside a run, so that other worktrees skip it.
func (b *Backlog) Claim(ref string) (ClaimResult, error) {
	if b.Relay != nil {
		return b.Relay.Claim(ref)
	}
	_, t, err := b.Find(ref)
	if err != nil {
		return ClaimResult{}, err
	}
	if t.Status.Closed() {
		return ClaimResult{}, Refusef("%q is %s, so there is no work to claim", t.Title, t.Status)
	}
	return ClaimResult{ID: t.ID, Title: t.Title, Claimed: true}, b.Claims.Mark(t.ID)
}

// Unclaim gives up this worktree's claim on a task, if it has one.
func (b *Backlog) Unclaim(ref string) (ClaimResult, error) {
	if b.Relay != nil {
		return b.Relay.Unclaim(ref)
	}
	v, t, err := b.Find(ref)
	if err != nil {
		return ClaimResult{}, err
	}
	switch claim, claimed := v.claims[t.ID]; {
	case !claimed:
		return ClaimResult{ID: t.ID, Title: t.Title}, nil
	case !claim.Mine:
		return ClaimResult{}, Refusef("%q %s; release it there", t.Title, claim.describe())
	case claim.Run:
		return ClaimResult{}, Refusef("a run is working on %q, and releases it when that ends", t.Title)
	}
	return ClaimResult{ID: t.ID, Title: t.Title, Released: true}, b.Claims.Release(t.ID)
}
