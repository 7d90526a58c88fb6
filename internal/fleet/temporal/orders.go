package temporal

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"hench/internal/core"
	"hench/internal/fleet"
)

// start turns a command into an order, and sends it on its way.
func (r *run) start(ctx workflow.Context, command core.Command) {
	if _, cancel := command.(core.Cancel); cancel {
		r.cancel(ctx, command.Job())
		return
	}
	j := r.job(command.Job())
	_, j.Leaving = command.(core.Release)
	// Each order costs a fetch and a push, so the commands that decide nothing go with the one after or before.
	if _, joining := command.(core.Join); joining || j.Closed {
		j.Joining = joining
		r.hear(core.Done{JobRef: core.JobRef{ID: j.ID}})
		r.drop(j)
		return
	}
	order := r.order(j, command)
	if order.Need() == fleet.NeedsDesk {
		r.aside(ctx, func(ctx workflow.Context) report { return carry(ctx, order, r.Patience) })
		return
	}
	r.Errands = append(r.Errands, errand{Seq: order.Seq, Item: j.ID, Call: order.Need() == fleet.NeedsAgent, Since: workflow.Now(ctx), Notes: order.Notes})
	// An activity cannot outlive a history, and some call is always under way. A child can.
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: errandID(r.Run, order.Seq), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WorkflowTaskTimeout: brief(r.Patience),
	}), errandWorkflow, order, r.Patience)
	r.aside(ctx, func(ctx workflow.Context) report {
		if err := child.GetChildWorkflowExecution().Get(ctx, nil); err != nil {
			return failure(order, err)
		}
		if e := r.errand(order.Seq); e != nil {
			e.Started = true
		}
		return report{}
	})
}

func (r *run) job(id core.ItemID) *job {
	if i := slices.IndexFunc(r.Jobs, func(j job) bool { return j.ID == id }); i >= 0 {
		return &r.Jobs[i]
	}
	return &job{}
}

// drop forgets a job whose command has been answered, if that was its last.
func (r *run) drop(j *job) {
	if id := j.ID; j.Leaving {
		r.Jobs = slices.DeleteFunc(r.Jobs, func(other job) bool { return other.ID == id })
	}
}

func (r *run) errand(seq int) *errand {
	if i := slices.IndexFunc(r.Errands, func(e errand) bool { return e.Seq == seq }); i >= 0 {
		return &r.Errands[i]
	}
	return nil
}

func (r *run) order(j *job, command core.Command) fleet.Order {
	r.Seq++
	state := &r.State
	order := fleet.Order{
		Address: r.Address, Seq: r.Seq, Job: cmp.Or(j.Number, r.Seq), After: j.After, Allowance: state.Allowance(),
		Metered: state.Policy.MaxCost != nil || state.Policy.MaxTokens != nil,
	}
	commands := []core.Command{command}
	_, j.Landing = command.(core.Land)
	if j.Landing {
		commands = append(commands, core.Closing(j.ID)...)
	} else if j.Joining {
		commands, j.Joining = []core.Command{core.Join{JobRef: core.JobRef{ID: j.ID}}, command}, false
	}
	for _, command := range commands {
		order.Commands = append(order.Commands, fleet.Wire{Message: command})
	}
	_, selecting := command.(core.Select)
	merge, _ := command.(core.Merge)
	for _, other := range state.Jobs {
		id := other.Item.ID
		order.Metered = order.Metered || id == j.ID && other.Options.Budget > 0
		if selecting {
			order.Beside = append(order.Beside, id)
		}
		if merge.Onto != "" && other.Attempt.Entry.Candidate == merge.Onto {
			order.Ahead = r.job(id).Number
		}
	}
	if merge.Onto != "" && order.Ahead == 0 {
		order.Ahead = r.Landed
	}
	if _, working := command.(core.Work); working {
		order.Notes, r.Notes = r.Notes, nil
	}
	order.First = selecting && state.Items == 0
	return order
}

func (r *run) cancel(ctx workflow.Context, id core.ItemID) {
	i := slices.IndexFunc(r.Errands, func(e errand) bool { return e.Item == id })
	if i < 0 { // its answer is in the inbox
		return
	}
	seq := r.Errands[i].Seq
	r.aside(ctx, func(ctx workflow.Context) report {
		_ = workflow.Await(ctx, func() bool { return r.errand(seq) == nil || r.errand(seq).Started })
		_ = workflow.RequestCancelExternalWorkflow(ctx, errandID(r.Run, seq), "").Get(ctx, nil) // it may have ended by itself
		return report{}
	})
}

// take notes a report, and passes its event on to the core.
func (r *run) take(ctx workflow.Context, done report) {
	if done.Aside {
		r.busy--
	}
	event := done.Answer.Message
	if event == nil {
		return
	}
	r.hear(event)
	if done.Seq == 0 {
		return
	}
	r.Answered, r.Failure = r.Answered+1, cmp.Or(r.Failure, done.Failure)
	j := r.job(event.Job())
	if done.Delivered {
		j.After = done.Seq
	}
	if _, ok := event.(core.Done); ok && j.Landing {
		j.Closed, r.Landed = true, j.Number
	}
	r.drop(j)
	if selected, _ := event.(core.Selected); selected.Item != nil {
		r.Jobs = append(r.Jobs, job{ID: selected.Item.ID, Number: done.Seq, After: done.Seq})
	}
	if e := r.errand(done.Seq); e != nil {
		ended := *e
		if r.Errands = slices.DeleteFunc(r.Errands, func(e errand) bool { return e.Seq == done.Seq }); ended.Call {
			r.noteCall(workflow.Now(ctx), ended, event)
		}
	}
}

// noteCall ends a run whose workers have all waited for their providers for longer than it may.
func (r *run) noteCall(now time.Time, call errand, event core.Event) {
	worked, _ := event.(core.Worked)
	_, untaken := event.(core.Untaken)
	if untaken || worked.Outcome == core.Lost {
		r.Notes = append(call.Notes, r.Notes...)
	}
	// A call that no worker takes comes back after Patience, so one that has been out for longer is being served.
	served := slices.ContainsFunc(r.Errands, func(e errand) bool { return e.Call && now.Sub(e.Since) > 2*r.Patience })
	switch {
	case served || !untaken && worked.Outcome != core.Limited && worked.Outcome != core.Unavailable:
		r.Unserved = time.Time{}
	case r.Unserved.IsZero():
		r.Unserved = now
	case now.Sub(r.Unserved) > max(r.State.Policy.WaitBudget, 2*r.Patience):
		r.hear(core.Halt{Ending: core.OutOfWait})
	}
}
