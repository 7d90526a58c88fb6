package temporal

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"hench/internal/core"
	"hench/internal/fleet"
)

// askAgain wakes the core at AskAt, when the source wants to be asked again.
func (r *run) askAgain(ctx workflow.Context) {
	for {
		_ = workflow.Await(ctx, func() bool { return !r.AskAt.IsZero() }) // Nothing cancels the context.
		at := r.AskAt
		replaced, _ := workflow.AwaitWithTimeout(ctx, max(at.Sub(workflow.Now(ctx)), time.Millisecond), func() bool { return !r.AskAt.Equal(at) })
		if !replaced {
			r.AskAt = time.Time{}
			r.inBackground(ctx, func(workflow.Context) report { return reportOf(core.SourceChanged{}) })
		}
	}
}

// renewClaims has some worker renew the run's claims, if that is due. The run
// must ask, since no worker holds a job between its requests. Continuing as new
// does not wait for the renewal.
func (r *run) renewClaims(ctx workflow.Context) {
	now := workflow.Now(ctx)
	if !r.State.Policy.Separate || len(r.Jobs) == 0 || r.renewing || now.Sub(r.Renewed) < fleet.RenewEvery {
		return
	}
	r.Renewed = now
	r.renewing = true
	request := r.request(&job{}, fleet.RenewClaims{})
	workflow.Go(ctx, func(ctx workflow.Context) {
		r.executeShort(ctx, request) // After a failure, the next renewal tries again.
		r.renewing = false
	})
}

// finish has some worker make the calls to the forge that are still due. The
// worker's result says what is left. A halt ends the worker's wait for the
// forge.
func (r *run) finish(ctx workflow.Context, selector workflow.Selector) {
	if !r.State.Policy.Separate || r.Failure != "" {
		return
	}
	r.Inbox = nil
	r.start(ctx, core.End{Ending: r.State.Ending})
	for r.cancels[core.Cancel{}] != nil {
		selector.Select(ctx)
		isHalted := slices.ContainsFunc(r.Inbox, func(w fleet.Wire) bool {
			_, halt := w.Message.(core.Halt)
			return halt
		})
		if cancel := r.cancels[core.Cancel{}]; isHalted && cancel != nil {
			cancel()
		}
	}
}
