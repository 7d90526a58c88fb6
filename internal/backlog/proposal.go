package backlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hench/internal/core"
	"hench/internal/shell"
)

// CheckProposal names every fault in an agent's tasks. If there is none, it returns them with each after those
// that it depends on, and with their places in that order, from 1, as their keys and dependencies.
func CheckProposal(proposed []core.ProposedTask) (ordered []core.ProposedTask, faults []string) {
	if len(proposed) == 0 {
		return nil, []string{"there is no task"}
	}
	if len(proposed) > core.MaxProposed {
		return nil, []string{fmt.Sprintf("there are more than %d tasks", core.MaxProposed)}
	}
	p := proposal{tasks: slices.Clone(proposed), needs: make([][]int, len(proposed)), firstIndex: 1}
	for i := range p.tasks {
		p.tidy(i)
	}
	for i := range p.tasks {
		p.checkFields(i)
		p.link(i)
	}
	order := p.sort()
	if len(p.faults) > 0 {
		return nil, p.faults
	}
	key := func(i int) string { return strconv.Itoa(slices.Index(order, i) + 1) }
	for _, i := range order {
		t := p.tasks[i]
		t.Key, t.DependsOn = key(i), []string{}
		for _, needed := range p.needs[i] {
			t.DependsOn = append(t.DependsOn, key(needed))
		}
		ordered = append(ordered, t)
	}
	return ordered, nil
}

// proposal is a list of tasks under check.
type proposal struct {
	tasks      []core.ProposedTask
	needs      [][]int // for each task, the places of those that it depends on
	firstIndex int     // the number by which its author names the first task
	faults     []string
}

func (p *proposal) fault(i int, format string, args ...any) {
	p.faults = append(p.faults, fmt.Sprintf("task %d (%q) ", i+1, p.tasks[i].Title)+fmt.Sprintf(format, args...))
}

func (p *proposal) tidy(i int) {
	t := &p.tasks[i]
	t.Key, t.Title, t.Priority = oneLine(t.Key), oneLine(t.Title), cmp.Or(t.Priority, string(Medium))
	t.Criteria = slices.DeleteFunc(append([]string{}, t.Criteria...), func(c string) bool { return strings.TrimSpace(c) == "" })
	if slices.Contains(t.DependsOn, "0") {
		p.firstIndex = 0
	}
}

func (p *proposal) checkFields(i int) {
	t := p.tasks[i]
	if t.Title == "" {
		p.fault(i, "has no title")
	} else if first := p.titled(t.Title); first != i {
		p.fault(i, "has the same title as task %d", first+1)
	}
	if first := p.keyed(t.Key); t.Key != "" && first != i {
		p.fault(i, "has the same key as task %d", first+1)
	}
	if !slices.Contains(Priorities(), Priority(t.Priority)) {
		p.fault(i, "has the priority %q, which is not one of %v", t.Priority, Priorities())
	}
	if t.Tier != "" && !slices.Contains(core.Tiers(), t.Tier) {
		p.fault(i, "has the tier %q, which is not one of %v", t.Tier, core.Tiers())
	}
}

func (p *proposal) link(i int) {
	for _, ref := range p.tasks[i].DependsOn {
		if ref = oneLine(ref); ref == "" {
			continue
		}
		switch needed := p.find(ref); {
		case needed < 0 || needed >= len(p.tasks):
			p.fault(i, "depends on %q, which is no task of the plan", ref)
		case !slices.Contains(p.needs[i], needed):
			p.needs[i] = append(p.needs[i], needed)
		}
	}
}

// find returns the place of the task with a key, a title or an index. It may be out of range.
func (p *proposal) find(ref string) int {
	if i := p.keyed(ref); i >= 0 {
		return i
	}
	if i := p.titled(ref); i >= 0 {
		return i
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(ref, "#")); err == nil {
		return n - p.firstIndex
	}
	return -1
}

func (p *proposal) keyed(key string) int {
	return slices.IndexFunc(p.tasks, func(t core.ProposedTask) bool { return strings.EqualFold(t.Key, key) })
}

func (p *proposal) titled(title string) int {
	return slices.IndexFunc(p.tasks, func(t core.ProposedTask) bool { return strings.EqualFold(t.Title, title) })
}

// sort returns the tasks' places, each after those that it needs, and notes the cycles.
func (p *proposal) sort() (order []int) {
	var path []int
	var visit func(i int)
	visit = func(i int) {
		if at := slices.Index(path, i); at >= 0 {
			var cycle strings.Builder
			for _, member := range path[at:] {
				fmt.Fprintf(&cycle, "%d → ", member+1)
			}
			p.fault(i, "is in a cycle of dependencies: %s%d", &cycle, i+1)
			return
		}
		if slices.Contains(order, i) {
			return
		}
		path = append(path, i)
		for _, needed := range p.needs[i] {
			visit(needed)
		}
		path, order = path[:len(path)-1], append(order, i)
	}
	for i := range p.tasks {
		visit(i)
	}
	return order
}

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
		byKey[tasks[i].Key], ids, added = id, append(ids, id), append(added, id)
	}
	if err != nil {
		return "", nil, errors.Join(err, b.takeBack(added, before))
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
