package core_test

import (
	"reflect"
	"testing"
	"time"

	. "hench/internal/core" //nolint:revive // as in step_test.go
)

func TestARunWaitsForASourceThatMayHaveMore(t *testing.T) {
	s := newState(GateBinding)
	s.Policy.Separate = true
	for i, step := range []struct {
		event Event
		want  []Command
	}{
		{SourceChanged{}, []Command{Select{}}},
		{Selected{AskAgain: time.Minute}, nil},
		{SourceChanged{}, []Command{Select{}}},
		{Halt{Ending: Stopped}, []Command{Cancel{Select: true}}},
		{Selected{}, []Command{End{Ending: Stopped}}},
	} {
		var commands []Command
		if s, commands = Step(s, step.event); !reflect.DeepEqual(commands, step.want) {
			t.Fatalf("step %d gives %#v, want %#v", i, commands, step.want)
		}
	}
}

func TestOnlyOnePullRequestMendsABranchThatFails(t *testing.T) {
	s := newState(GateBinding)
	s.Policy.Separate = true
	got := play(t, s, 2, ItemOptions{}, Probed{Verdict: Verdict{Command: "t"}}, Worked{Changed: true}, Judged{Verdict: Verdict{Command: "t", Passed: true}})
	if want := "probe, a1, gate, land tested, mend-delivered"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
