package temporal

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"hench/internal/core"
	"hench/internal/fleet"
)

// askAgain has the source asked again at the time that it last named.
func (r *run) askAgain(ctx workflow.Context) {
	for {
		_ = workflow.Await(ctx, func() bool { return !r.AskAt.IsZero() }) // nothing cancels it
		at := r.AskAt
		replaced, _ := workflow.AwaitWithTimeout(ctx, max(at.Sub(workflow.Now(ctx)), time.Millisecond), func() bool { return !r.AskAt.Equal(at) })
		if !replaced {
			r.AskAt = time.Time{}
			r.aside(ctx, func(workflow.Context) report { return tell(core.SourceChanged{}) })
		}
	}
}

// renewClaims has some worker do that if it is due, since no worker holds a job that waits.
// A new history does not wait for it.
func (r *run) renewClaims(ctx workflow.Context) {
	now := workflow.Now(ctx)
	if !r.State.Policy.Separate || len(r.Jobs) == 0 || r.renewing || now.Sub(r.Renewed) < fleet.RenewEvery {
		return
	}
	r.Renewed = now
	r.renewing = true
	request := r.request(&job{}, fleet.RenewClaims{})
	workflow.Go(ctx, func(ctx workflow.Context) {
		r.executeShort(ctx, request) // after a failure there is the next time
		r.renewing = false
	})
}

// finish has some worker tell the forge what is still due. Its result says what is left, and a halt ends its wait for that.
func (r *run) finish(ctx workflow.Context, news workflow.Selector) {
	if !r.State.Policy.Separate || r.Failure != "" {
		return
	}
	r.Inbox = nil
	r.start(ctx, core.End{Ending: r.State.Ending})
	for r.cancels[core.Cancel{}] != nil {
		news.Select(ctx)
		isHalted := slices.ContainsFunc(r.Inbox, func(w fleet.Wire) bool {
			_, halt := w.Message.(core.Halt)
			return halt
		})
		if cancel := r.cancels[core.Cancel{}]; isHalted && cancel != nil {
			cancel()
		}
	}
}
