package temporal

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"

	"hench/internal/core"
	"hench/internal/fleet"
)

const (
	beatEvery = time.Second
	// meterEvery limits how often a call's running total is sent for a cap,
	// since each one adds an event to the run's history.
	meterEvery = 5 * time.Second
)

// executor is a worker's side of the activity.
type executor struct {
	*Broker
	worker *fleet.Worker
}

func (c executor) execute(ctx context.Context, request fleet.Request) (fleet.Wire, error) {
	info := activity.GetInfo(ctx)
	// The SDK would cancel the context at the first failed heartbeat, and a
	// restart of the server must not cost a call.
	ctx = context.WithoutCancel(ctx)
	executionCtx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	execution := c.worker.NewExecution(request)
	execution.Announce = c.heartbeat(ctx, execution, info, cut)
	ended, heard := make(chan struct{}), make(chan struct{})
	go func() {
		for beats := time.Tick(beatEvery); ; {
			select {
			case <-ended:
				return
			case <-beats:
				execution.Announce()
			}
		}
	}()
	go func() {
		defer close(heard)
		c.relay(ctx, execution, request)
	}()

	answer, err := execution.Run(executionCtx)
	close(execution.Events)
	<-heard
	close(ended)
	if request.Need() == fleet.NeedsAgent && errors.Is(context.Cause(executionCtx), fleet.ErrCutOff) {
		c.tell(ctx, request, fleet.Control{}) // This has a follower look for the late result.
	}
	switch {
	case err == nil:
		return fleet.Wire{Message: answer}, nil
	case errors.As(err, new(fleet.FinalError)):
		return fleet.Wire{}, sdk.NewNonRetryableApplicationError(execution.ErrorText(err), finalError, nil)
	case errors.Is(err, fleet.ErrDeclined) && !request.Lost: // The run asks again, knowing more about its workers.
		return fleet.Wire{}, sdk.NewNonRetryableApplicationError(fleet.ErrDeclined.Error(), declinedError, nil)
	case errors.Is(err, fleet.ErrUntaken):
		return fleet.Wire{}, sdk.NewApplicationError(execution.ErrorText(err), untakenError)
	default:
		return fleet.Wire{}, sdk.NewApplicationError(execution.ErrorText(err), otherError, execution.Live())
	}
}

// heartbeat returns a function that sends an execution's progress to the
// server. That function also cuts the execution short if the run no longer
// wants it from this worker.
func (c executor) heartbeat(ctx context.Context, execution *fleet.Execution, info activity.Info, cut context.CancelCauseFunc) func() {
	var inTurn sync.Mutex
	answered := time.Now()
	return func() {
		inTurn.Lock()
		defer inTurn.Unlock()
		ctx, cancel := context.WithTimeout(ctx, info.HeartbeatTimeout/3)
		err := c.client.RecordActivityHeartbeat(ctx, info.TaskToken, execution.Live())
		switch cancel(); {
		case err == nil:
			answered = time.Now()
		case sdk.IsCanceledError(err):
			cut(context.Canceled)
		case errors.As(err, new(*serviceerror.NotFound)), time.Since(answered) > info.HeartbeatTimeout:
			cut(fleet.ErrCutOff)
		}
	}
}

// relay passes an execution's events on to the run. It may drop running totals,
// since the answer has the final figures.
func (c executor) relay(ctx context.Context, execution *fleet.Execution, request fleet.Request) {
	var total core.Event
	var due <-chan time.Time
	for {
		select {
		case event, open := <-execution.Events:
			if _, spending := event.(core.Spending); !open {
				return
			} else if !spending {
				c.tell(ctx, request, fleet.Control{Event: fleet.Wire{Message: event}})
			} else if total = event; due == nil && request.Metered {
				due = time.After(0)
			}
		case <-due:
			due = nil
			if total != nil {
				c.tell(ctx, request, fleet.Control{Event: fleet.Wire{Message: total}, Seq: request.Seq})
				total = nil
				due = time.After(meterEvery)
			}
		}
	}
}

func (c executor) tell(ctx context.Context, request fleet.Request, control fleet.Control) {
	ctx, cancel := context.WithTimeout(ctx, c.tuning.Patience)
	defer cancel()
	_ = c.Tell(ctx, request.Run, control)
}
