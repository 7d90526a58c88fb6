package run

import (
	"context"
	"errors"
	"fmt"

	"hench/internal/app/agents"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/deliver"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/slot"
)

// Tasks is a backlog whose statuses change with the work that lands.
type Tasks struct {
	Backlog  *backlog.Backlog
	Source   engine.Source // nil for a workflow that takes no task
	Statuses deliver.Statuses
}

// Start gives the engine its slots and its delivery, for the branch that the checkout is on. Tasks is nil where no status changes.
func (c *Checkout) Start(ctx context.Context, tasks *Tasks) (err error) {
	s, lent := c.setup, c.setup.Settings.LendsCheckout()
	state := project.RunState{
		ID: s.Engine.ID, Checkout: s.Project.Repo.Root, Results: c.results.Root, Prefix: s.Project.Prefix, Confined: agents.Confined(s.Settings),
		Journal: s.Origin.Journal, Goal: s.Origin.Goal, Tasks: s.Origin.Tasks, Branch: c.state.Branch, Backlog: c.options.Backlog,
		Revision: s.Start.Revises != "", PullRequests: s.Start.PullRequests,
	}
	if !lent {
		if state.Slots, err = s.SlotsDir(); err != nil {
			return err
		}
	}
	if c.recovery, err = s.Project.StartRecoveryFile(state); err != nil {
		return err
	}

	c.target = &deliver.Local{Checkout: c.results, Keeper: c.keeper, Lent: lent, Tell: s.Notices.tellOf}
	c.target.SetBranch(c.state.Branch)
	if s.Engine.Plan != nil { // an undo has no agent's work to lose, so it needs no waiting branch
		c.target.Waiting = git.Branch(fmt.Sprintf("%s%.8s", deliver.WaitingBranch, s.Engine.ID))
	}
	if tasks != nil {
		if err := c.openBacklog(ctx, tasks); err != nil {
			return err
		}
	}
	if lent {
		c.options.Checkout = c.results
		if s.Engine.Slots.Pool, err = slot.Lend(ctx, c.options, c.keeper); err != nil {
			return fmt.Errorf("use your checkout as the slot: %w", err)
		}
	} else {
		s.useSlots(state.Slots, c.options)
	}
	c.closers = append(c.closers, s.closeSlots)

	delivery := &deliver.Branch{
		Repo: s.Project.Repo, Target: c.target, Backlog: c.backlog, Sign: s.Engine.GitConfig().Sign, Note: c.recovery.NoteLanding, Publish: c.push,
	}
	generated, err := s.Engine.Slots.Pool.Generated(ctx, c.state.Head)
	delivery.SetGenerated(generated)
	s.Engine.Delivery = delivery
	return err
}

// openBacklog lets the landings write the backlog, wherever its files have to be.
func (c *Checkout) openBacklog(ctx context.Context, tasks *Tasks) error {
	s, p := c.setup, c.setup.Project
	c.backlog = &deliver.Backlog{
		Source: tasks.Source, Statuses: tasks.Statuses, Paths: c.options.Backlog, Checkout: p.Repo,
		Branch: c.state.Branch, Copy: p.BacklogCopy(), OnShelf: s.Notices.tellOfShelf,
		MoveTo: func(root string) error {
			moved, err := p.WithBacklogIn(root).OpenBacklog(project.ReadBacklog)
			if err == nil {
				tasks.Backlog.Store = moved.Store
			}
			return err
		},
	}
	switch {
	case c.results != p.Repo || len(c.backlog.Paths) == 0 || c.state.Branch == "": // no commit holds the backlog
		return nil
	case s.Settings.LendsCheckout():
		return c.keepBacklogFromAgents(ctx)
	default:
		c.backlog.Target = c.target
		c.closers = append(c.closers, c.backlog.Close)
		return nil
	}
}

// keepBacklogFromAgents has the run use a copy of the backlog while the checkout is lent,
// since agents can write the user's files then.
func (c *Checkout) keepBacklogFromAgents(ctx context.Context) error {
	b := c.backlog
	user, copied := b.Checkout.Root, b.Copy.Repo.Root
	err := b.Copy.Fill(ctx, c.state.Head, user, b.Paths)
	if err != nil {
		return errors.Join(err, b.Copy.Remove())
	}
	c.closers = append(c.closers, func(context.Context) error {
		if err := deliver.Mirror(copied, user, deliver.FilesAt(b.Paths, copied, user)); err != nil {
			return err
		}
		return errors.Join(b.MoveTo(user), b.Copy.Remove())
	})
	return b.UseCopy()
}

// push pushes a commit. It uses a keeper of its own, since it runs beside the other commands.
func (c *Checkout) push(ctx context.Context, branch git.Branch, commit git.Hash) error {
	if err := c.startPusher(ctx); err != nil {
		return err
	}
	return c.results.Push(ctx, c.pusher, branch, commit)
}

func (c *Checkout) startPusher(ctx context.Context) (err error) {
	if c.pusher == nil {
		c.pusher, err = slot.StartPusher(ctx, c.results, c.writable())
	}
	return err
}
