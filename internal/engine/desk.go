package engine

import (
	"context"
	"errors"
	"time"

	"hench/internal/core"
	"hench/internal/git"
)

// deskName names the worktree that stands in for the user's checkout on a fleet's worker.
const deskName = "desk"

// OpenDesk readies a run for errands, and returns the project's folder at its desk: the worktree in which the source is read and work lands.
// The checkout of Workspace is left alone. The caller closes the desk.
func (r *Run) OpenDesk(ctx context.Context, tip git.Hash) (string, error) {
	r.open()
	desk, err := r.Pool.make(ctx, r, deskName)
	if err != nil {
		return "", err
	}
	r.trunk, r.Lease, r.deskView = desk, desk.lease, tip
	return desk.dir, desk.ws.Mirror(ctx, tip, tip)
}

// CloseDesk ends what runs in the pool, once no errand is under way. ClearPool then removes it.
func (r *Run) CloseDesk() (err error) {
	for _, lease := range r.Pool.leases {
		err = errors.Join(err, lease.Close())
	}
	return err
}

// atDesk runs a command that needs the source's files as the branch has them.
func (j *job) atDesk(ctx context.Context, command func() (core.Event, error)) (core.Event, error) {
	j.deskMu.Lock()
	defer j.deskMu.Unlock()
	e, desk := j.errand, j.trunk
	if err := j.mirror(ctx); err != nil {
		return nil, err
	}
	if err := j.openSource(desk); err != nil {
		return nil, err
	}
	event, err := command()
	if desk.ws.Tip() != e.Tip {
		e.Landed, j.deskView = desk.ws.Tip(), desk.ws.Tip()
	}
	if err = errors.Join(err, j.closeSource(ctx, desk)); err != nil {
		j.deskView = ""
	} else if e.Edited != "" {
		j.deskView = e.Edited
	}
	return event, err
}

// updateDesk keeps the code that briefs tell of from falling far behind, on a machine that has had no command for its desk.
func (j *job) updateDesk(ctx context.Context) error {
	j.deskMu.Lock()
	defer j.deskMu.Unlock()
	if j.Clock.Now().Sub(j.deskMoved) < time.Minute {
		return nil
	}
	return j.mirror(ctx)
}

// mirror has the desk hold what the errand takes for the branch.
func (j *job) mirror(ctx context.Context) error {
	e, ws := j.errand, j.trunk.ws
	j.deskMoved = j.Clock.Now()
	if ws.Tip() == e.Tip && j.deskView == e.View {
		return nil
	}
	j.deskView = ""
	err := ws.Mirror(context.WithoutCancel(ctx), e.Tip, e.View)
	if err == nil {
		j.deskView = e.View
	}
	return err
}
