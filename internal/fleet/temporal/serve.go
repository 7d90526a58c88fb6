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
	maxWorkflowTasks = 1000 // the SDK's default
	restCheck        = 200 * time.Millisecond
)

// Serve implements fleet.Broker.
func (b *Broker) Serve(ctx context.Context, w *fleet.Worker) error {
	w.Tell = func(run string, control fleet.Control) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.tuning.Patience)
		defer cancel()
		return b.Tell(ctx, run, control)
	}
	fatal := make(chan error, 3)
	var polling []worker.Worker
	defer func() {
		// The poller of short requests stops last, since the long requests may
		// need it to deliver their answers.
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
		Identity:          fmt.Sprintf("%s%s%d", w.ID(), slotsMark, w.Slots),
		WorkerStopTimeout: longest, DisableWorkflowWorker: need != fleet.NeedsTarget,
		MaxConcurrentActivityTaskPollers: 1, StickyScheduleToStartTimeout: shortPatience(b.tuning.Patience),
		// Builds and agents can starve the process for a while, which is not a
		// deadlock.
		DeadlockDetectionTimeout: time.Minute,
		OnFatalError:             func(err error) { fatal <- err },
	}
	room := map[fleet.Need]int{fleet.NeedsAgent: w.Slots, fleet.NeedsGate: w.Gates, fleet.NeedsTarget: maxShortRequests}[need]
	requests, requestsErr := worker.NewFixedSizeSlotSupplier(room)
	workflows, workflowsErr := worker.NewFixedSizeSlotSupplier(maxWorkflowTasks)
	others, err := worker.NewFixedSizeSlotSupplier(maxWorkflowTasks)
	if err := errors.Join(requestsErr, workflowsErr, err); err != nil {
		return nil, err
	}
	if opts.Tuner, err = worker.NewCompositeTuner(worker.CompositeTunerOptions{
		ActivitySlotSupplier: restingSlots{requests, w, need}, WorkflowSlotSupplier: workflows,
		LocalActivitySlotSupplier: others, NexusSlotSupplier: others, SessionActivitySlotSupplier: others,
	}); err != nil {
		return nil, err
	}

	p := worker.New(b.client, queue(w.Store.ID, need), opts)
	p.RegisterActivityWithOptions(executor{b, w}.execute, activity.RegisterOptions{Name: executeActivity})
	if need == fleet.NeedsTarget {
		p.RegisterActivityWithOptions(b.Roster, activity.RegisterOptions{Name: slotsActivity})
		Register(p)
	}
	return p, nil
}

// Register adds the fleet's workflows to a worker or a replayer.
func Register(r interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}) {
	r.RegisterWorkflowWithOptions(drive, workflow.RegisterOptions{Name: runWorkflow})
	r.RegisterWorkflowWithOptions(drive, workflow.RegisterOptions{Name: pullsWorkflow})
	r.RegisterWorkflowWithOptions(runLongRequest, workflow.RegisterOptions{Name: longRequestWorkflow})
}

// restingSlots keeps a worker from asking for requests that it would hand back.
type restingSlots struct {
	worker.SlotSupplier
	worker *fleet.Worker
	need   fleet.Need
}

func (s restingSlots) ReserveSlot(ctx context.Context, info worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	permit, err := s.SlotSupplier.ReserveSlot(ctx, info)
	for err == nil && s.worker.Resting(s.need) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(restCheck):
		}
	}
	return permit, err
}

// TryReserveSlot is how the server hands a short request straight to the worker that runs its workflow.
func (s restingSlots) TryReserveSlot(info worker.SlotReservationInfo) *worker.SlotPermit {
	if s.worker.Resting(s.need) {
		return nil
	}
	return s.SlotSupplier.TryReserveSlot(info)
}
