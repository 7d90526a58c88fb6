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
const untakenError, declinedError, finalError, otherError = "Untaken", "Declined", "Final", "Failed"

const (
	// longest stands for no limit, which Temporal does not allow. What a worker starts has deadlines of its own.
	longest = 30 * 24 * time.Hour
	// maxTries lets a request outlast a remote that is away for a quarter of an hour.
	maxTries      = 64
	maxRetryPause = 15 * time.Second
)

// longRequest is a request under way that may take hours, and so has a workflow of its own.
type longRequest struct {
	Seq     int
	Item    core.ItemID
	Call    bool // of an agent
	Since   time.Time
	Started bool // its workflow has
}

// report is the end of a request, or with no Seq of something that the run has done aside.
type report struct {
	Seq       int
	Answer    fleet.Wire
	Delivered bool   // the job has a result for it
	Failure   string // why it has none
	Declined  bool   `json:",omitempty"` // by a worker that is set aside, so it is to be asked for again
	Aside     bool   `json:"-"`
}

func failure(request fleet.Request, err error) report {
	if cause, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		err = errors.New(cause.Message())
	}
	return report{Seq: request.Seq, Answer: fleet.Wire{Message: request.Failure()}, Failure: err.Error()}
}

// runLongRequest is the workflow of a long request. It reports to the run by name, since that may have a new history by then.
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
	if call { // only the core may decide to pay again, and it must not be kept waiting by workers that rest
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
		_ = timeout.LastHeartbeatDetails(&request.Heard) // it may have sent none
	case failed != nil && failed.Type() != untakenError:
		_ = failed.Details(&request.Heard)
	default:
		_ = workflow.Sleep(ctx, time.Second) // a worker that cannot reach the remote would hand it straight back
		done.Answer.Message = core.Untaken{JobRef: of}
		return done
	}
	request.Lost = true
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return execute(ctx, request, patience)
}

// declined is the answer after which the core asks for a command again.
func declined(request fleet.Request) core.Event {
	switch command := request.Command(); command.(type) {
	case core.Work, core.Review, core.Examine:
		return core.Untaken{JobRef: core.JobRef{ID: command.Job()}}
	default:
		return cancelled(request)
	}
}

// cancelled is the answer to a request that was no longer wanted before any worker had finished it.
func cancelled(request fleet.Request) core.Event {
	command := request.Command()
	of := core.JobRef{ID: command.Job()}
	if _, landing := request.Commands[0].Message.(core.Land); landing {
		return core.BranchMoved{JobRef: of} // so its work is kept as work that has not landed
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
