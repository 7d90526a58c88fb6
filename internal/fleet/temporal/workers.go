package temporal

import (
	"encoding/json"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"hench/internal/core"
	"hench/internal/fleet"
)

// rosterLag is how long the server may take to list a worker that has just
// connected.
const rosterLag = 6 * time.Second

// countedRoster is the result of the activity that counts slots.
type countedRoster fleet.Roster

// UnmarshalJSON also reads the plain total that a history of an earlier version holds.
func (c *countedRoster) UnmarshalJSON(data []byte) error {
	var total int
	if json.Unmarshal(data, &total) != nil {
		return json.Unmarshal(data, (*fleet.Roster)(c))
	}
	*c = countedRoster{"": total}
	return nil
}

// count sizes the run for the workers that are connected, and reports whether
// it could list them.
func (r *run) count(ctx workflow.Context) bool {
	var roster countedRoster
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{ScheduleToCloseTimeout: 5 * time.Second})
	if workflow.ExecuteLocalActivity(ctx, slotsActivity, r.Repo).Get(ctx, &roster) != nil {
		return false
	}
	r.Roster = fleet.Roster(roster)
	r.Fit(r.capacity())
	return true
}

func (r *run) capacity() fleet.Capacity { return r.Roster.Capacity(r.Standings) }

// leastFault returns the value for Request.LeastFault.
func (r *run) leastFault() fleet.Fault { return min(r.LeastFault, r.capacity().LeastFault) }

// countSlots counts the workers. If two counts in a row find all of them set
// aside, and the run waits for work that they decline, it halts the run.
func (r *run) countSlots(ctx workflow.Context) report {
	unchanged := reportOf(core.SourceChanged{})
	if s := r.State; s.Watching && (s.NothingReady || s.Selecting) { // Each Select costs a look at the forge, and one is already coming.
		unchanged = report{}
	}
	if !r.count(ctx) {
		return unchanged
	}
	first := r.capacity()
	if r.LeastFault = r.leastFault(); len(r.Standings) == 0 || first.Calls > 0 {
		return unchanged
	}
	_ = workflow.Sleep(ctx, rosterLag) // Nothing cancels the context.
	if !r.count(ctx) {
		return unchanged
	}
	if r.LeastFault = min(first.LeastFault, r.capacity().LeastFault); !r.isStranded() {
		return unchanged
	}
	// A worker that only lacks an agent can still test and land what is in the queue.
	return reportOf(core.Halt{Ending: core.NoWorker, Force: r.LeastFault != fleet.NoFault})
}

// isStranded reports whether the run waits for work that every worker declines.
func (r *run) isStranded() bool {
	waitsFor := func(activities ...core.Activity) bool {
		return slices.ContainsFunc(r.State.Jobs, func(job core.Job) bool { return slices.Contains(activities, job.Doing) })
	}
	switch {
	case len(r.Roster) == 0 || r.capacity().Calls > 0:
		return false
	case r.State.Checking.Doing == core.Probing: // The probe may show that the branch is at fault.
		return false
	case r.LeastFault == fleet.NoFault:
		return waitsFor(core.Working, core.Reviewing, core.Waiting)
	default:
		return waitsFor(core.Working, core.Reviewing, core.Examining, core.Gating)
	}
}

// noteStanding records a standing that a worker has sent.
func (r *run) noteStanding(ctx workflow.Context, standing fleet.Standing) {
	if !r.Standings.Note(standing) {
		return
	}
	r.Doubted = r.Doubted || standing.Fault != fleet.NoFault && r.State.Checking.Doing == core.Probing
	r.inBackground(ctx, r.countSlots)
}

// executeShort repeats a short request until a worker accepts it. The request
// fails once it is known that no worker can carry it out.
func (r *run) executeShort(ctx workflow.Context, request fleet.Request) report {
	for {
		if done := execute(ctx, request, r.Patience); !done.Declined {
			return done
		}
		request.LeastFault = r.leastFault()
	}
}
