package cli

import (
	"context"
	"fmt"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/engine"
)

// storeReadOnce spares a dry run, which is over in a moment, a look at every file for each question that it asks.
type storeReadOnce struct {
	*rex.Store
	load func() (*backlog.Contents, error)
}

func (s storeReadOnce) Load() (*backlog.Contents, error) { return s.load() }

func (s *session) printBrief(ctx context.Context, source *backlog.Source) error {
	if err := s.chooseGate(); err != nil {
		s.warn(fmt.Sprintf("a real run would be refused: %v", err))
	}
	selection, err := source.Next(nil)
	if selection == nil {
		return err
	}
	plan, err := s.planItem(selection)
	if err != nil {
		s.warn(fmt.Sprintf("a real run would be refused: %v", err))
	}
	item := selection.Item
	attempt := &engine.Attempt{Context: plan.Context, Item: item, Number: item.Failures + 1, Gate: s.start.GateCommand}
	if head, err := s.project.repo.Resolve(ctx, "HEAD"); err == nil && head != "" { // a new repo has none
		attempt.Gate = engine.WithBase(attempt.Gate, head)
	}
	if len(plan.Workers) > 0 {
		attempt.Agent = plan.Workers[0].Agent.Name()
	}
	assignment, err := source.Assign(attempt)
	if err != nil {
		return err
	}
	if s.asJSON {
		return s.printJSON(struct {
			ID    string `json:"id"`
			Title string `json:"title"`
			Brief string `json:"brief"`
		}{string(item.ID), item.Title, assignment.Prompt})
	}
	s.printf("%s", assignment.Prompt)
	return nil
}
