package backlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"hench/internal/core"
	"hench/internal/shell"
)

// TakesProposals returns an error if the backlog is a task file, from which a half-saved plan could not be removed.
func (v *View) TakesProposals() error {
	if file := v.File(); file != nil {
		return Refusef("the backlog is %s, which cannot hold a plan's epic and tiers\nConvert it first: hench task import %s", file.Name, shell.Quote(file.Name))
	}
	return nil
}

// AddProposal saves the tasks that CheckProposal has returned.
// They go under the item that parentRef names, or else under epic, which is new.
// It returns the ids of the parent and of the tasks. After a failure it removes what it has added.
func (b *Backlog) AddProposal(parentRef string, epic Task, tasks []core.ProposedTask) (parent core.ItemID, ids []core.ItemID, err error) {
	if b.Relay != nil {
		return "", nil, Refusef("an agent in a run cannot save a plan\nAdd its tasks one at a time with `hench task add`.")
	}
	v, err := b.View()
	if err == nil {
		err = v.TakesProposals()
	}
	if err != nil {
		return "", nil, err
	}
	store, ok := b.Store.(BatchAdder)
	if !ok {
		return "", nil, Refusef("a plan can be saved only in a Rex store")
	}
	epic.ID = newID()
	epic.Level = LevelEpic
	epic.Status = Pending
	under := &epic
	if parentRef == "" {
		_, err = v.prepareNew(&epic, "")
	} else {
		under, err = v.Find(parentRef)
	}
	if err != nil {
		return "", nil, err
	}
	level, err := LevelUnder(under, "")
	if err != nil {
		return "", nil, err
	}
	var children []*Task
	byKey := map[string]core.ItemID{}
	for _, p := range tasks {
		t := proposedTask(p, level, byKey)
		byKey[p.Key] = t.ID
		ids = append(ids, t.ID)
		children = append(children, t)
	}

	batch := Batch{under.ID, children}
	if under == &epic {
		epic.Children = children
		batch = Batch{Tasks: []*Task{&epic}}
	}
	if err = store.AddAll([]Batch{batch}); err == nil {
		err = b.logAdded(batch.Tasks...)
	}
	if err != nil {
		return "", nil, errors.Join(err, b.rollBack(batch.Tasks, under))
	}
	return under.ID, ids, nil
}

func newID() core.ItemID { return core.ItemID(uuid.NewString()) }

func proposedTask(p core.ProposedTask, level Level, ids map[string]core.ItemID) *Task {
	t := &Task{
		ID: newID(), Level: level, Status: Pending,
		Title: p.Title, Description: p.Description, Criteria: p.Criteria, Priority: Priority(p.Priority),
	}
	for _, key := range p.DependsOn {
		t.BlockedBy = append(t.BlockedBy, ids[key])
	}
	if p.Tier != "" {
		t.Run, _ = json.Marshal(map[string]string{"tier": p.Tier})
	}
	return t
}

// rollBack deletes the new items that were saved, and completes their parent again if they had reopened it.
func (b *Backlog) rollBack(added []*Task, parent *Task) error {
	var errs []error
	move := func(id core.ItemID, to Status) {
		if _, err := b.Update(UpdateRequest{Ref: string(id), Change: Change{Status: &to}, Force: true}); err != nil && !errors.Is(err, ErrNoTask) {
			errs = append(errs, fmt.Errorf("undo the change to %q: %w", id, err))
		}
	}
	for _, t := range slices.Backward(added) {
		move(t.ID, Deleted)
	}
	if parent.Status == Completed {
		move(parent.ID, Completed)
	}
	return errors.Join(errs...)
}
