package project

import (
	"context"
	"fmt"

	"hench/internal/app/console"
	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
	"hench/internal/engine"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/ui"
)

// recoverIfCrashed puts right what a dead run has left in the project's checkout, for a command that does not take it.
func (p *Project) recoverIfCrashed(ctx context.Context, con *console.Console) {
	if p.Repo == nil || !engine.Crashed(p.Repo) {
		return
	}
	lease, err := engine.Acquire(p.Repo, nil)
	if err != nil {
		return // whoever was quicker does it
	}
	defer lease.Close()
	if err := p.Recover(ctx, lease, con.Tell); err != nil {
		con.Warn(err.Error())
	}
}

// Recover puts right what a dead run has left in the checkout that lease holds, and tells of that.
func (p *Project) Recover(ctx context.Context, lease *engine.Lease, tell func(string)) error {
	recovery, err := lease.Recover(ctx, journal.RecordsIn(p.StateDir()), func(origin engine.Origin) (engine.Source, error) {
		return crashedSource(ctx, origin)
	})
	if recovery != nil {
		tell("The last run here did not finish; hench has put things right.")
		for _, shelf := range recovery.Shelves {
			tell(fmt.Sprintf("Its partial work is shelved as %s: %s", shelf.ID, ui.Clip(shelf.Title, 72)))
		}
	}
	return err
}

func crashedSource(ctx context.Context, origin engine.Origin) (engine.Source, error) {
	if origin.Goal != "" {
		return goal.Crashed(origin.Goal), nil
	}
	p, err := Find(ctx, origin.Dir)
	if err != nil {
		return nil, err
	}
	if origin.Tasks != "" {
		store, err := taskfile.Recover(p.taskFiles(), origin.Tasks)
		if err != nil {
			return nil, err
		}
		return backlog.NewSource(p.backlogOf(store), backlog.Options{Prefix: p.Prefix})
	}
	p.Tasks = p.Layout.Rex
	b, err := p.OpenBacklog(CreateBacklog) // the agent may have deleted one that was never committed
	if err != nil {
		return nil, err
	}
	return backlog.NewSource(b, backlog.Options{Prefix: p.Prefix})
}
