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
	First   *backlog.Task // that the run would start with; nil if there is nothing to do
}

// LookFirst makes the checks and the first look of a run whose work is done elsewhere. It takes the tokens out of the environment.
func (req BacklogRequest) LookFirst(ctx context.Context, s *Setup) (FirstLook, error) {
	defer s.Checkout.Release()
	r := &pullRun{BacklogRequest: req, setup: s}
	first, err := r.open(ctx)
	return FirstLook{Manager: r.manager, Source: r.source, First: first}, s.Engine.Secrets.Error(err)
}
