package cli

import (
	"context"
	"os"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/app/run"
	"hench/internal/app/sample"
	"hench/internal/demo"

	"github.com/spf13/pflag"
)

// mockGoal runs a scripted agent toward the sample's objective, in a temporary repo that it deletes afterwards.
func (a *App) mockGoal(ctx context.Context, flags *pflag.FlagSet) error {
	dir, err := os.MkdirTemp("", "hench-mock-")
	if err != nil {
		return exit.Refuse(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	p, err := sample.Make(ctx, dir)
	if err != nil {
		return exit.Refusef("make the sample repo: %w", err)
	}
	s, err := a.setUp(p, goalDefaults(), flags, agents.Goal)
	if err != nil {
		return err
	}
	defer s.Close()
	s.Settings.Worktree = false
	s.Settings.Parallel = 1
	s.State.Policy.Push = false
	if err := sample.Play(s, demo.GoalScript()); err != nil {
		return exit.Refuse(err)
	}
	return a.runGoal(ctx, s, run.GoalRequest{Objective: demo.Objective, StopWhen: new(demo.StopWhen)})
}
