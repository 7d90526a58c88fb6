package brief

import "hench/internal/core"

// MaxNeighbours is how many neighbours a brief names.
const MaxNeighbours = 20

const (
	maxRequirements = 25
	maxEarlier      = 5
)

// TaskInput is everything that the brief for a task may hold. Empty parts are left out.
type TaskInput struct {
	ID            core.ItemID
	Title         string
	Description   string
	Body          string
	Criteria      []string
	Tags          []string
	Requirements  []string // the task's own first, and then the inherited ones
	FailureReason string   // from the backlog

	Backlog       []string // the paths of the backlog's files
	TaskFile      string   // empty for a Rex store
	TaskFileNotes string   // what that file says of all its tasks

	Parents    []Parent    // nearest first
	Neighbours []Neighbour // nearest first
	// MoreNeighbours is the number of neighbours that the caller left out.
	MoreNeighbours int
	Earlier        []Attempt // oldest first
	Answers        []Answer  // oldest first
	// UndoneCommit held earlier work on the task, which the user has reverted.
	UndoneCommit, UndoneReason string

	FromForge

	Checks   Checks
	Code     string // as the function Code returns it
	Workflow string // the project's instructions for agents
	Context  string // the context file's text
}

// Parent is an item that the task is a part of.
type Parent struct{ Level, Title, Description string }

// Neighbour is another task under the same parent.
type Neighbour struct{ Title, Status string }

// Answer is what the user has said to an agent's question.
type Answer struct{ Question, Answer string }

// Attempt is an earlier attempt that failed.
type Attempt struct {
	Outcome   core.Outcome
	Summary   string
	Learnings []string
	Detail    string
}

// Task returns the prompt for one attempt at a task. Its first part is the same
// for every task of a run, so that a provider can cache it.
func Task(in TaskInput) string {
	data := struct {
		TaskInput
		MoreRequirements, MoreEarlier int
		EditsWanted                   bool
		Lessons                       string
	}{TaskInput: in, EditsWanted: len(in.Earlier) > 0 && in.Earlier[len(in.Earlier)-1].Outcome == core.NoChange}

	data.Requirements, data.MoreRequirements = head(in.Requirements, maxRequirements)
	neighbours, dropped := head(in.Neighbours, MaxNeighbours)
	data.Neighbours, data.MoreNeighbours = neighbours, in.MoreNeighbours+dropped
	data.MoreEarlier = max(0, len(in.Earlier)-maxEarlier)
	data.Earlier = in.Earlier[data.MoreEarlier:]
	data.Lessons = lessonsSection(withoutOwn(in.Checks.Lessons, data.Earlier))
	if in.Pull != nil {
		return render("pull.tmpl", data)
	}
	return render("task.tmpl", data)
}

func head[T any](list []T, limit int) (kept []T, dropped int) {
	n := min(len(list), limit)
	return list[:n], len(list) - n
}
