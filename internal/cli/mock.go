package cli

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"hench/internal/demo"
)

// mockGoal runs the real engine toward a made-up objective, in a repo that it then deletes.
func (a *app) mockGoal(ctx context.Context, flags *pflag.FlagSet) error {
	dir, err := os.MkdirTemp("", "hench-mock-")
	if err != nil {
		return refuse(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	p, err := makeSample(ctx, dir)
	if err != nil {
		return refusef("make the sample repo: %w", err)
	}
	s, err := a.newSession(p, goalDefaults(), flags)
	if err != nil {
		return err
	}
	defer s.close()
	s.settings.Worktree, s.state.Policy.Push = false, false
	s.playScript(demo.GoalScript())
	return s.runGoal(ctx, demo.Objective, goalFlags{stopWhen: new(demo.StopWhen)})
}
