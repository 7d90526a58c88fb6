package backlog

import (
	"fmt"
	"slices"
	"strings"

	"hench/internal/commitmsg"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
)

// Undone is a task's landed work that the user has taken back.
type Undone struct {
	Commit string `json:"commit"`
	Reason string `json:"reason,omitempty"`
}

// CompletionMark is the text that finds the commits in which a task's status has changed.
func CompletionMark(t *Task) string {
	return StatusTrailer + ": " + commitmsg.OneLine(string(t.ID)) + " "
}

// Landing finds the commit in which a task's work landed, and has not been undone since,
// among those with its mark, newest first.
func (v *View) Landing(commits []git.Commit, t *Task) (git.Commit, bool) {
	for _, commit := range commits {
		if v.File() == nil || isAbout(commit.Subject(), t) {
			return commit, slices.Contains(strings.Split(commit.Message, "\n"), fmt.Sprintf("%s%s → %s", CompletionMark(t), InProgress, Completed))
		}
	}
	return git.Commit{}, false
}

// LandedIn returns the id of the task whose work a commit holds, or none.
func LandedIn(commit git.Commit) core.ItemID {
	for line := range strings.SplitSeq(commit.Message, "\n") {
		if change, ok := strings.CutPrefix(line, StatusTrailer+": "); ok {
			if id, ok := strings.CutSuffix(change, fmt.Sprintf(" %s → %s", InProgress, Completed)); ok {
				return core.ItemID(id)
			}
		}
	}
	return ""
}

// UndoMessage is the message of the commit that reverts a task.
func UndoMessage(commit git.Commit, t *Task, reason string) engine.Message {
	return engine.Message{
		Subject:  `Revert "` + commit.Subject() + `"`,
		Body:     strings.TrimSpace(fmt.Sprintf("This reverts commit %s.\n\n%s", commit.Hash, commitmsg.OneLine(reason))),
		Trailers: []string{fmt.Sprintf("%s%s → %s", CompletionMark(t), Completed, Pending), "N-DX-Item: " + commitmsg.OneLine(string(t.ID))},
	}
}

// Undo opens a task again, and keeps the reason for its next brief.
func (b *Backlog) Undo(t *Task, undone Undone) error {
	history := History{Undone: &undone}
	if b.index.contents.File != nil {
		history.Title = t.Title
	}
	if err := b.Ledger.write(t.ID, history); err != nil {
		return err
	}
	change := Change{Status: new(Pending), ReopenSteps: true, ResolutionType: new(""), ResolutionDetail: new("")}
	if _, err := b.Store.Update(t.ID, change); err != nil {
		return fmt.Errorf("reopen task %q: %w", t.ID, err)
	}
	return b.log("status_reset", t.ID, strings.TrimSpace("completed → pending: its commit was reverted. "+undone.Reason))
}

// CancelUndo gives a task the status that it had before Undo, for a revert that has not landed.
func (b *Backlog) CancelUndo(t *Task) error {
	if _, err := b.Store.Update(t.ID, Change{Status: &t.Status}); err != nil {
		return fmt.Errorf("close task %q again: %w", t.ID, err)
	}
	return b.Ledger.clear(t.ID)
}

// CompletedAfter returns the completed tasks that t blocked.
func (v *View) CompletedAfter(t *Task) (tasks []*Task) {
	for _, n := range v.index.nodes {
		if n.status == Completed && slices.Contains(n.BlockedBy, t.ID) {
			tasks = append(tasks, n.Task)
		}
	}
	return tasks
}
