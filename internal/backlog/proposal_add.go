package backlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/shell"
)

// TakesProposals fails for another tool's task file, from which half a plan could not be taken out again.
func (v *View) TakesProposals() error {
	if file := v.File(); file != nil {
		return Refusef("the backlog is %s, which cannot hold a plan's epic and tiers\nConvert it first: hench task import %s", file.Name, shell.Quote(file.Name))
	}
	return nil
}

// AddProposal saves tasks as CheckProposal has returned them, under the item that parentRef names,
// or else under epic, which is new. It returns the ids of that parent and of the tasks.
// After a failure it takes out what it has added.
func (b *Backlog) AddProposal(parentRef string, epic Task, tasks []core.ProposedTask) (parent core.ItemID, ids []core.ItemID, err error) {
	v, err := b.View()
	if err == nil {
		err = v.TakesProposals()
	}
	if err != nil {
		return "", nil, err
	}
	var added []core.ItemID
	var before *Task
	if parentRef == "" {
		epic.Level = LevelEpic
		parent, err = b.Add("", epic)
		added = append(added, parent)
	} else if before, err = v.Find(parentRef); err == nil {
		parent = before.ID
	}
	byKey := map[string]core.ItemID{}
	for i := 0; i < len(tasks) && err == nil; i++ {
		var id core.ItemID
		id, err = b.Add(string(parent), proposedTask(tasks[i], byKey))
		byKey[tasks[i].Key] = id
		ids = append(ids, id)
	}
	if err != nil {
		return "", nil, errors.Join(err, b.takeBack(append(added, ids...), before))
	}
	return parent, ids, nil
}

func proposedTask(p core.ProposedTask, ids map[string]core.ItemID) Task {
	t := Task{Title: p.Title, Description: p.Description, Criteria: p.Criteria, Priority: Priority(p.Priority)}
	for _, key := range p.DependsOn {
		t.BlockedBy = append(t.BlockedBy, ids[key])
	}
	if p.Tier != "" {
		t.Run, _ = json.Marshal(map[string]string{"tier": p.Tier})
	}
	return t
}

// takeBack deletes new items, and closes their parent again if they had opened it.
func (b *Backlog) takeBack(added []core.ItemID, parent *Task) error {
	var errs []error
	move := func(id core.ItemID, to Status) {
		if _, err := b.Update(UpdateRequest{Ref: string(id), Change: Change{Status: &to}, Force: true}); err != nil {
			errs = append(errs, fmt.Errorf("undo the change to %q: %w", id, err))
		}
	}
	for _, id := range slices.Backward(added) {
		if id != "" {
			move(id, Deleted)
		}
	}
	if parent != nil && parent.Status == Completed {
		move(parent.ID, Completed)
	}
	return errors.Join(errs...)
}
