package run

import (
	"hench/internal/app/exit"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/secret"
	"hench/internal/ui"
)

// Result is what came of a request. At most one field is set, and none if the user chose to quit.
type Result struct {
	Summary *Summary // set for a run that took place
	Idle    *Idle    // set if no task was ready
	Brief   *Brief   // set for a dry run
}

// Summary is how a run went.
type Summary struct {
	View      *ui.View
	Rows      []ui.Row // to show beside the view's own
	Decisions []backlog.Decision
	ExitCode  int
	GaveUp    bool
	Reason    string // why it ended, and what to do about that
	Failure   error  // what broke it, if anything did
	Journal   string // the journal's path
}

// Idle is a run that had nothing to start with.
type Idle struct {
	Waiting   []string // why the open tasks are not ready
	Decisions []backlog.Decision
	View      *ui.View // the view of a run in which nothing happened; nil for a dry run
}

// idleView returns the view of a run in which nothing happened, apart from any look at the forge.
func idleView(s *Setup, asPulls bool) *ui.View {
	view := ui.NewView()
	for _, event := range s.Notices.shown {
		if event.Kind == journal.PullChanged {
			view.Apply(secret.Redact(s.Engine.Secrets, event))
		}
	}
	view.Start = s.Start
	view.PullRequests = asPulls
	view.Ending = core.NothingReady
	view.Began = s.Clock.Now()
	view.Ended = view.Began
	return view
}

// Brief is what a task's agent would be told.
type Brief struct {
	ID    core.ItemID `json:"id"`
	Title string      `json:"title"`
	Text  string      `json:"brief"`
}

// ExitCode returns the exit code of a run with the given last state.
func ExitCode(state core.State) int {
	switch {
	case state.Ending == core.Terminate:
		return exit.Terminated
	case state.Ending == core.Interrupt:
		return exit.Interrupted
	case state.Ending.GaveUp() || state.Stuck > 0 || isUnpushed(state):
		return exit.Failed
	default:
		return exit.OK
	}
}
