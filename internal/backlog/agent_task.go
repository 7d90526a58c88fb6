package backlog

import (
	"fmt"
	"slices"
	"strings"

	"hench/internal/core"
)

// AgentTask lets the tools of an agent change the task that the agent is working on.
type AgentTask struct {
	Backlog *Backlog
	ID      core.ItemID
}

// SetStatus changes the task's status, or holds its completion for the gate.
func (t AgentTask) SetStatus(status, resolutionType, detail string) (string, error) {
	change := Change{Status: new(Status(status))}
	switch *change.Status {
	case Completed:
		if resolutionType != "" {
			change.ResolutionType = &resolutionType
		}
		if detail != "" {
			change.ResolutionDetail = &detail
		}
	case Failing:
		change.FailureReason = &detail
	case Pending, InProgress:
		return "The task is in progress.", nil
	case Deferred, Blocked:
	default:
		return "", fmt.Errorf("%q is not a status that an agent may give", status)
	}
	updated, err := t.Backlog.Update(UpdateRequest{Ref: string(t.ID), Change: change, ByAgent: true})
	if updated.Proposed {
		return ProposedNotice, err
	}
	if updated.Held {
		return "The completion is held until the gate has passed. Finish with your result.", err
	}
	return fmt.Sprintf("The task is now %s.", updated.Status), err
}

// Log adds an entry about the task to the execution log.
func (t AgentTask) Log(event, detail string) error {
	if ChangesBacklog(event) || strings.TrimSpace(event) == "" {
		event = "agent_note"
	}
	_, err := t.Backlog.Note(string(t.ID), LogEntry{Event: event, Detail: detail}, true)
	return err
}

// AddSubtask adds a subtask and returns its id. The task then stays open until the subtask is completed.
func (t AgentTask) AddSubtask(title, description, priority string) (string, error) {
	if priority != "" && !slices.Contains(Priorities(), Priority(priority)) {
		return "", fmt.Errorf("%q is not a priority; use critical, high, medium or low", priority)
	}
	id, err := t.Backlog.Add(string(t.ID), Task{Title: title, Description: description, Priority: Priority(priority), Level: LevelSubtask})
	return string(id), err
}
