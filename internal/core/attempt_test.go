package core_test

import (
	"testing"

	"hench/internal/core"
)

func TestTargetIsMetOnlyByWorkThatLands(t *testing.T) {
	job := core.JobRef{ID: "a"}
	for landing, want := range map[core.Event]bool{core.Done{JobRef: job}: true, core.ItemWithdrawn{JobRef: job}: false} {
		s := newState(core.GateBinding)
		s.Policy.Metric = true
		s.Jobs = []core.Job{{
			Item: core.Item{ID: job.ID}, RunningCommand: core.RunningCommand{Doing: core.Measuring},
			Dirty: true, Attempt: core.Attempt{Open: true, Proof: core.Tested},
		}}
		s, _ = core.Step(s, core.Measured{JobRef: job, Better: true, OnTarget: true})
		if s, _ = core.Step(s, landing); (s.Ending == core.TargetMet) != want {
			t.Errorf("after %T the ending is %q", landing, s.Ending)
		}
	}
}
