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
	// Each running total that a cap needs is an event in the run's history.
	meterEvery = 5 * time.Second
)

// carrier is a worker's side of the activity.
type carrier struct {
	*Broker
	worker *fleet.Worker
}

func (c carrier) carry(ctx context.Context, order fleet.Order) (fleet.Wire, error) {
	info := activity.GetInfo(ctx)
	// The SDK would end the context at the first heartbeat that fails, and a server that restarts must not cost a call.
	ctx = context.WithoutCancel(ctx)
	tripCtx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	trip := c.worker.NewTrip(order)
	trip.Announce = c.heartbeat(ctx, trip, info, cut)
	ended, heard := make(chan struct{}), make(chan struct{})
	go func() {
		for beats := time.Tick(beatEvery); ; {
			select {
			case <-ended:
				return
			case <-beats:
				trip.Announce()
			}
		}
	}()
	go func() {
		defer close(heard)
		c.relay(ctx, trip, order)
	}()

	answer, err := trip.Run(tripCtx)
	close(trip.Events)
	<-heard
	close(ended)
	if order.Need() == fleet.NeedsAgent && errors.Is(context.Cause(tripCtx), fleet.ErrCutOff) {
		c.tell(ctx, order, fleet.Control{}) // so that a follower looks for what came too late
	}
	switch {
	case err == nil:
		return fleet.Wire{Message: answer}, nil
	case errors.As(err, new(fleet.FinalError)):
		return fleet.Wire{}, sdk.NewNonRetryableApplicationError(trip.Excuse(err), finalError, nil)
	case errors.Is(err, fleet.ErrUntaken):
		return fleet.Wire{}, sdk.NewApplicationError(trip.Excuse(err), untakenError)
	default:
		return fleet.Wire{}, sdk.NewApplicationError(trip.Excuse(err), otherError, trip.Live())
	}
}

// heartbeat returns the function that tells the server how a trip is going, and cuts it short if the run no longer wants it from this worker.
func (c carrier) heartbeat(ctx context.Context, trip *fleet.Trip, info activity.Info, cut context.CancelCauseFunc) func() {
	var inTurn sync.Mutex
	answered := time.Now()
	return func() {
		inTurn.Lock()
		defer inTurn.Unlock()
		ctx, cancel := context.WithTimeout(ctx, info.HeartbeatTimeout/3)
		err := c.client.RecordActivityHeartbeat(ctx, info.TaskToken, trip.Live())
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

// relay passes a trip's events on to the run. The answer has the final figures, so a running total may go astray.
func (c carrier) relay(ctx context.Context, trip *fleet.Trip, order fleet.Order) {
	var total core.Event
	var due <-chan time.Time
	for {
		select {
		case event, open := <-trip.Events:
			if _, spending := event.(core.Spending); !open {
				return
			} else if !spending {
				c.tell(ctx, order, fleet.Control{Event: fleet.Wire{Message: event}})
			} else if total = event; due == nil && order.Metered {
				due = time.After(0)
			}
		case <-due:
			due = nil
			if total != nil {
				c.tell(ctx, order, fleet.Control{Event: fleet.Wire{Message: total}, Seq: order.Seq})
				total, due = nil, time.After(meterEvery)
			}
		}
	}
}

func (c carrier) tell(ctx context.Context, order fleet.Order, control fleet.Control) {
	ctx, cancel := context.WithTimeout(ctx, c.tuning.Patience)
	defer cancel()
	_ = c.Tell(ctx, order.Run, control)
}
