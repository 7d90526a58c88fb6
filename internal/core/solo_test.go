package core_test

import (
	"slices"
	"testing"

	. "hench/internal/core" //nolint:revive // as in the other stories
)

func TestWorkThatIsTestedAloneIsShelvedOnceTheBranchKeepsFailing(t *testing.T) {
	s := newState(GateBinding)
	s.Policy.Serial = false
	s.Policy.Fleet = true
	s.Gate.Probed = true
	s.Jobs = []Job{{
		Item: Item{ID: "a"}, RunningCommand: RunningCommand{Doing: Gating}, Dirty: true,
		Attempt: Attempt{Open: true, Entry: Entry{Solo: true, Merged: true, Candidate: "candidate"}},
	}}
	job := JobRef{ID: "a"}
	var commands []Command
	for s.Ending == "" {
		s, commands = Step(s, Judged{JobRef: job, Verdict: Verdict{BranchFails: true}})
	}
	isShelve := func(c Command) bool { return c == Command(Shelve{JobRef: job, Why: Interrupted}) }
	if s.Ending != GateTurnedRed || !slices.ContainsFunc(commands, isShelve) {
		t.Errorf("the run ends with %q, and goes on with %#v", s.Ending, commands)
	}
}
