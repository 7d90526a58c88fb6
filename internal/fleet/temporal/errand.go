package temporal

import (
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"hench/internal/core"
	"hench/internal/fleet"
)

// The types of an activity's errors.
const untakenError, finalError, otherError = "Untaken", "Final", "Failed"

const (
	// longest stands for no limit, which Temporal does not allow. What a worker starts has deadlines of its own.
	longest = 30 * 24 * time.Hour
	// maxTries lets an order outlast a remote that is away for a quarter of an hour.
	maxTries, maxRetryPause = 64, 15 * time.Second
)

// errand is a long order that is under way.
type errand struct {
	Seq     int
	Item    core.ItemID
	Call    bool // of an agent
	Since   time.Time
	Started bool // its workflow has
	Notes   []fleet.Sealed
}

// report is the end of an order, or with no Seq of something that the run has done aside.
type report struct {
	Seq       int
	Answer    fleet.Wire
	Delivered bool   // the job has a parcel for it
	Failure   string // why it has none
	Aside     bool   `json:"-"`
}

func failure(order fleet.Order, err error) report {
	if cause, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		err = errors.New(cause.Message())
	}
	return report{Seq: order.Seq, Answer: fleet.Wire{Message: fleet.Failed(order.Command())}, Failure: err.Error()}
}

// runErrand is the workflow of a long order. It reports to the run by name, since that may have a new history by then.
func runErrand(ctx workflow.Context, order fleet.Order, patience time.Duration) error {
	done := carry(ctx, order, patience)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.SignalExternalWorkflow(ctx, runID(order.Run), "", reportSignal, done).Get(ctx, nil)
}

// carry has some worker carry out an order.
func carry(ctx workflow.Context, order fleet.Order, patience time.Duration) report {
	opts := workflow.ActivityOptions{
		TaskQueue: queue(order.Repo, order.Need()), StartToCloseTimeout: longest, HeartbeatTimeout: patience, WaitForCancellation: true,
		RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: maxTries, MaximumInterval: maxRetryPause},
	}
	call := order.Need() == fleet.NeedsAgent
	if call { // only the core may decide to pay again, and it must not be kept waiting by workers that rest
		opts.RetryPolicy.MaximumAttempts, opts.ScheduleToStartTimeout = 1, patience
	} else if order.Need() == fleet.NeedsDesk {
		opts.HeartbeatTimeout = brief(patience)
	}
	done := report{Seq: order.Seq}
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, opts), carryActivity, order).Get(ctx, &done.Answer)
	done.Delivered = err == nil
	if done.Delivered {
		return done
	}

	timeout, timedOut := errors.AsType[*sdk.TimeoutError](err)
	failed, _ := errors.AsType[*sdk.ApplicationError](err)
	of := core.JobRef{ID: order.Command().Job()}
	switch {
	case failed != nil && failed.Type() == finalError, !call && ctx.Err() == nil:
		return failure(order, err)
	case !call:
		done.Answer.Message = cancelled(order.Command())
		return done
	case timedOut && timeout.TimeoutType() != enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
		_ = timeout.LastHeartbeatDetails(&order.Heard) // it may have sent none
	case failed != nil && failed.Type() != untakenError:
		_ = failed.Details(&order.Heard)
	default:
		_ = workflow.Sleep(ctx, time.Second) // a worker that cannot reach the remote would hand it straight back
		done.Answer.Message = core.Untaken{JobRef: of}
		return done
	}
	order.Lost = true
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return carry(ctx, order, patience)
}

// cancelled is the answer to a gate or a wait that was no longer wanted before any worker had finished it.
func cancelled(command core.Command) core.Event {
	of := core.JobRef{ID: command.Job()}
	switch command.(type) {
	case core.Probe:
		return core.Probed{Verdict: core.Verdict{Cancelled: true}}
	case core.Test:
		return core.Judged{JobRef: of, Verdict: core.Verdict{Cancelled: true}}
	default:
		return core.Done{JobRef: of}
	}
}
