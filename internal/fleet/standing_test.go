package fleet

import (
	"testing"

	"hench/internal/core"
)

func TestARunIsSizedForTheWorkersThatTakeItsWork(t *testing.T) {
	roster := Roster{"good": 1, "expired": 2, "toolless": 4}
	standings := Standings{{Worker: "expired", Refusal: "why"}, {Worker: "toolless", Fault: FailsGate}, {Worker: "gone", Fault: CannotOpen}}
	var config RunConfig
	check := func(slots, gates int) {
		t.Helper()
		config.Fit(roster.Capacity(standings))
		if policy := config.State.Policy; policy.Slots != slots || policy.GateJobs != gates {
			t.Errorf("%d slots and %d gates, want %d and %d", policy.Slots, policy.GateJobs, slots, gates)
		}
	}
	check(1, 3)
	standings.Excuse(core.Gate{Mode: core.GateBinding, Probed: true})
	check(1, 3)
	standings.Excuse(core.Gate{Mode: core.GateBinding, Probed: true, Red: true})
	check(5, 7)
	standings.Note(Standing{Worker: "expired"})
	check(7, 7)
}
