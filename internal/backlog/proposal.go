package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hench/internal/commitmsg"
	"hench/internal/core"
)

// CheckProposal lists every fault in the tasks that a planner proposes.
// If there is none, it returns the tasks sorted so that each follows its dependencies.
// Their keys and dependencies are then positions in that order, from 1.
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
		t.Key = key(i)
		t.DependsOn = []string{}
		for _, needed := range p.needs[i] {
			t.DependsOn = append(t.DependsOn, key(needed))
		}
		ordered = append(ordered, t)
	}
	return ordered, nil
}

// proposal is a list of proposed tasks that is being checked.
type proposal struct {
	tasks      []core.ProposedTask
	needs      [][]int // for each task, the indexes of its dependencies
	firstIndex int     // whether the planner counts its tasks from 0 or from 1
	faults     []string
}

func (p *proposal) fault(i int, format string, args ...any) {
	p.faults = append(p.faults, fmt.Sprintf("task %d (%q) ", i+1, p.tasks[i].Title)+fmt.Sprintf(format, args...))
}

func (p *proposal) tidy(i int) {
	t := &p.tasks[i]
	t.Key = commitmsg.OneLine(t.Key)
	t.Title = commitmsg.OneLine(t.Title)
	t.Priority = cmp.Or(t.Priority, string(Medium))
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
		ref = commitmsg.OneLine(ref)
		if ref == "" {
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

// find returns the index of the task that ref names by key, title or number. The index may be out of range.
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

// sort returns the indexes of the tasks, each after its dependencies. It adds a fault for each cycle.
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
