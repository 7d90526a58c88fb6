package backlog

import (
	"slices"
	"strings"
	"time"
)

// Statuses lists every status.
func Statuses() []Status {
	return []Status{Pending, InProgress, Completed, Failing, Deferred, Blocked, Cancelled, Deleted}
}

// Priorities lists every priority, highest first.
func Priorities() []Priority { return []Priority{Critical, High, Medium, Low} }

// Levels lists every level, outermost first.
func Levels() []Level { return []Level{LevelEpic, LevelFeature, LevelTask, LevelSubtask} }

// Resolutions lists the ways in which a task can have been completed.
func Resolutions() []string {
	return []string{"code-change", "config-override", "acknowledgment", "deferred", "unclassified"}
}

// Closed reports whether no more work is wanted on a task with this status.
func (s Status) Closed() bool { return s == Completed || s == Cancelled || s == Deleted }

// workable reports whether a task with this status may be handed to an agent.
func (s Status) workable() bool { return s == Pending || s == InProgress || s == Failing }

// setAside reports whether the status keeps a task's descendants from running too.
func (s Status) setAside() bool { return s == Blocked || s == Cancelled || s == Deleted }

// resettable reports whether --reset-deferred makes a task with this status pending.
func (s Status) resettable() bool { return s == Deferred || s == Failing }

// moves lists the other statuses that Rex lets a task with this status take without force.
func (s Status) moves() []Status {
	switch s {
	case Pending:
		return []Status{InProgress, Completed, Deferred, Blocked, Cancelled, Deleted}
	case InProgress:
		return []Status{Pending, Completed, Failing, Deferred, Blocked, Cancelled, Deleted}
	case Completed:
		return []Status{Failing, Deleted}
	case Failing:
		return []Status{Pending, InProgress, Deferred, Cancelled, Deleted}
	case Deferred:
		return []Status{Pending, InProgress, Blocked, Cancelled, Deleted}
	case Blocked:
		return []Status{Pending, InProgress, Deferred, Cancelled, Deleted}
	case Cancelled:
		return []Status{Pending}
	default:
		return nil
	}
}

// IsUnit reports whether t is at a level that agents work on. Epics and features only group.
func (t *Task) IsUnit() bool { return t.Level == LevelTask || t.Level == LevelSubtask }

func (t *Task) waitsForItsTime() bool {
	return !t.Status.Closed() && !t.NotBefore.IsZero() && t.NotBefore.After(time.Now())
}

func (t *Task) root() *Task {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

func (t *Task) within(ancestor *Task) bool {
	return t != nil && (t == ancestor || t.Parent.within(ancestor))
}

func (t *Task) hasOpenChild() bool {
	return slices.ContainsFunc(t.Children, func(child *Task) bool { return !child.Status.Closed() })
}

// Reworded reports whether a title has most of the words of an old one.
func Reworded(old, now string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" ~*_`.,:;()", r) })
	}
	had, has := words(old), map[string]bool{}
	for _, word := range words(now) {
		has[word] = true
	}
	lost := len(slices.DeleteFunc(slices.Clone(had), func(word string) bool { return has[word] }))
	return 2*lost <= len(had)
}
