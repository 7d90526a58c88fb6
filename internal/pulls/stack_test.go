package pulls

import (
	"testing"

	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/forge"
)

func TestWorkThatIsMergedIntoAnotherPullRequestSharesItsFate(t *testing.T) {
	carried := &pull{Number: 2, State: forge.Merged, Parent: "a", Into: 1}
	for _, c := range []struct {
		carrier pull
		want    forge.PullState
	}{
		{pull{Number: 1, State: forge.Open}, forge.Open},
		{pull{Number: 1, State: forge.Merged}, forge.Merged},
		{pull{Number: 1, State: forge.Closed}, forge.Closed},
		{pull{Number: 3, State: forge.Open}, forge.Closed},
		{pull{Number: 3, State: forge.Merged}, forge.Closed},
	} {
		now := remoteState{records: map[core.ItemID]*record{"a": {Task: "a", Pull: &c.carrier}}}
		if got := now.outcome(carried); got != c.want {
			t.Errorf("with #%d %s it is %s, want %s", c.carrier.Number, c.carrier.State, got, c.want)
		}
	}
}

func TestAMoveIsNotTakenUpAfterAPush(t *testing.T) {
	before := job{Head: "a", Move: "m", Onto: "x", Brief: brief.FromForge{Pull: &brief.Pull{}}}
	pushed, baseMoved := before, before
	pushed.Head = "b"
	baseMoved.Onto = "y"
	if before.digest() == pushed.digest() || before.digest() != baseMoved.digest() {
		t.Error("earlier work must be taken up after a change of the base, and not after one of the branch")
	}
}
