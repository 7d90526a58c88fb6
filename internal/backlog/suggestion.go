package backlog

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/core"
)

// SuggestionKind says what an agent has asked for.
type SuggestionKind string

// The kinds of suggestion.
const (
	Filed    SuggestionKind = "filed"    // a new item, which waits until the user accepts it
	Proposed SuggestionKind = "proposed" // a change to an item that is not the agent's own
)

// Suggestion is an agent's request that the user must decide.
// Each suggestion has its own file in the ledger, since in a fleet another job may be writing the task's history.
type Suggestion struct {
	Kind  SuggestionKind `json:"kind"`
	By    Caller         `json:"by"`
	Task  core.ItemID    `json:"task"`
	Title string         `json:"title"` // the task's title, since a task file may reuse an id

	// Marked says that the task file got a mark for the filed task. The mark then decides whether the task waits.
	// Without Marked, a task in a task file waits for as long as this suggestion exists.
	Marked bool `json:"marked,omitempty"`

	// These fields are set only for Proposed.
	From   Status `json:"from,omitempty"` // the task's status at the time
	Change Change `json:"change,omitzero"`
	Reason string `json:"reason,omitempty"`

	path string // the suggestion's file, once it has been read
}

// suggest saves a suggestion. It replaces an earlier one that asks for the same.
func (l Ledger) suggest(s Suggestion) error {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Task, s.Title, s.Change.flags()))
	path := cmp.Or(s.path, filepath.Join(l.Dir, fmt.Sprintf("%s-%x.json", s.Kind, sum[:16])))
	if err := l.save(path, ledgerFile{Version: ledgerVersion, Suggestion: &s}); err != nil {
		return fmt.Errorf("save what an agent asks of task %q: %w", s.Task, err)
	}
	return nil
}

// updateSuggestions brings the suggestions about t up to date after an update.
// A status from the user removes them all, and a new title is copied into them.
func (b *Backlog) updateSuggestions(v *View, t *Task, req UpdateRequest) error {
	for _, s := range v.suggestionsOn(t) {
		var err error
		switch {
		case req.Status != nil && !req.ByAgent:
			err = os.Remove(s.path)
		case req.Title != nil:
			s.Title = *req.Title
			err = b.Ledger.suggest(s)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("settle what agents have asked of %q: %w", t.Title, err)
		}
	}
	return nil
}

// suggestionsOn returns the suggestions about t, without those about an earlier task that had its id.
func (v *View) suggestionsOn(t *Task) []Suggestion {
	return slices.DeleteFunc(slices.Clone(v.suggestions[t.ID]), func(s Suggestion) bool {
		return v.File() != nil && s.Title != t.Title && !Reworded(s.Title, t.Title)
	})
}

// filing returns the suggestion with which an agent filed t, or nil if t does not wait for the user to accept it.
// The store's files decide, so that the user can accept an item with any tool and in any clone.
func (v *View) filing(t *Task) *Suggestion {
	if t.Status.Closed() || v.File() == nil && t.Status != Blocked {
		return nil
	}
	isMarked := t.Filed && t.Status.Workable()
	for _, s := range v.suggestionsOn(t) {
		if s.Kind == Filed && (isMarked || !s.Marked) {
			return &s
		}
	}
	if isMarked { // another clone's ledger knows which agent filed it
		return &Suggestion{Kind: Filed, Task: t.ID, Title: t.Title}
	}
	return nil
}

// unaccepted returns the nearest of t and its ancestors that waits for the user to accept it, or nil.
func (v *View) unaccepted(t *Task) *Task {
	for t != nil && v.filing(t) == nil {
		t = t.Parent
	}
	return t
}

// AwaitsAcceptance reports whether t or one of its ancestors was filed by an agent and has yet to be accepted.
func (v *View) AwaitsAcceptance(t *Task) bool { return v.unaccepted(t) != nil }

// These notices tell an agent that its request is left to the user.
const (
	FiledNotice    = "The item is saved, and waits for the user to accept it. No run takes it until then."
	ProposedNotice = "The task stays as it is, since it is not yours. Your request goes to the user as a proposal, with the reason that you give."
)
