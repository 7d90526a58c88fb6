package run

import (
	"context"

	"hench/internal/backlog"
	"hench/internal/pulls"
)

// FirstLook is how things stand as a run that makes pull requests begins.
type FirstLook struct {
	Manager *pulls.Manager
	Source  *backlog.Source
	First   *backlog.Task // the task that the run would start with; nil if there is nothing to do
}

// LookFirst makes the start-up checks and the first look at the forge, for a run whose work is done on other machines.
// It takes the forge's tokens out of the environment.
func (req BacklogRequest) LookFirst(ctx context.Context, s *Setup) (FirstLook, error) {
	defer s.Checkout.Release()
	r := &pullRun{BacklogRequest: req, setup: s}
	first, err := r.open(ctx)
	return FirstLook{Manager: r.manager, Source: r.source, First: first}, s.Engine.Secrets.Error(err)
}
