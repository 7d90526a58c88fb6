package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"hench/internal/fleet"
)

const (
	tidyEvery = 20 * time.Second
	// maxShortRequests is how many short requests and waits a worker holds at once.
	maxShortRequests = 200
)

// Serve implements fleet.Broker.
func (b *Broker) Serve(ctx context.Context, w *fleet.Worker) error {
	fatal := make(chan error, 3)
	var polling []worker.Worker
	defer func() {
		// The poller of short requests stops last, since the others' answers may need it.
		var stopping sync.WaitGroup
		for _, p := range polling[min(1, len(polling)):] {
			stopping.Go(p.Stop)
		}
		stopping.Wait()
		if len(polling) > 0 {
			polling[0].Stop()
		}
	}()
	for _, need := range []fleet.Need{fleet.NeedsTarget, fleet.NeedsAgent, fleet.NeedsGate} {
		p, err := b.poller(w, need, fatal)
		if err == nil {
			err = p.Start()
		}
		if err != nil {
			return fmt.Errorf("poll %s: %w", b, err)
		}
		polling = append(polling, p)
	}
	w.Ready()

	for tidy := time.Tick(tidyEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-fatal:
			w.HandOver()
			return fmt.Errorf("poll %s: %w", b, err)
		case <-tidy:
			w.Tidy(func(run string) bool {
				ctx, cancel := context.WithTimeout(ctx, b.tuning.Patience)
				defer cancel()
				running, err := b.Running(ctx, run)
				return !running && (err == nil || errors.Is(err, fleet.ErrUnknownRun))
			})
		}
	}
}

func (b *Broker) poller(w *fleet.Worker, need fleet.Need, fatal chan<- error) (worker.Worker, error) {
	opts := worker.Options{
		Identity:          fmt.Sprintf("%s %s%s%d", w.Name, w.Tag(), slotsMark, w.Slots),
		WorkerStopTimeout: longest, DisableWorkflowWorker: need != fleet.NeedsTarget,
		MaxConcurrentActivityTaskPollers: 1, StickyScheduleToStartTimeout: shortPatience(b.tuning.Patience),
		// Builds and agents can starve the process for a while, which is no deadlock.
		DeadlockDetectionTimeout: time.Minute,
		OnFatalError:             func(err error) { fatal <- err },
	}
	switch need {
	case fleet.NeedsAgent:
		slots, err := worker.NewFixedSizeSlotSupplier(w.Slots)
		if err != nil {
			return nil, err
		}
		rested := restingSlots{slots, w}
		if opts.Tuner, err = worker.NewCompositeTuner(worker.CompositeTunerOptions{
			ActivitySlotSupplier: rested, WorkflowSlotSupplier: slots, LocalActivitySlotSupplier: slots, NexusSlotSupplier: slots, SessionActivitySlotSupplier: slots,
		}); err != nil {
			return nil, err
		}
	case fleet.NeedsGate:
		opts.MaxConcurrentActivityExecutionSize = w.Gates
	default:
		opts.MaxConcurrentActivityExecutionSize = maxShortRequests
	}

	p := worker.New(b.client, queue(w.Store.ID, need), opts)
	p.RegisterActivityWithOptions(executor{b, w}.execute, activity.RegisterOptions{Name: executeActivity})
	if need == fleet.NeedsTarget {
		p.RegisterActivityWithOptions(b.Slots, activity.RegisterOptions{Name: slotsActivity})
		Register(p)
	}
	return p, nil
}

// Register gives a worker or a replayer the workflows.
func Register(r interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}) {
	r.RegisterWorkflowWithOptions(drive, workflow.RegisterOptions{Name: runWorkflow})
	r.RegisterWorkflowWithOptions(runLongRequest, workflow.RegisterOptions{Name: longRequestWorkflow})
}

// restingSlots keeps a worker from asking for calls while its login is at a limit.
type restingSlots struct {
	worker.SlotSupplier
	worker *fleet.Worker
}

func (s restingSlots) ReserveSlot(ctx context.Context, info worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	permit, err := s.SlotSupplier.ReserveSlot(ctx, info)
	for err == nil && s.worker.Resting() {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
	return permit, err
}
