package pulls

import (
	"strconv"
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

// oneStack has task N stacked on task N-1, with numbers that run the other way.
func oneStack(height int) remoteState {
	s := remoteState{records: map[core.ItemID]*record{}}
	for n := range height {
		id := core.ItemID(strconv.Itoa(n))
		s.records[id] = &record{Task: id, Pull: &pull{Number: height - n, State: forge.Open, Parent: core.ItemID(strconv.Itoa(n - 1))}}
	}
	return s
}

// The stack is so tall that a walk down it for each comparison would take hours.
func TestATallStackIsListedFromTheBottom(t *testing.T) {
	s := oneStack(20_000)
	for n, rec := range s.inOrder() {
		if string(rec.Task) != strconv.Itoa(n) || s.outcome(rec.Pull) != forge.Open {
			t.Fatalf("place %d has task %s, which is %s", n, rec.Task, s.outcome(rec.Pull))
		}
		if at := s.placeAfter(rec.Pull.Parent, "main"); n > 0 && at.parent != rec.Pull.Parent {
			t.Fatalf("task %s follows %q", rec.Task, at.parent)
		}
	}
}

func TestACycleOfRecordsEnds(t *testing.T) {
	s := oneStack(3)
	s.records["0"].Pull.Parent = "2"
	if listed := s.inOrder(); len(listed) != 3 || s.isChanging("2") {
		t.Errorf("%d records are listed, and changing is %v", len(listed), s.isChanging("2"))
	}
}
