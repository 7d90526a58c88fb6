package mcpserver

import (
	"encoding/json"
	"errors"
	"fmt"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/settings"
)

func (s *server) addChanges() {
	addTool(s, Write, "update_task_status", "Change an item's status. While a run works on the task, its completion is held until the run's gate has passed. "+
		"in_progress claims the task, and deleted removes the item with all that is under it.", s.updateStatus)
	addTool(s, Create, "add_item", "Add a pending item. A task or feature with no parent goes under the epic \"Backlog\".", s.addItem)
	addTool(s, Write, "edit_item", "Change an item's fields. One that is left out stays, a list replaces the old one, and an empty value clears it.", s.editItem)
	addTool(s, Write, "append_log", "Add an entry to the execution log.", s.appendLog)
	addTool(s, Write, "claim_task", "Claim a task for this worktree, so that the others pass over it.", claim)
	addTool(s, Write, "release_task", "Give up this worktree's claim on a task.", release)
}

type resolution string

type statusRequest struct {
	byID
	Status           backlog.Status `json:"status"`
	Force            bool           `json:"force,omitempty" jsonschema:"allow any move between statuses"`
	Reason           string         `json:"reason,omitempty" jsonschema:"why the task failed or cannot go on; the next attempt is told, or the user if the task is not yours"`
	ResolutionType   resolution     `json:"resolutionType,omitempty"`
	ResolutionDetail string         `json:"resolutionDetail,omitempty" jsonschema:"how the task was resolved"`
}

type statusChange struct {
	ID            core.ItemID    `json:"id"`
	Title         string         `json:"title"`
	Previous      backlog.Status `json:"previousStatus"`
	Status        backlog.Status `json:"newStatus"`
	AutoCompleted []core.ItemID  `json:"autoCompleted,omitempty"`
	Held          bool           `json:"completionHeld,omitempty"`
	Proposed      bool           `json:"proposed,omitempty"`
	Message       string         `json:"message,omitempty"`
}

func (s *server) updateStatus(b *backlog.Backlog, in statusRequest) (statusChange, error) {
	u, err := b.Update(backlog.UpdateRequest{Ref: in.ID, Force: in.Force, ByAgent: s.InRun, Change: backlog.Change{
		Status: &in.Status, FailureReason: ifSet(in.Reason),
		ResolutionType: ifSet(string(in.ResolutionType)), ResolutionDetail: ifSet(in.ResolutionDetail),
	}})
	change := statusChange{ID: u.ID, Title: u.Title, Previous: u.Previous, Status: u.Status, AutoCompleted: u.AutoCompleted, Held: u.Held, Message: u.Advice}
	if u.Held {
		change.Message = "The completion is held: the run completes the task once its gate has passed. Do not ask again."
	}
	if u.Proposed {
		change.Proposed = true
		change.Message = backlog.ProposedNotice
	}
	return change, err
}

// fields are the parameters that add_item and edit_item share. A nil field was left out of the call.
type fields struct {
	Level       backlog.Level    `json:"level,omitempty" jsonschema:"by default task, or subtask under a task; it cannot be changed later"`
	Description *string          `json:"description,omitempty" jsonschema:"what to do, and why"`
	Priority    backlog.Priority `json:"priority,omitempty"`
	Criteria    []string         `json:"acceptanceCriteria,omitempty"`
	Tags        []string         `json:"tags,omitempty"`
	BlockedBy   []core.ItemID    `json:"blockedBy,omitempty" jsonschema:"ids of the items that must be completed first"`
	Source      string           `json:"source,omitempty" jsonschema:"accepted, but not stored"`
	Run         json.RawMessage  `json:"run,omitempty" jsonschema:"the settings that its runs use, as a whole; null is none. Keys: tier and reviewTier (light, standard or heavy), models and reviewModels (by vendor), provider, permissionMode, review, reviewMode, reviewVendor, reviewOptional, skipTestGate, maxTurns, tokenBudget, contextNotes"`
}

type addRequest struct {
	Title  string `json:"title"`
	Parent string `json:"parentId,omitempty"`
	fields
}

type editRequest struct {
	byID
	Title *string `json:"title,omitempty"`
	fields
}

// saved is an item as a write has left it.
type saved struct {
	item
	Parent    core.ItemID `json:"parentId,omitempty"`
	NotStored []string    `json:"notStored,omitempty"`
	Proposed  bool        `json:"proposed,omitempty"`
	Message   string      `json:"message,omitempty"`
}

func (s *server) addItem(b *backlog.Backlog, in addRequest) (saved, error) {
	task := backlog.Task{Title: in.Title, Level: in.Level, Priority: in.Priority, Criteria: in.Criteria, Tags: in.Tags, BlockedBy: in.BlockedBy}
	if in.Description != nil {
		task.Description = *in.Description
	}
	var err error
	if task.Run, err = settings.CleanRunBlock(in.Run); err != nil {
		return saved{}, err
	}
	if s.InRun && task.Run != nil {
		return saved{}, errAgentsRunBlock
	}
	id, err := b.Add(in.Parent, task)
	if err != nil {
		return saved{}, err
	}
	return in.outcome(b, id)
}

var errAgentsRunBlock = errors.New("an agent in a run cannot change the settings that are saved on a task; leave out run, and say in your summary what should change")

func (s *server) editItem(b *backlog.Backlog, in editRequest) (saved, error) {
	change := backlog.Change{
		Title: in.Title, Description: in.Description, Priority: ifSet(in.Priority),
		Criteria: ifGiven(in.Criteria), Tags: ifGiven(in.Tags), BlockedBy: ifGiven(in.BlockedBy),
	}
	if in.Run != nil {
		if s.InRun {
			return saved{}, errAgentsRunBlock
		}
		block, err := settings.CleanRunBlock(in.Run)
		if err != nil {
			return saved{}, err
		}
		change.Run = &block
	}
	if in.Level != "" {
		if _, t, err := b.Find(in.ID); err == nil && t.Level != in.Level {
			return saved{}, fmt.Errorf("the level of %q cannot be changed from %s; add a new item instead", t.Title, t.Level)
		}
	}
	if change == (backlog.Change{}) {
		return saved{}, errors.New("nothing to change; give a field such as title")
	}
	updated, err := b.Update(backlog.UpdateRequest{Ref: in.ID, Change: change, ByAgent: s.InRun})
	if err != nil {
		return saved{}, err
	}
	out, err := in.outcome(b, updated.ID)
	if updated.Proposed {
		out.Proposed = true
		out.Message = backlog.ProposedNotice
	}
	return out, err
}

func (f fields) outcome(b *backlog.Backlog, id core.ItemID) (saved, error) {
	v, t, err := b.Find(string(id))
	if err != nil {
		return saved{}, fmt.Errorf("the item is saved, but cannot be read back: %w", err)
	}
	out := saved{item: itemOf(v, t)}
	if t.Parent != nil {
		out.Parent = t.Parent.ID
	}
	if v.AwaitsAcceptance(t) {
		out.Message = backlog.FiledNotice
	}
	if f.Source != "" {
		out.NotStored = []string{"source"}
	}
	return out, nil
}

type logRequest struct {
	Event  string `json:"event" jsonschema:"a short name, such as note or decision"`
	ItemID string `json:"itemId,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func (s *server) appendLog(b *backlog.Backlog, in logRequest) (backlog.LogEntry, error) {
	return b.Note(in.ItemID, backlog.LogEntry{Event: in.Event, Detail: in.Detail}, s.InRun)
}

func claim(b *backlog.Backlog, in byID) (backlog.ClaimResult, error) { return b.Claim(in.ID) }

func release(b *backlog.Backlog, in byID) (backlog.ClaimResult, error) { return b.Unclaim(in.ID) }

func ifSet[Text ~string](text Text) *Text {
	if text == "" {
		return nil
	}
	return &text
}

func ifGiven[T any](list []T) *[]T {
	if list == nil {
		return nil
	}
	return &list
}
