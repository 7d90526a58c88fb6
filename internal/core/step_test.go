package core_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	. "hench/internal/core" //nolint:revive // the stories read better without the prefix
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// GateOff stands for a run whose every item skips the gate.
const GateOff GateMode = "off"

func newState(mode GateMode) State {
	return State{
		Policy: Policy{
			Serial: true, Slots: 1, GateJobs: 1,
			MaxAttempts: 3, MaxStuck: 3, ReviewRounds: 1, Backoff: time.Minute, MaxBackoff: time.Hour, WaitBudget: 24 * time.Hour,
		},
		Gate:   Gate{Mode: mode},
		Now:    noon,
		Agents: make([]AgentState, 1),
	}
}

// play answers Select with the items, Merge with a candidate and Done where that is the only answer, takes
// every other answer from events, and returns the commands in a few words each.
func play(t *testing.T, s State, items int, terms ItemOptions, events ...Event) string {
	t.Helper()
	var story []string
	var held ItemID
	var wake time.Time
	var event Event = SourceChanged{}
	for {
		var commands []Command
		s, commands = Step(s, event)
		event = nil
		for _, command := range commands {
			if word := tell(command, s.Now); word != "" {
				story = append(story, word)
			}
			switch c := command.(type) {
			case End:
				if len(events) > 0 {
					t.Errorf("%d events were not needed", len(events))
				}
				return strings.Join(story, ", ")
			case Select:
				if event = (Selected{}); s.Items < items {
					held = ItemID(rune('a' + s.Items))
					event = Selected{Item: &Item{ID: held}, Options: terms}
				}
			case Wait:
				wake = c.Pause.Until
			case Merge:
				event = Merged{JobRef: c.JobRef, Candidate: "candidate"}
			case Join, Land, Shelve, Record, Release:
				event = Done{JobRef: JobRef{c.Job()}}
			}
		}
		if event == nil {
			if len(events) == 0 {
				t.Fatalf("out of events after: %s", strings.Join(story, ", "))
			}
			event, events = about(held, events[0], s), events[1:]
			if _, woke := event.(Done); woke {
				s.Now = wake
			}
		}
	}
}

// about makes an event one about a job, if it is of a kind that can be.
func about(id ItemID, event Event, s State) Event {
	switch event.(type) {
	case Probed, Halt, Pushed, Paused:
		return event
	}
	if s.Checking.Doing != Idle {
		return event
	}
	value := reflect.New(reflect.TypeOf(event)).Elem()
	value.Set(reflect.ValueOf(event))
	value.FieldByName("ID").SetString(string(id))
	return value.Interface().(Event)
}

func tell(command Command, now time.Time) string {
	switch c := command.(type) {
	case Probe:
		return "probe"
	case Work:
		return fmt.Sprintf("%s%d", c.ID, c.Number) + word(c.GateOnly, " with no agent") + word(c.Repair, " repair") + word(c.Resume, " resume") + word(c.Agent > 0, " by the second")
	case Measure:
		return "measure"
	case Review:
		return "review"
	case Test:
		return "gate"
	case Land:
		return "land " + string(c.Proof)
	case Shelve:
		return "shelve" + word(c.Keep, " a copy")
	case Release:
		return word(c.Stuck, "stuck")
	case Wait:
		return "wait " + c.Pause.Until.Sub(now).String()
	case Push:
		return "push"
	case Cancel:
		return "cancel" + word(c.Push, " push")
	case End:
		return string(c.Ending)
	default:
		return ""
	}
}

func word(when bool, text string) string {
	if when {
		return text
	}
	return ""
}

func TestStep(t *testing.T) {
	var (
		green, red = Probed{Verdict: Verdict{Command: "t", Passed: true}}, Probed{Verdict: Verdict{Command: "t"}}
		pass, fail = Judged{Verdict: Verdict{Command: "t", Passed: true}}, Judged{Verdict: Verdict{Command: "t"}}
		flake      = Judged{Verdict: Verdict{Command: "t", Rerun: true}}
		ready      = Worked{Changed: true, Usage: Usage{Tokens: Tokens{Input: 10}}}
		quits      = Worked{Outcome: GaveUp}
		crash      = Worked{Outcome: AgentError}
		limit      = func(in time.Duration) Worked { return Worked{Outcome: Limited, Reset: noon.Add(in)} }
		window     = func(used float64, in time.Duration) Worked {
			return Worked{Changed: true, Windows: []Window{{used, noon.Add(in)}}}
		}
		overage = func(reset time.Time) Worked { return Worked{Changed: true, Overage: &Limit{Reset: reset}} }
	)
	for _, tc := range []struct {
		rule   string
		mode   GateMode
		policy func(*Policy)
		items  int
		events []Event
		want   string
	}{
		{"with nothing ready the gate is not run", GateBinding, nil, 0, nil, "nothing-ready"},
		{"work lands once the gate passes", GateBinding, nil, 2, []Event{green, ready, pass, ready, pass},
			"probe, a1, gate, land tested, b1, gate, land tested, nothing-ready"},
		{"a pass on the re-run is flaky", GateBinding, nil, 1, []Event{green, ready, flake, pass},
			"probe, a1, gate, gate, land flaky, nothing-ready"},
		{"two failures lead to a repair", GateBinding, nil, 1, []Event{green, ready, flake, fail, ready, pass},
			"probe, a1, gate, gate, a2 repair, gate, land tested, nothing-ready"},
		{"a failure that is no flake is not run again", GateBinding, nil, 1, []Event{green, ready, Judged{Verdict: Verdict{Command: "t", TimedOut: true}}, ready, pass},
			"probe, a1, gate, a2 repair, gate, land tested, nothing-ready"},
		{"work to repair outlasts an attempt that gives up", GateBinding, nil, 1,
			[]Event{green, ready, flake, fail, Worked{Outcome: GaveUp, Changed: true}, ready, pass},
			"probe, a1, gate, gate, a2 repair, a3 repair, gate, land tested, nothing-ready"},
		{"the gate is checked again after a stuck item", GateBinding, nil, 2, []Event{green, quits, quits, quits, red, red},
			"probe, a1, a2, a3, stuck, probe, probe, gate-turned-red"},
		{"a gate that is red at the start gets one item", GateBinding, nil, 2, []Event{red, quits, quits, quits},
			"probe, a1, a2, a3, stuck, gate-stays-red"},
		{"a gate that cannot start refuses the run", GateBinding, nil, 1, []Event{Probed{Verdict: Verdict{Command: "t", CannotStart: true}}},
			"probe, gate-cannot-start"},
		{"an auto gate binds from its first pass", GateAuto, func(p *Policy) { p.MaxAttempts = 1 }, 4,
			[]Event{Probed{}, ready, Judged{}, ready, fail, ready, pass, ready, flake, fail},
			"probe, a1, gate, land untested, b1, gate, land untested, c1, gate, land tested, d1, gate, gate, shelve, stuck, nothing-ready"},
		{"stuck items in a row end the run", GateOff, func(p *Policy) { p.MaxAttempts = 1 }, 9, []Event{quits, ready, quits, quits, quits},
			"a1, stuck, b1, land untested, c1, stuck, d1, stuck, e1, stuck, too-many-failures"},
		{"kept work ends the run", GateOff, func(p *Policy) { p.MaxAttempts, p.KeepFailed = 1, true }, 2, []Event{Worked{Outcome: GaveUp, Changed: true}},
			"a1, stuck, work-kept"},
		{"back-off doubles, and does not pass to the next item", GateOff, nil, 2, []Event{crash, Done{}, crash, Done{}, crash, ready},
			"a1, wait 1m0s, a2, wait 2m0s, a3, stuck, b1, land untested, nothing-ready"},
		{"a limit costs no attempt and keeps the work", GateOff, nil, 1,
			[]Event{Worked{Outcome: Limited, Changed: true, Reset: noon.Add(time.Hour)}, Done{}, ready},
			"a1, shelve a copy, wait 1h1m0s, a1 resume, land untested, nothing-ready"},
		{"a reset in the past gives growing waits", GateOff, nil, 1, []Event{limit(-time.Hour), Done{}, limit(-time.Hour), Done{}, ready},
			"a1, wait 1m0s, a1 resume, wait 2m0s, a1 resume, land untested, nothing-ready"},
		{"a wait over the budget is not begun", GateOff, func(p *Policy) { p.WaitBudget = 90 * time.Minute }, 1, []Event{limit(time.Hour), Done{}, limit(2 * time.Hour)},
			"a1, wait 1h1m0s, a1 resume, wait-budget"},
		{"overage lands the work and then waits", GateOff, nil, 2, []Event{overage(noon.Add(time.Hour)), Done{}, overage(time.Time{})},
			"a1, land untested, wait 1h1m0s, b1, land untested, nothing-ready"},
		{"overage with no reset ends the run", GateOff, nil, 2, []Event{overage(time.Time{})}, "a1, land untested, overage"},
		{"a standby takes over for one attempt", GateOff, func(p *Policy) { p.FallbackModel = true }, 2,
			[]Event{limit(time.Hour), ready, limit(2 * time.Hour), limit(time.Hour), Done{}, ready},
			"a1, a1 resume by the second, land untested, b1, b1 resume by the second, wait 1h1m0s, b1 resume by the second, land untested, nothing-ready"},
		{"the reserve is waited out, or ends the run if it will not reset", GateOff, func(p *Policy) { p.Reserve = 0.2 }, 4,
			[]Event{window(0.79, time.Hour), window(0.8, time.Hour), Done{}, window(0.9, 70*time.Hour)},
			"a1, land untested, b1, land untested, wait 1h1m0s, c1, land untested, reserve"},
		{"the cost cap cuts an attempt short", GateOff, func(p *Policy) { p.MaxCost = new(1.0) }, 2,
			[]Event{Spending{Usage: Usage{CostUSD: 0.9}}, Spending{Usage: Usage{CostUSD: 1}}, ready}, "a1, cancel, shelve, cost-cap"},
		{"a pause lets the attempt land and starts no other", GateOff, nil, 2, []Event{Paused{On: true}, ready, Paused{}, ready},
			"a1, land untested, b1, land untested, nothing-ready"},
		{"a question parks the work, and the run goes on", GateOff, nil, 2, []Event{Worked{Outcome: Parked, Changed: true}, Worked{Outcome: Declined}},
			"a1, shelve, b1, nothing-ready"},
		{"only a better score lands, and the target ends the run", GateOff, func(p *Policy) { p.Metric, p.Steps, p.MaxAttempts = true, true, 1 }, 9,
			[]Event{Measured{}, ready, Measured{}, ready, Measured{Better: true, OnTarget: true}},
			"measure, a1, measure, shelve, a1, measure, land untested, target-met"},
		{"a permanent error ends the run", GateOff, nil, 2, []Event{Worked{Outcome: Rejected, Changed: true}}, "a1, shelve, permanent-error"},
		{"the token cap cuts an attempt short", GateOff, func(p *Policy) { p.MaxTokens = new(int64(15)) }, 3,
			[]Event{ready, Spending{Usage: Usage{Tokens: Tokens{Output: 4}}}, Spending{Usage: Usage{Tokens: Tokens{CacheRead: 5}}}, Worked{Outcome: Interrupted, Changed: true}}, "a1, land untested, b1, cancel, shelve, token-cap"},
		{"the call cap counts failures", GateOff, func(p *Policy) { p.MaxCalls = new(2) }, 3, []Event{ready, crash}, "a1, land untested, b1, call-cap"},
		{"a stop lets the attempt land", GateBinding, nil, 2, []Event{green, Halt{Ending: Interrupt}, ready, pass}, "probe, a1, gate, land tested, interrupt"},
		{"a forced stop shelves finished work", GateBinding, nil, 2, []Event{green, Halt{Ending: Terminate, Force: true}, ready}, "probe, a1, cancel, shelve, terminate"},
		{"a stop ends a wait", GateOff, nil, 1, []Event{crash, Halt{Ending: Interrupt}, Done{}}, "a1, wait 1m0s, cancel, interrupt"},
		{"refused work does not meet the stop condition", GateBinding, nil, 9,
			[]Event{green, Worked{Changed: true, Stop: true}, flake, fail, ready, pass, Worked{Outcome: NoChange, Stop: true}},
			"probe, a1, gate, gate, a2 repair, gate, land tested, b1, stop-condition"},
		{"a failed push is tried after the next commit and at the end", GateOff, func(p *Policy) { p.Push = true }, 2,
			[]Event{ready, Pushed{}, ready, Pushed{}, Pushed{}}, "a1, land untested, push, b1, land untested, push, push, nothing-ready"},
		{"a fault of hench's own shelves the work", GateOff, nil, 2, []Event{CommandFailed{}}, "a1, shelve, error"},
	} {
		t.Run(tc.rule, func(t *testing.T) {
			s := newState(tc.mode)
			if tc.policy != nil {
				tc.policy(&s.Policy)
			}
			if s.Policy.FallbackModel {
				s.Agents = make([]AgentState, 2)
			}
			if got := play(t, s, tc.items, ItemOptions{SkipGate: tc.mode == GateOff}, tc.events...); got != tc.want {
				t.Errorf("\n got: %s\nwant: %s", got, tc.want)
			}
		})
	}
}

func TestTerms(t *testing.T) {
	var (
		green, pass, fail = Probed{Verdict: Verdict{Command: "t", Passed: true}}, Judged{Verdict: Verdict{Command: "t", Passed: true}}, Judged{Verdict: Verdict{Command: "t"}}
		ready, idle       = Worked{Changed: true, Usage: Usage{Tokens: Tokens{Input: 10, CacheRead: 500}}}, Worked{Outcome: NoChange}
		fine, faulty      = Reviewed{}, Reviewed{Outcome: NeedsFixes}
		nonsense          = Reviewed{Outcome: ReviewError}
		reviewed          = ItemOptions{Review: true}
	)
	for _, tc := range []struct {
		rule   string
		steps  bool
		terms  ItemOptions
		events []Event
		want   string
	}{
		{"review comes before the gate, and its repairs use up no attempt", false, reviewed, []Event{green, ready, faulty, ready, fine, pass},
			"probe, a1, review, a1 repair, review, gate, land tested, nothing-ready"},
		{"a finding that outlasts the rounds keeps a task from landing", false, reviewed, []Event{green, ready, faulty, ready, faulty},
			"probe, a1, review, a1 repair, review, shelve, stuck, nothing-ready"},
		{"such a step is dropped, and the next starts afresh", true, reviewed, []Event{green, ready, faulty, ready, faulty, green, ready, faulty, ready, fine, pass},
			"probe, a1, review, a1 repair, review, shelve, probe, a2, review, a2 repair, review, gate, land tested, nothing-ready"},
		{"a reviewer that fails twice is not a pass", false, reviewed, []Event{green, ready, nonsense, nonsense},
			"probe, a1, review, review, shelve, stuck, nothing-ready"},
		{"a reviewer's limit is waited out", false, reviewed, []Event{green, ready, Reviewed{Outcome: Limited}, Done{}, fine, pass},
			"probe, a1, review, wait 1m0s, review, gate, land tested, nothing-ready"},
		{"a success that changes nothing gets one retry", false, ItemOptions{}, []Event{green, idle, idle}, "probe, a1, a2, stuck, nothing-ready"},
		{"and none if its work is committed already", false, ItemOptions{}, []Event{green, Worked{Outcome: NoChange, DoneBefore: true}}, "probe, a1, stuck, nothing-ready"},
		{"a budget holds across attempts, and leaves out cache reads", false, ItemOptions{Budget: 15},
			[]Event{green, ready, fail, Spending{Usage: Usage{Tokens: Tokens{Input: 4}}}, Spending{Usage: Usage{Tokens: Tokens{Input: 5}}}, Worked{Outcome: Interrupted, Changed: true}},
			"probe, a1, gate, a2 repair, cancel, shelve, stuck, nothing-ready"},
		{"a gate-only retry that fails goes on to the agent, at no cost in attempts", false, ItemOptions{GateOnly: true}, []Event{ready, fail, green, ready, pass},
			"a1 with no agent, gate, probe, a1 repair, gate, land tested, nothing-ready"},
		{"finished work that is taken up waits for the probe, and its failure uses an attempt", false, ItemOptions{GateOnly: true, Unjudged: true}, []Event{green, ready, fail, ready, pass},
			"probe, a1 with no agent, gate, a2 repair, gate, land tested, nothing-ready"},
		{"a user may skip a failed gate", false, ItemOptions{}, []Event{green, ready, Judged{Verdict: Verdict{Command: "t", Skip: true}}}, "probe, a1, gate, land untested, nothing-ready"},
		{"or abort", false, ItemOptions{}, []Event{green, ready, Judged{Verdict: Verdict{Command: "t", Abort: true}}}, "probe, a1, gate, shelve, stuck, nothing-ready"},
	} {
		t.Run(tc.rule, func(t *testing.T) {
			s := newState(GateBinding)
			s.Policy.Steps = tc.steps
			if got := play(t, s, 1, tc.terms, tc.events...); got != tc.want {
				t.Errorf("\n got: %s\nwant: %s", got, tc.want)
			}
		})
	}
}
