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

// start turns a command into a request, and sends it to the workers.
func (r *run) start(ctx workflow.Context, command core.Command) {
	if cancel, ok := command.(core.Cancel); ok {
		r.cancel(ctx, cancel)
		return
	}
	j := r.job(command.Job())
	_, j.Leaving = command.(core.Release)
	// Each request costs a fetch and a push, so a command that decides nothing
	// travels with the command before or after it.
	if _, joining := command.(core.Join); joining || j.Closed {
		j.Joining = joining
		r.enqueue(core.Done{JobRef: core.JobRef{ID: j.ID}})
		r.drop(j)
		return
	}
	request := r.request(j, command)
	if request.Need() == fleet.NeedsTarget {
		r.startShort(ctx, request)
		return
	}
	r.LongRequests = append(r.LongRequests, longRequest{Seq: request.Seq, Item: j.ID, Call: request.Need() == fleet.NeedsAgent, Since: workflow.Now(ctx)})
	// An activity cannot outlive its workflow's history, and some call is
	// always under way when the run continues as new. A child workflow can.
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: longRequestID(r.Run, request.Seq), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WorkflowTaskTimeout: shortPatience(r.Patience),
	}), longRequestWorkflow, request, r.Patience)
	r.inBackground(ctx, func(ctx workflow.Context) report {
		if err := child.GetChildWorkflowExecution().Get(ctx, nil); err != nil {
			return failure(request, err)
		}
		if e := r.longRequest(request.Seq); e != nil {
			e.Started = true
		}
		return report{}
	})
}

func (r *run) startShort(ctx workflow.Context, request fleet.Request) {
	_, selecting := request.Command().(core.Select)
	by := core.Cancel{JobRef: core.JobRef{ID: request.Command().Job()}, Select: selecting}
	ctx, r.cancels[by] = workflow.WithCancel(ctx)
	r.inBackground(ctx, func(ctx workflow.Context) report {
		defer delete(r.cancels, by)
		return r.executeShort(ctx, request)
	})
}

func (r *run) job(id core.ItemID) *job {
	if i := slices.IndexFunc(r.Jobs, func(j job) bool { return j.ID == id }); i >= 0 {
		return &r.Jobs[i]
	}
	return &job{}
}

// drop forgets a job once its last command has been answered.
func (r *run) drop(j *job) {
	if id := j.ID; j.Leaving {
		r.Jobs = slices.DeleteFunc(r.Jobs, func(other job) bool { return other.ID == id })
	}
}

func (r *run) longRequest(seq int) *longRequest {
	if i := slices.IndexFunc(r.LongRequests, func(e longRequest) bool { return e.Seq == seq }); i >= 0 {
		return &r.LongRequests[i]
	}
	return nil
}

func (r *run) request(j *job, command core.Command) fleet.Request {
	r.Seq++
	state := &r.State
	request := fleet.Request{
		Address: r.Address, Seq: r.Seq, Job: cmp.Or(j.Number, r.Seq), After: j.After, Allowance: state.Allowance(),
		Metered: state.Policy.MaxCost != nil || state.Policy.MaxTokens != nil,
		Gate:    state.Gate, Doubted: r.Doubted, LeastFault: r.leastFault(),
	}
	commands := []core.Command{command}
	_, j.Landing = command.(core.Land)
	if j.Landing {
		commands = append(commands, core.Closing(j.ID)...)
	} else if j.Joining {
		commands = []core.Command{core.Join{JobRef: core.JobRef{ID: j.ID}}, command}
		j.Joining = false
	}
	for _, command := range commands {
		request.Commands = append(request.Commands, fleet.Wire{Message: command})
	}
	_, selecting := command.(core.Select)
	merge, _ := command.(core.Merge)
	for _, other := range state.Jobs {
		id := other.Item.ID
		request.Metered = request.Metered || id == j.ID && other.Options.Budget > 0
		if selecting {
			request.Beside = append(request.Beside, id)
		}
		if merge.Onto != "" && other.Attempt.Entry.Candidate == merge.Onto {
			request.Ahead = r.job(id).Number
		}
	}
	if merge.Onto != "" && request.Ahead == 0 {
		request.Ahead = r.Landed
	}
	request.First = selecting && state.Items == 0
	return request
}

func (r *run) cancel(ctx workflow.Context, c core.Cancel) {
	if cancel := r.cancels[c]; cancel != nil {
		cancel()
		return
	}
	i := slices.IndexFunc(r.LongRequests, func(e longRequest) bool { return e.Item == c.ID })
	if i < 0 || c.Select { // The answer is already in the inbox.
		return
	}
	seq := r.LongRequests[i].Seq
	r.inBackground(ctx, func(ctx workflow.Context) report {
		_ = workflow.Await(ctx, func() bool { return r.longRequest(seq) == nil || r.longRequest(seq).Started })
		_ = workflow.RequestCancelExternalWorkflow(ctx, longRequestID(r.Run, seq), "").Get(ctx, nil) // The request may have ended by itself.
		return report{}
	})
}

// applyReport records a report, and passes its event on to the core.
func (r *run) applyReport(ctx workflow.Context, done report) {
	if done.Background {
		r.busy--
	}
	event := done.Answer.Message
	if event == nil {
		return
	}
	r.enqueue(event)
	if done.Seq == 0 {
		return
	}
	if !done.Declined {
		r.Answered++
	} else if len(r.Standings) > 0 {
		r.inBackground(ctx, r.countSlots) // There may be no worker left that will take it.
	}
	if _, probed := event.(core.Probed); probed && done.Delivered {
		r.Doubted = false
	}
	r.Failure = cmp.Or(r.Failure, done.Failure)
	j := r.job(event.Job())
	if done.Delivered {
		j.After = done.Seq
	}
	if _, ok := event.(core.Done); ok && j.Landing {
		j.Closed = true
		r.Landed = j.Number
	}
	r.drop(j)
	if selected, _ := event.(core.Selected); selected.Item != nil {
		r.Jobs = append(r.Jobs, job{ID: selected.Item.ID, Number: done.Seq, After: done.Seq})
	} else if selected.AskAgain > 0 {
		r.AskAt = workflow.Now(ctx).Add(selected.AskAgain)
	}
	if e := r.longRequest(done.Seq); e != nil {
		ended := *e
		r.LongRequests = slices.DeleteFunc(r.LongRequests, func(e longRequest) bool { return e.Seq == done.Seq })
		if ended.Call {
			r.noteCall(workflow.Now(ctx), event)
		}
	}
}

// noteCall ends the run if all of its workers have waited for their providers
// for longer than the wait budget.
func (r *run) noteCall(now time.Time, event core.Event) {
	worked, _ := event.(core.Worked)
	_, untaken := event.(core.Untaken)
	// A call that no worker takes comes back after Patience, so an older call
	// is being served.
	served := slices.ContainsFunc(r.LongRequests, func(e longRequest) bool { return e.Call && now.Sub(e.Since) > 2*r.Patience })
	switch {
	case served || !untaken && worked.Outcome != core.Limited && worked.Outcome != core.Unavailable:
		r.Unserved = time.Time{}
	case r.Unserved.IsZero():
		r.Unserved = now
	case now.Sub(r.Unserved) > max(r.State.Policy.WaitBudget, 2*r.Patience):
		r.enqueue(core.Halt{Ending: core.OutOfWait})
	}
}
