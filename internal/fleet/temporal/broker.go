// Package temporal is a fleet's broker on Temporal. Only hench-fleet links it.
package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/temporal"

	"hench/internal/fleet"
)

// Tuning sets how quickly a run gives up on a worker, and how soon it starts a
// new history.
type Tuning struct {
	// Patience is how long a worker may be silent, or a call may wait for a
	// worker, before the run decides again.
	Patience time.Duration
	// MaxHistory is the number of events after which a run continues as new,
	// unless the server suggests it sooner.
	MaxHistory int
}

// Defaults gives a lost worker's task to another worker within a minute. That
// includes a frozen worker, each of whose open polls takes a task that must
// then time out.
func Defaults() Tuning { return Tuning{Patience: 12 * time.Second, MaxHistory: 4000} }

// shortPatience returns the patience for a step that costs nothing to repeat.
func shortPatience(patience time.Duration) time.Duration { return max(patience/3, 3*time.Second) }

const (
	// pollerAge is how long a worker may go unseen before it counts as gone.
	// Its long poll lasts about a minute.
	pollerAge = 90 * time.Second
	// heartbeatsPerStatus bounds the load that a screen puts on the server.
	heartbeatsPerStatus = 16
	// quietTries is how often a request may fail before the user is told.
	quietTries = 2
	slotsMark  = " slots="
)

// Broker implements fleet.Broker.
type Broker struct {
	client client.Client
	tuning Tuning
	place  string

	lastReported int // the last request that Status has reported on
	answered     int // as Status last found it
}

// Dial connects with Temporal's usual variables and config file. By default it
// connects to the development server.
func (t Tuning) Dial(ctx context.Context) (fleet.Broker, error) {
	opts, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read Temporal's settings: %w", err)
	}
	// Agents and gates inherit the environment. They must not get the key, and a project's own tests must not find this server.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name) // This fails only for an invalid name.
		}
	}
	opts.Identity = "hench-fleet"
	opts.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	b := &Broker{tuning: t, place: fmt.Sprintf("Temporal at %s (namespace %s)", cmp.Or(opts.HostPort, client.DefaultHostPort), cmp.Or(opts.Namespace, client.DefaultNamespace))}
	if b.client, err = client.DialContext(ctx, opts); err != nil {
		return nil, fmt.Errorf("reach %s: %w\nStart one with `temporal server start-dev --db-filename temporal.db`, or set TEMPORAL_ADDRESS.", b.place, err)
	}
	return b, nil
}

func (b *Broker) String() string { return b.place }

// Close implements fleet.Broker.
func (b *Broker) Close() { b.client.Close() }

// queue names one of a repo's task queues. The queue for short requests also
// has the workflows.
func queue(repo string, need fleet.Need) string {
	return "hench-" + repo + map[fleet.Need]string{fleet.NeedsAgent: "-agents", fleet.NeedsGate: "-gates"}[need]
}

func runID(run string) string                  { return "hench-" + run }
func longRequestID(run string, seq int) string { return fmt.Sprintf("hench-%s-%d", run, seq) }

// Roster implements fleet.Broker. Each worker's identity says how many slots it has.
func (b *Broker) Roster(ctx context.Context, repo string) (fleet.Roster, error) {
	// The plain form lists the pollers of only one partition.
	described, err := b.client.DescribeTaskQueueEnhanced(ctx, client.DescribeTaskQueueEnhancedOptions{
		TaskQueue: queue(repo, fleet.NeedsTarget), TaskQueueTypes: []client.TaskQueueType{client.TaskQueueTypeActivity}, ReportPollers: true,
	})
	roster := fleet.Roster{}
	for _, version := range described.VersionsInfo { //nolint:staticcheck // nothing else has them
		for _, poller := range version.TypesInfo[client.TaskQueueTypeActivity].Pollers {
			id, count, _ := strings.Cut(poller.Identity, slotsMark)
			if slots, err := strconv.Atoi(count); err == nil && time.Since(poller.LastAccessTime) < pollerAge {
				roster[id] = slots
			}
		}
	}
	return roster, err
}

// Start implements fleet.Broker.
func (b *Broker) Start(ctx context.Context, config fleet.RunConfig) error {
	opts := client.StartWorkflowOptions{ID: runID(config.Run), TaskQueue: queue(config.Repo, fleet.NeedsTarget), WorkflowTaskTimeout: shortPatience(b.tuning.Patience)}
	r := newRun(config, b.tuning)
	_, err := b.client.ExecuteWorkflow(ctx, opts, r.workflow(), r)
	return err
}

// Await implements fleet.Broker. It keeps waiting while the server is down.
func (b *Broker) Await(ctx context.Context, run string) (outcome fleet.Outcome, err error) {
	for {
		err = mapNotFound(b.client.GetWorkflow(ctx, runID(run), "").Get(ctx, &outcome))
		if sdk.IsTerminatedError(err) || sdk.IsCanceledError(err) {
			return outcome, fleet.ErrAborted
		}
		if _, failed := errors.AsType[*sdk.WorkflowExecutionError](err); err == nil || failed || errors.Is(err, fleet.ErrUnknownRun) {
			return outcome, err
		}
		select {
		case <-ctx.Done():
			return outcome, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// mapNotFound turns the server's "not found" into fleet.ErrUnknownRun.
func mapNotFound(err error) error {
	if errors.As(err, new(*serviceerror.NotFound)) {
		return fleet.ErrUnknownRun
	}
	return err
}

// Running implements fleet.Broker.
func (b *Broker) Running(ctx context.Context, run string) (bool, error) {
	described, err := b.client.DescribeWorkflow(ctx, runID(run), "")
	if err != nil {
		return false, mapNotFound(err)
	}
	return described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || described.Status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, nil
}

// Share implements fleet.Broker. The first event of each of a run's histories
// has the share.
func (b *Broker) Share(ctx context.Context, id string) (fleet.KeyShare, error) {
	events := b.client.GetWorkflowHistory(ctx, runID(id), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	if !events.HasNext() {
		return "", fleet.ErrUnknownRun
	}
	first, err := events.Next()
	if err != nil {
		return "", mapNotFound(err)
	}
	var address fleet.Address
	err = converter.GetDefaultDataConverter().FromPayloads(first.GetWorkflowExecutionStartedEventAttributes().GetInput(), &address)
	return address.Share, err
}

// Status implements fleet.Broker. It reads each call's progress from its
// heartbeat, which is not part of any history.
func (b *Broker) Status(ctx context.Context, run string) (fleet.RunStatus, error) {
	var now progress
	answer, err := b.client.QueryWorkflow(ctx, runID(run), "", progressQuery)
	if err == nil {
		err = answer.Get(&now)
	}
	status := now.RunStatus
	next, _ := slices.BinarySearch(now.LongRequests, b.lastReported+1)
	for _, b.lastReported = range slices.Concat(now.LongRequests[next:], now.LongRequests[:next])[:min(len(now.LongRequests), heartbeatsPerStatus)] {
		b.addActivities(ctx, longRequestID(run, b.lastReported), &status)
	}
	if err == nil && now.Answered == b.answered { // A short request may be holding the run up.
		b.addActivities(ctx, runID(run), &status)
	}
	b.answered = now.Answered
	return status, mapNotFound(err)
}

// addActivities adds what a workflow's activities are doing to a status.
func (b *Broker) addActivities(ctx context.Context, workflowID string, status *fleet.RunStatus) {
	described, err := b.client.DescribeWorkflow(ctx, workflowID, "")
	if err != nil {
		return // The results will bring the same events.
	}
	for _, pending := range described.RawResponse.GetPendingActivities() {
		var live fleet.Sealed
		if converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &live) == nil && live != "" {
			status.Heartbeats = append(status.Heartbeats, live)
		}
		if failure := pending.GetLastFailure(); failure.GetApplicationFailureInfo() != nil && pending.GetAttempt() > quietTries {
			status.Errors = append(status.Errors, failure.GetMessage())
		}
	}
}

// Tell implements fleet.Broker.
func (b *Broker) Tell(ctx context.Context, run string, control fleet.Control) error {
	return mapNotFound(b.client.SignalWorkflow(ctx, runID(run), "", controlSignal, control))
}

// Abort implements fleet.Broker.
func (b *Broker) Abort(ctx context.Context, run string) error {
	return mapNotFound(b.client.TerminateWorkflow(ctx, runID(run), "", "its workers did not answer a forced stop"))
}
