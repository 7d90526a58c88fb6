package engine

import (
	"cmp"
	"context"
	"errors"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// Consultation is a slot in which an agent that only reads answers questions that belong to no attempt.
type Consultation struct {
	use    *slotUse
	record *journal.Record
}

// Consult readies a slot at a position, with no packages. The calls' usage goes on record, which the caller saves.
// Consult needs only the run's ID, Repo, Slots, Limits, Price and Journal, and no Prepare.
// The caller closes the consultation.
func (r *Run) Consult(ctx context.Context, at slot.Position, record *journal.Record) (*Consultation, error) {
	r.shared = newShared(r.Secrets)
	use, err := r.take(ctx, r.Slots.forAgent(1), &Progress{})
	if err != nil {
		return nil, err
	}
	if err = use.CheckOut(ctx, at, nil); err == nil {
		err = use.BeginWork(slot.Label{Title: record.TaskTitle, Reason: "crash", Attempt: record.ID})
	}
	if err != nil {
		use.done()
		return nil, err
	}
	return &Consultation{use, record}, nil
}

// Ask makes one call. A call that fails has an outcome and an error.
func (c *Consultation) Ask(ctx context.Context, worker Worker, request agent.Request) (agent.Reply, core.Outcome, error) {
	r, record := c.use.run, c.record
	reply, err := agent.Run(ctx, worker.Agent, c.use.completeRequest(request, worker))
	record.Model = cmp.Or(reply.Model, worker.Model)
	record.Weight = worker.Weight(cmp.Or(worker.Model, reply.Model))
	record.Turns += reply.Turns
	record.DeniedCommands = append(record.DeniedCommands, reply.Denied...)
	usage, estimated := r.priced(reply.Usage, record.Model)
	record.AddCall(journal.Call{Agent: worker.Agent.Name(), Model: record.Model, Usage: usage, Estimated: estimated})
	if err == nil {
		return reply, "", nil
	}
	failed := r.classify(ctx, worker.Agent.Name(), err)
	if !failed.reset.IsZero() {
		failed.detail += "\nThe limit resets at " + failed.reset.Local().Format("15:04 on Jan 2") + "."
	}
	return reply, failed.outcome, errors.New(failed.detail)
}

// Close shelves whatever the agent has changed all the same, and releases the slot.
func (c *Consultation) Close(ctx context.Context) error {
	use, at := c.use, c.use.Position()
	defer use.done()
	read := slot.Work{Tree: at.Tree, Commit: at.Head}
	if at.Tree != at.HeadTree {
		var err error
		if read.Commit, err = use.run.Repo.CommitTree(ctx, git.NewCommit{Tree: at.Tree, Parent: at.Head, Message: "What the agent read", ByHench: true}); err != nil {
			return err
		}
	}
	return use.shelveChanges(ctx, read, "Files that changed during a plan")
}
