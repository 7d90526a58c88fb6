package run

import (
	"context"
	"fmt"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/control"
	"hench/internal/engine"
)

// storeReadOnce reads a Rex store only once, for a dry run.
// Otherwise each question would check every file for changes.
type storeReadOnce struct {
	*rex.Store
	load func() (*backlog.Contents, error)
}

func (s storeReadOnce) Load() (*backlog.Contents, error) { return s.load() }

// nextBrief writes the brief of the task that a run would start with.
func nextBrief(ctx context.Context, s *Setup, source engine.Source, firstBlock []byte) (Result, error) {
	if err := s.FixGate(ctx, firstBlock); err != nil {
		s.Console.Warn(fmt.Sprintf("a real run would be refused: %v", err))
	}
	selection, err := source.Next(ctx, nil)
	if selection == nil {
		return Result{}, err
	}
	plan, err := s.Planner().ForItem(*selection)
	for _, warning := range plan.Warnings {
		s.Notices.Warn(warning)
	}
	if err != nil {
		s.Console.Warn(fmt.Sprintf("a real run would be refused: %v", err))
	}
	item := selection.Item
	attempt := engine.Attempt{Context: plan.Context, Item: item, Number: item.Failures + 1, Gate: s.Start.GateCommand}
	if head, err := s.Project.Repo.Resolve(ctx, "HEAD"); err == nil && head != "" { // a new repo has none
		attempt.Gate = engine.WithBase(attempt.Gate, head)
	}
	if len(plan.Workers) > 0 {
		attempt.Agent = plan.Workers[0].Agent.Name()
	}
	attempt.Guidance.Lessons = s.Lessons().ForBrief(s.Engine.Secrets)
	if board, err := control.BoardOf(s.Project.Repo.CommonDir); err == nil {
		attempt.Guidance.Notes = notesFor(s.Work(item.ID), board.NotesAt(s.Project.Layout.Root))
	}
	assignment, err := source.Assign(ctx, attempt)
	if err != nil {
		return Result{}, err
	}
	return Result{Brief: &Brief{ID: item.ID, Title: item.Title, Text: assignment.Prompt}}, nil
}
