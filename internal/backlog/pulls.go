package backlog

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/core"
)

// pullsFile has no suffix, since it lies among the ledger's files for tasks.
const pullsFile = "pulls"

// Pull is what the last look at the forge found of a task.
type Pull struct {
	State  PullState `json:"state,omitempty"`
	Number int       `json:"number,omitempty"` // 0 until the forge has opened it
	URL    string    `json:"url,omitempty"`
	// Parent is the task that it is stacked on.
	Parent core.ItemID `json:"parent,omitempty"`
	// NeedsUser says why hench can take an open one no further, if so.
	NeedsUser string `json:"needsUser,omitempty"`
	// Gone is set for a merged one whose task has left the backlog, as a closed issue does. It is then kept for a report.
	Gone Gone `json:"gone,omitzero"`
	// ClaimedUntil is when the claim of a run in another checkout lapses.
	ClaimedUntil time.Time `json:"claimedUntil,omitzero"`
}

// Gone is a task that a backlog no longer has.
type Gone struct {
	Title  string    `json:"title"`
	Merged time.Time `json:"merged"`
}

// keepGone is how long a report can still tell of its merge.
const keepGone = 30 * 24 * time.Hour

// PullState is what has become of a task's pull request. It is empty for a task that has none.
type PullState string

// The states.
const (
	InReview PullState = "in-review"
	Merged   PullState = "merged"
	Unmerged PullState = "closed-unmerged"
)

type savedPulls struct {
	Version int                  `json:"version"`
	Tasks   map[core.ItemID]Pull `json:"tasks"`
}

// pulls takes a damaged file for an empty one, since the next look writes it anew.
func (l Ledger) pulls() map[core.ItemID]Pull {
	var saved savedPulls
	if data, err := os.ReadFile(filepath.Join(l.Dir, pullsFile)); l.Dir == "" || err != nil || json.Unmarshal(data, &saved) != nil {
		return nil
	}
	return saved.Tasks
}

// NotePulls keeps what a look at the forge has found, for every command. It follows a View, and adds to the map.
func (b *Backlog) NotePulls(pulls map[core.ItemID]Pull) error {
	before := b.Ledger.pulls()
	for id, pull := range before {
		if _, known := pulls[id]; !known && time.Since(pull.Gone.Merged) < keepGone && b.index.byID[id] == nil {
			pulls[id] = pull
		}
	}
	if maps.Equal(before, pulls) {
		return nil
	}
	for id, pull := range pulls {
		if pull.State == InReview && before[id].State != InReview { // whatever was tried or left over has been superseded
			if err := b.Ledger.clear(id); err != nil {
				return err
			}
		}
	}
	data, err := json.Marshal(savedPulls{Version: ledgerVersion, Tasks: pulls})
	if err == nil {
		err = os.MkdirAll(b.Ledger.Dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(filepath.Join(b.Ledger.Dir, pullsFile), data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("save the state of the pull requests: %w", err)
	}
	return nil
}

// delivered lists the tasks on whose pull requests a run can build.
func (b *Backlog) delivered(pulls map[core.ItemID]Pull) (ids []core.ItemID) {
	for id, pull := range pulls {
		if b.Stacks && (pull.State == InReview || pull.State == Merged) && pull.Gone == (Gone{}) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Pull returns what is known of the pull request of t.
func (v *View) Pull(t *Task) Pull { return v.pulls[t.ID] }

// GonePulls returns the merged pull requests of the tasks that have left the backlog.
func (v *View) GonePulls() map[core.ItemID]Pull {
	gone := maps.Clone(v.pulls)
	maps.DeleteFunc(gone, func(_ core.ItemID, pull Pull) bool { return pull.Gone == Gone{} })
	return gone
}

// FindInReview returns the task in review that ref names: by its pull request's number, with or without #, or by its id.
func (v *View) FindInReview(ref string) *Task {
	for id, pull := range v.pulls {
		if n := v.index.byID[id]; n != nil && pull.State == InReview && fmt.Sprint("#", pull.Number) == ref {
			return n.Task
		}
	}
	if t, err := v.Find(ref); err == nil && v.Pull(t).State == InReview {
		return t
	}
	if ref != "" && ref[0] != '#' && v.index.byID[core.ItemID(ref)] == nil {
		return v.FindInReview("#" + ref)
	}
	return nil
}

// StackedOn returns the task in review whose branch holds all the unmerged work that t needs, or "" if it needs none.
// It is not ok if no one branch holds that.
func (v *View) StackedOn(t *Task) (_ core.ItemID, ok bool) {
	n := v.index.node(t)
	var needed []core.ItemID
	for _, id := range v.index.delivered {
		if other := v.index.byID[id]; other != nil && other != n && v.pulls[id].State == InReview && !other.status.Closed() && (n.follows(other) || t.within(other.Task)) {
			needed = append(needed, id)
		}
	}
	for _, top := range needed {
		below := map[core.ItemID]bool{}
		for id := top; id != "" && !below[id]; id = v.pulls[id].Parent {
			below[id] = true
		}
		if !slices.ContainsFunc(needed, func(id core.ItemID) bool { return !below[id] }) {
			return top, true
		}
	}
	return "", needed == nil
}

func (v *View) needsSeveralBranches(n *node) bool {
	_, ok := v.StackedOn(n.Task)
	return !ok
}

func (p Pull) isClaimed() bool { return p.ClaimedUntil.After(time.Now()) }

func (p Pull) describe(id core.ItemID, file *File) string {
	again := "to run it again: " + file.pullCommand(id)
	switch {
	case p.State == Merged:
		return fmt.Sprintf("has been merged in %s; %s", p.URL, again)
	case p.State == Unmerged:
		return fmt.Sprintf("needs you: %s was closed unmerged; %s", p.URL, again)
	case p.State == "":
		return "is claimed by a run in another checkout, until " + p.ClaimedUntil.Local().Format("15:04") + " unless that renews it"
	case p.Number == 0:
		return "has its branch on the remote; to open its pull request: " + file.Command("run --pr")
	case p.NeedsUser != "":
		return fmt.Sprintf("is in review, and needs you: %s: %s", p.NeedsUser, p.URL)
	default:
		return "is in review: " + p.URL
	}
}

// CompleteMerged completes a task whose pull request has been merged, and reports whether it was open.
// One that has open subtasks completes with them.
func (b *Backlog) CompleteMerged(id core.ItemID, url string) (bool, error) {
	x, err := b.load(false)
	if err != nil {
		return false, err
	}
	if n := x.byID[id]; n == nil || n.duplicate || n.status.Closed() || n.hasOpenChild() {
		return false, nil
	}
	if _, err := b.Store.Update(id, Change{Status: new(Completed), ResolutionType: new("code-change")}); err != nil {
		return false, fmt.Errorf("complete task %q: %w", id, err)
	}
	return true, b.log("task_completed", id, "merged in "+url)
}
