package engine

import (
	"cmp"
	"context"
	"errors"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
)

// Consult makes one call that belongs to no attempt, and puts what it used on record, which the caller saves.
// Of the run, it needs only ID, Dir, Lease, Limits and Price. A call that fails has an outcome and an error.
func (r *Run) Consult(ctx context.Context, worker Worker, request agent.Request, record *journal.Record) (agent.Reply, core.Outcome, error) {
	request.Dir, request.Model, request.Access = r.Dir, worker.Model, worker.Access
	request.Runner, request.NewKeeper, request.Env = r.Lease.keeper, r.Lease.newKeeper, []string{"HENCH_RUN_ID=" + r.ID}
	request.Timeout, request.IdleTimeout, request.Secrets = r.Limits.Attempt, r.Limits.Idle, r.Secrets

	reply, err := agent.Run(ctx, worker.Agent, request)
	record.Model = cmp.Or(reply.Model, worker.Model)
	record.Weight, record.Turns = worker.Weight(cmp.Or(worker.Model, reply.Model)), record.Turns+reply.Turns
	record.DeniedCommands = append(record.DeniedCommands, reply.Denied...)
	usage, estimated := r.priced(reply.Usage, record.Model)
	record.AddCall(journal.Call{Agent: worker.Agent.Name(), Model: record.Model, Usage: usage, Estimated: estimated})
	if err != nil {
		failed := r.classify(ctx, worker.Agent.Name(), err)
		if !failed.reset.IsZero() {
			failed.detail += "\nThe limit resets at " + failed.reset.Local().Format("15:04 on Jan 2") + "."
		}
		return reply, failed.outcome, errors.New(failed.detail)
	}
	return reply, "", nil
}
