package cli

import (
	"context"
	"os"
	"time"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/ui"
)

// following is this process's work of showing a fleet's run and collecting its records.
type following struct {
	setup    *run.Setup
	follower *fleet.Follower
	asJSON   bool
	began    time.Time // zero for a run that this process starts
}

// newFollowing prepares to follow the link's run, and fills in the set-up from that run's spec.
func newFollowing(ctx context.Context, s *run.Setup, l *link, asJSON bool) (*following, error) {
	p := s.Project
	p.Tasks = l.spec.Tasks
	b, err := p.OpenBacklog(project.WriteBacklog)
	if err != nil {
		return nil, err
	}
	follower := &fleet.Follower{
		Store: l.store, Broker: l.broker, Spec: l.spec, Records: s.Records(), Backlog: b, Dir: p.FleetDir(), Now: s.Clock.Now,
		Notes: func() []fleet.Note { return notesOf(s) }, Lessons: s.Lessons,
	}
	if err := follower.Unlock(ctx); err != nil {
		return nil, exit.Refuse(err)
	}
	s.Engine.FindSecrets(ctx, git.Hash(l.spec.Start.Base))
	s.Start = l.spec.Start
	s.Engine.ID = l.spec.Start.RunID
	s.Engine.Limits.Run = l.spec.MaxTime
	s.Origin.Tasks = p.PinTasks(b)
	s.Origin.Journal = p.JournalPath(s.Engine.ID)
	return &following{setup: s, follower: follower, asJSON: asJSON}, exit.Refuse(p.HideOwnFiles())
}

// follow shows the run until it ends. If first is not nil, it is sent to the run at the start.
func (f *following) follow(ctx context.Context, first *core.Halt) (run.Result, error) {
	s := f.setup
	if err := os.RemoveAll(s.Origin.Journal); err != nil { // the follower writes the journal again from the remote
		return run.Result{}, exit.Refusef("start the run's journal afresh: %w", err)
	}
	loop := func(ctx context.Context, _ core.State, controls <-chan core.Event) (core.State, error) {
		f.follower.Journal = s.Engine.Journal
		return f.follower.Follow(ctx, first, controls)
	}
	return run.Driver{Loop: loop, Rows: f.notReadyRows, Decisions: f.decisions, JSON: f.asJSON, Began: f.began}.Drive(ctx, s)
}

// notesOf returns the steering notes for the fleet's run. It leaves out those that are held for another backlog's tasks or for a goal.
func notesOf(s *run.Setup) (notes []fleet.Note) {
	for _, note := range s.Notes() {
		if task := core.ItemID(note.Task); !note.IsHeld() || note.IsFor(s.Work(task)) {
			notes = append(notes, fleet.Note{Task: task, Text: note.Text})
		}
	}
	return notes
}

// tasksLeft reads the backlog as the run has left it.
func (f *following) tasksLeft() (*backlog.Source, error) {
	opts := f.follower.Spec.Options
	opts.Task = ""
	opts.ResetDeferred = false
	source, _, err := readTasks(f.setup.Project, opts)
	return source, err
}

func (f *following) notReadyRows() []ui.Row {
	source, err := f.tasksLeft()
	if err != nil {
		return nil
	}
	return run.NotReadyRows(source)
}

func (f *following) decisions() []backlog.Decision {
	source, err := f.tasksLeft()
	if err != nil {
		return nil
	}
	return run.Decisions(f.setup, source)
}

// attach follows a run that another process has started.
func attach(ctx context.Context, s *run.Setup, l *link, first *core.Halt, asJSON bool) (run.Result, error) {
	if prefix := l.spec.Options.Prefix; prefix != s.Project.Prefix {
		return run.Result{}, exit.Refusef("the run on %s is for the project in ./%s\nGive the command there.", l.branch, prefix)
	}
	f, err := newFollowing(ctx, s, l, asJSON)
	if err != nil {
		return run.Result{}, err
	}
	f.began = l.spec.Began
	return f.follow(ctx, first)
}
