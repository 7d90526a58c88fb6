package fleet

import (
	"context"
	"errors"
	"fmt"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/deliver"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/pulls"
	"hench/internal/slot"
)

// remoteCommands carries out the commands of one request, on a worker that
// keeps nothing of the job between requests. A landing only makes its commit in
// this clone, and the caller pushes it.
type remoteCommands struct {
	Commands []core.Command  // each runs only if the one before was answered by Done
	Progress engine.Progress // execute brings it up to date
	run      *engine.Run     // a copy, with what is particular to these commands
	backlog  *remoteBacklog
	branch   git.Branch
	pulls    *pulls.Distributed // nil unless the run makes pull requests

	// execute sets the remaining fields.
	Landed    git.Hash
	Generated git.Hash // the branch's generated files, if the landing has changed them
	Shelves   []slot.Shelf
}

// execute runs the commands in the slot numbered place, and returns the answer
// to the last one that ran.
func (e *remoteCommands) execute(ctx context.Context, place int) (event core.Event, err error) {
	e.run.Slots.Only = place
	switch e.Commands[len(e.Commands)-1].(type) {
	case core.Work, core.Review:
		stop, err := e.backlog.serveAgent(e.run)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	for _, command := range e.Commands {
		e.Progress, event, err = e.run.Execute(ctx, command, e.Progress)
		if _, done := event.(core.Done); !done || err != nil {
			break
		}
	}
	return event, errors.Join(err, e.backlog.close(context.WithoutCancel(ctx), e.Progress.Item.ID))
}

// Find implements deliver.Target.
func (e *remoteCommands) Find(ctx context.Context) (place deliver.Place, err error) {
	place.Branch = e.branch
	place.Tip = e.backlog.tip
	if place.Tree, err = e.run.Repo.TreeOf(ctx, place.Tip); err != nil {
		return place, fmt.Errorf("read the branch %s: %w", e.branch, err)
	}
	return place, nil
}

// Move implements deliver.Target. It only notes the commit, since the push
// moves the branch.
func (e *remoteCommands) Move(_ context.Context, m deliver.Move) (final bool, err error) {
	e.Landed = m.To
	return false, nil
}

// KeepGenerated implements deliver.Target.
func (e *remoteCommands) KeepGenerated(_ context.Context, _ git.Branch, commit git.Hash) error {
	e.Generated = commit
	return nil
}

// remoteDelivery makes a landing's commit with the backlog's files in the target checkout.
type remoteDelivery struct {
	*deliver.Branch
	commands *remoteCommands
}

// Deliver implements engine.Delivery. A fleet makes no batches, so there is one landing.
func (d remoteDelivery) Deliver(ctx context.Context, landings []engine.Landing) (receipts []engine.Receipt, err error) {
	b := d.commands.backlog
	err = b.with(ctx, landings[0].Attempt.Item.ID, func(source *backlog.Source) error {
		d.Backlog = &deliver.Backlog{Statuses: source, Paths: b.paths, Checkout: d.Repo, Copy: b.target.Copy, MoveTo: func(string) error { return nil }}
		if err := d.Backlog.UseCopy(); err != nil {
			return err
		}
		if receipts, err = d.Branch.Deliver(ctx, landings); err == nil {
			b.landedAs(receipts[0].Commit)
		}
		return err
	})
	return receipts, err
}
