package taskfile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// link resolves each dependency, which may be an id, a title or the id of a step.
func (r *listReader) link() {
	type scoped struct {
		group *item
		name  core.ItemID
	}
	named, doneSteps := map[scoped]*item{}, map[core.ItemID]bool{}
	for _, it := range r.tasks {
		named[scoped{name: core.ItemID(it.Title)}] = it
		for _, step := range r.stepsOf(it.record) {
			id := it.ID + "." + core.ItemID(step.text("id"))
			status, _ := r.stepStates.of(step)
			named[scoped{name: id}] = it
			doneSteps[id] = status == backlog.Completed
		}
	}
	for _, it := range r.items {
		if it.record != nil {
			named[scoped{it.parent, core.ItemID(it.record.text(it.record.first(r.idKeys)))}] = it
		}
		named[scoped{name: it.ID}] = it
		delete(doneSteps, it.ID)
	}

	var some, refer bool
	for _, it := range r.tasks {
		it.BlockedBy = slices.DeleteFunc(it.BlockedBy, func(name core.ItemID) bool {
			if rankIn(" none na", fold(string(name))) >= 0 && named[scoped{name: name}] == nil {
				return true
			}
			other := cmp.Or(named[scoped{it.parent, name}], named[scoped{name: name}])
			isDone, isStep := doneSteps[name]
			some = true
			refer = refer || other != nil || strings.ContainsAny(string(name), "0123456789") && !strings.Contains(string(name), " ")
			if other != nil && !isDone && (!isStep || other != it) && !it.isUnder(other) { // a step is done with its task
				it.waitsFor = append(it.waitsFor, other)
			}
			return other != nil
		})
	}
	if some && !refer { // the dependencies name no task, so they are prose or packages
		for _, it := range r.tasks {
			it.BlockedBy = nil
			it.Body = paragraphs(it.Body, it.record.sections(r.keys.blockedBy))
		}
		r.keys.blockedBy = ""
	}
}

// order ranks the tasks by parallel group, or else by priority.
// Each task waits for those before it, unless the list states its dependencies or has only status words, as a tracker's list does.
func (r *listReader) order() {
	groupKey, priorityKey := r.names["parallelgroup"], r.names["priority"]
	inWords := slices.ContainsFunc(r.tasks, func(it *item) bool { return priorityWord(it.record.text(priorityKey)) != "" })
	ranks := make(map[*item]float64, len(r.tasks))
	for _, it := range r.tasks {
		ranks[it] = priorityRank(it.record.text(priorityKey), inWords)
		it.Priority = cmp.Or(priorityWord(it.record.text(priorityKey)), backlog.Medium)
		if groupKey != "" {
			var err error
			if ranks[it], err = strconv.ParseFloat(cmp.Or(it.record.text(groupKey), "0"), 64); err != nil && !it.Status.Closed() {
				r.blockUnknown(it, groupKey, "a number")
			}
		}
	}
	ranked := slices.DeleteFunc(r.rank(func(a, b *item) int { return cmp.Compare(ranks[a], ranks[b]) }), func(it *item) bool { return !it.IsUnit() })

	staged := groupKey != "" || r.keys.blockedBy == "" && len(r.states.flags) > 0
	stage := 0
	for i, it := range ranked {
		tied := i > 0 && ranks[it] == ranks[ranked[i-1]]
		switch {
		case staged:
			if groupKey == "" || !tied {
				stage++
			}
			it.Stage = stage
		case inWords:
		case tied:
			it.Priority = ranked[i-1].Priority
		case ranks[ranked[0]] != ranks[ranked[len(ranked)-1]]:
			it.Priority = backlog.Priorities()[1+3*i/len(ranked)] // high, medium or low, by thirds
		}
	}
	if !staged && r.names.first("dependson dependencies") == "" {
		r.keys.blockedBy = cmp.Or(r.keys.blockedBy, "dependencies")
	}
	if !staged && (inWords || priorityKey == "") {
		r.keys.priority = cmp.Or(priorityKey, "priority")
	}
}

func priorityWord(text string) backlog.Priority {
	switch fold(text) {
	case "critical", "urgent", "highest":
		return backlog.Critical
	case "high", "must", "musthave":
		return backlog.High
	case "medium", "normal", "should", "shouldhave":
		return backlog.Medium
	case "low", "lowest", "could", "couldhave", "nicetohave":
		return backlog.Low
	default:
		return ""
	}
}

// priorityRank returns the rank of a priority that is a number, "P1" or a word.
// A task with no priority goes last among numbers, and counts as medium among words.
func priorityRank(text string, inWords bool) float64 {
	if number, err := strconv.ParseFloat(strings.TrimLeft(text, "pP"), 64); err == nil {
		return number
	}
	if inWords {
		return float64(slices.Index(backlog.Priorities(), cmp.Or(priorityWord(text), backlog.Medium)))
	}
	return math.Inf(1)
}
