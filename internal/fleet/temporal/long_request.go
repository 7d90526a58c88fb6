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

// These are the types of an activity's errors.
const untakenError, declinedError, finalError, otherError = "Untaken", "Declined", "Final", "Failed"

const (
	// longest stands for no timeout, which Temporal does not allow. The
	// processes that a worker starts have their own deadlines.
	longest = 30 * 24 * time.Hour
	// maxTries lets a request outlast a remote that is down for a quarter of an
	// hour.
	maxTries      = 64
	maxRetryPause = 15 * time.Second
)

// longRequest is a request under way that may take hours, and so has a workflow of its own.
type longRequest struct {
	Seq     int
	Item    core.ItemID
	Call    bool // the request calls an agent
	Since   time.Time
	Started bool // the request's workflow has started
}

// report tells the run how a request ended. With no Seq, it comes from
// run.inBackground instead.
type report struct {
	Seq        int
	Answer     fleet.Wire
	Delivered  bool   // the request's result is on the remote
	Failure    string // why there is no result
	Declined   bool   `json:",omitempty"` // a worker that is set aside has declined it, so the run must ask again
	Background bool   `json:"-"`
}

func failure(request fleet.Request, err error) report {
	if cause, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		err = errors.New(cause.Message())
	}
	return report{Seq: request.Seq, Answer: fleet.Wire{Message: request.Failure()}, Failure: err.Error()}
}

// runLongRequest is the workflow of a long request. It signals the run by its
// workflow id, since the run may have continued as new by then.
func runLongRequest(ctx workflow.Context, request fleet.Request, patience time.Duration) error {
	done := execute(ctx, request, patience)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.SignalExternalWorkflow(ctx, runID(request.Run), "", reportSignal, done).Get(ctx, nil)
}

// execute has some worker carry out a request.
func execute(ctx workflow.Context, request fleet.Request, patience time.Duration) report {
	opts := workflow.ActivityOptions{
		TaskQueue: queue(request.Repo, request.Need()), StartToCloseTimeout: longest, HeartbeatTimeout: patience, WaitForCancellation: true,
		RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: maxTries, MaximumInterval: maxRetryPause},
	}
	call := request.Need() == fleet.NeedsAgent
	if call { // Only the core may decide to pay for another call, and it must not wait for workers that rest.
		opts.RetryPolicy.MaximumAttempts = 1
		opts.ScheduleToStartTimeout = patience
	} else if request.Need() == fleet.NeedsTarget {
		opts.HeartbeatTimeout = shortPatience(patience)
	}
	done := report{Seq: request.Seq}
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, opts), executeActivity, request).Get(ctx, &done.Answer)
	done.Delivered = err == nil
	if done.Delivered {
		return done
	}

	timeout, timedOut := errors.AsType[*sdk.TimeoutError](err)
	failed, _ := errors.AsType[*sdk.ApplicationError](err)
	of := core.JobRef{ID: request.Command().Job()}
	switch {
	case failed != nil && failed.Type() == declinedError:
		done.Declined = true
		done.Answer.Message = declined(request)
		return done
	case failed != nil && failed.Type() == finalError, !call && ctx.Err() == nil:
		return failure(request, err)
	case !call:
		done.Answer.Message = cancelled(request)
		return done
	case timedOut && timeout.TimeoutType() != enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
		_ = timeout.LastHeartbeatDetails(&request.Heard) // The worker may have sent no heartbeat.
	case failed != nil && failed.Type() != untakenError:
		_ = failed.Details(&request.Heard)
	default:
		_ = workflow.Sleep(ctx, time.Second) // Without a pause, a worker that cannot reach the remote would get the request again at once.
		done.Answer.Message = core.Untaken{JobRef: of}
		return done
	}
	request.Lost = true
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return execute(ctx, request, patience)
}

// declined returns the answer that makes the core ask for the command again.
func declined(request fleet.Request) core.Event {
	switch command := request.Command(); command.(type) {
	case core.Work, core.Review, core.Examine:
		return core.Untaken{JobRef: core.JobRef{ID: command.Job()}}
	default:
		return cancelled(request)
	}
}

// cancelled returns the answer to a request that was cancelled before any
// worker finished it.
func cancelled(request fleet.Request) core.Event {
	command := request.Command()
	of := core.JobRef{ID: command.Job()}
	if _, landing := request.Commands[0].Message.(core.Land); landing {
		return core.BranchMoved{JobRef: of} // This has the core keep the work as not landed.
	}
	switch command.(type) {
	case core.Select:
		return core.Selected{}
	case core.Probe:
		return core.Probed{Verdict: core.Verdict{Cancelled: true}}
	case core.Examine:
		return core.Examined{JobRef: of, Outcome: core.Interrupted}
	case core.Test:
		return core.Judged{JobRef: of, Verdict: core.Verdict{Cancelled: true}}
	default:
		return core.Done{JobRef: of}
	}
}
