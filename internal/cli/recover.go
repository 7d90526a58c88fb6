package cli

import (
	"context"
	"fmt"

	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
	"hench/internal/engine"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/ui"
)

// recoverIfCrashed puts right what a dead run has left in the project's checkout, for a command that does not take it.
func (a *app) recoverIfCrashed(ctx context.Context, p *project) {
	if p.repo == nil || !engine.Crashed(p.repo) {
		return
	}
	lease, err := engine.Acquire(p.repo, nil)
	if err != nil {
		return // whoever was quicker does it
	}
	defer lease.Close()
	if err := p.recover(ctx, lease, a.tell); err != nil {
		a.warn(err.Error())
	}
}

func (p *project) recover(ctx context.Context, lease *engine.Lease, tell func(string)) error {
	recovery, err := lease.Recover(ctx, journal.RecordsIn(p.stateDir()), func(origin engine.Origin) (engine.Source, error) {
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
	p, err := findProject(ctx, []string{origin.Dir})
	if err != nil {
		return nil, err
	}
	if origin.Tasks != "" {
		store, err := taskfile.Recover(p.taskFiles(), origin.Tasks)
		if err != nil {
			return nil, err
		}
		return backlog.NewSource(p.backlogOf(store), backlog.Options{Prefix: p.prefix})
	}
	p.tasks = p.layout.Rex
	b, err := p.openBacklog(createBacklog) // the agent may have deleted one that was never committed
	if err != nil {
		return nil, err
	}
	return backlog.NewSource(b, backlog.Options{Prefix: p.prefix})
}
