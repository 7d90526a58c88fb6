package temporal

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"hench/internal/core"
	"hench/internal/fleet"
)

// play takes a run with pull requests through ten minutes of simulated time, and stops it.
// It returns how often each kind of request was made. The source's first answer is given, and it has nothing after that.
func play(t *testing.T, first core.Selected, controls ...core.Event) map[string]int {
	t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	Register(env)

	var mu sync.Mutex
	counts := map[string]int{}
	env.RegisterActivityWithOptions(func(context.Context, string) (fleet.Roster, error) { return fleet.Roster{"w": 1}, nil }, activity.RegisterOptions{Name: slotsActivity})
	env.RegisterActivityWithOptions(func(_ context.Context, request fleet.Request) (fleet.Wire, error) {
		mu.Lock()
		defer mu.Unlock()
		command := request.Command()
		kind := reflect.TypeOf(command).Name()
		switch counts[kind]++; {
		case kind != "Select":
			return fleet.Wire{Message: core.Done{JobRef: core.JobRef{ID: command.Job()}}}, nil
		case counts[kind] == 1:
			return fleet.Wire{Message: first}, nil
		default:
			return fleet.Wire{Message: core.Selected{AskAgain: first.AskAgain}}, nil
		}
	}, activity.RegisterOptions{Name: executeActivity})
	signal := func(event core.Event) {
		env.SignalWorkflow(controlSignal, fleet.Control{Event: fleet.Wire{Message: event}})
	}
	env.RegisterDelayedCallback(func() { signal(core.Halt{Ending: core.Stopped}) }, 10*time.Minute+time.Second)

	state := core.State{Policy: core.Policy{Separate: true, Fleet: true, Slots: 1, GateJobs: 1, MaxAttempts: 1}, Agents: make([]core.AgentState, 1)}
	r := newRun(fleet.RunConfig{State: state}, Defaults())
	for _, event := range controls {
		r.enqueue(event)
	}
	env.ExecuteWorkflow(r.workflow(), r)
	var outcome fleet.Outcome
	if err := env.GetWorkflowResult(&outcome); err != nil || outcome.State.Ending != core.Stopped {
		t.Fatalf("the run ended as %q, %v", outcome.State.Ending, err)
	}
	return counts
}

func TestAWatchAsksOnlyWhenTheSourceSays(t *testing.T) {
	got := play(t, core.Selected{AskAgain: 3 * time.Minute})
	if want := map[string]int{"Select": 4, "End": 1}; !reflect.DeepEqual(got, want) {
		t.Errorf("the requests were %v, want %v", got, want)
	}
}

func TestClaimsAreRenewedWhileNoWorkerHasTheJob(t *testing.T) {
	got := play(t, core.Selected{Item: &core.Item{ID: "a"}}, core.Paused{On: true})
	if want := map[string]int{"Select": 1, "RenewClaims": 10, "Release": 1, "End": 1}; !reflect.DeepEqual(got, want) {
		t.Errorf("the requests were %v, want %v", got, want)
	}
}
