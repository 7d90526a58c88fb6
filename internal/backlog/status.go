package backlog

// Status is one of Rex's words for the state of a task.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Failing    Status = "failing"
	Deferred   Status = "deferred"
	Blocked    Status = "blocked"
	Cancelled  Status = "cancelled"
	Deleted    Status = "deleted"
)

// Priority ranks tasks.
type Priority string

// The priorities, highest first.
const (
	Critical Priority = "critical"
	High     Priority = "high"
	Medium   Priority = "medium"
	Low      Priority = "low"
)

// Level is a task's place in the hierarchy.
type Level string

// The levels, outermost first.
const (
	LevelEpic    Level = "epic"
	LevelFeature Level = "feature"
	LevelTask    Level = "task"
	LevelSubtask Level = "subtask"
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

// Workable reports whether a task with this status may be handed to an agent.
func (s Status) Workable() bool { return s == Pending || s == InProgress || s == Failing }

// setAside reports whether the status keeps both a task and its descendants from running.
func (s Status) setAside() bool { return s == Blocked || s == Cancelled || s == Deleted }

// resettable reports whether --reset-deferred makes a task with this status pending.
func (s Status) resettable() bool { return s == Deferred || s == Failing }

// moves lists the statuses to which Rex lets a task go from s without --force.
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
