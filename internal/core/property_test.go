package core

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may choose another
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

// world plays the driver, the source, the agent and the gate at random, and checks each command as it comes.
type world struct {
	*rapid.T
	policy Policy
	items  []Item

	now       time.Time
	held      *Item
	open      bool // an attempt has begun and is not recorded
	dirty     bool // the checkout holds work
	passed    bool // the gate has passed on that work
	reviewed  bool // and so has its reviewer
	terms     Terms
	fixes     int // that the review has asked for since the last counted attempt
	gateBinds bool
	landed    map[ItemID]bool
	failures  map[ItemID]int
	counted   int
	waited    time.Duration
	last      Outcome
	streak    int
	halted    bool
	rejected  bool
}

func TestEveryRunKeepsTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		s := State{Policy: w.policy, Gate: Gate{Mode: rapid.SampledFrom([]GateMode{GateAuto, GateBinding}).Draw(t, "mode")}}
		s.Agents = make([]AgentState, rapid.IntRange(1, 3).Draw(t, "agents"))
		w.gateBinds = s.Gate.Mode == GateBinding

		var pending []Command
		var event Event = Started{}
		for range 100_000 {
			var commands []Command
			s.Now = w.now
			s, commands = stepThroughJSON(t, s, event)
			for _, command := range commands {
				switch command.(type) {
				case End:
					w.checkEnd(pending)
					return
				case Cancel:
				default:
					w.check(command)
					pending = append(pending, command)
				}
			}
			if len(pending) == 0 || len(pending) > 2 {
				t.Fatalf("the run has not ended, and has these commands under way: %v", pending)
			}
			if w.chance(2) {
				event, w.halted = Halt{Ending: Interrupt, Force: w.chance(50)}, true
				continue
			}
			i := rapid.IntRange(0, len(pending)-1).Draw(t, "first")
			event = w.answer(pending[i])
			pending = slices.Delete(pending, i, i+1)
		}
		t.Fatal("the run does not end")
	})
}

// stepThroughJSON checks that Step leaves its input alone, and needs nothing that JSON would lose.
func stepThroughJSON(t *rapid.T, s State, event Event) (State, []Command) {
	data, err := json.Marshal(s)
	var twin State
	if err != nil || json.Unmarshal(data, &twin) != nil {
		t.Fatalf("the state does not serialise: %v", err)
	}
	next, commands := Step(s, event)
	if twinNext, _ := Step(twin, event); !reflect.DeepEqual(s, twin) || !reflect.DeepEqual(next, twinNext) {
		t.Fatalf("Step is not pure at %#v", event)
	}
	return next, commands
}

func newWorld(t *rapid.T) *world {
	w := &world{T: t, now: time.Unix(2e9, 0).UTC(), landed: map[ItemID]bool{}, failures: map[ItemID]int{}}
	w.policy = Policy{
		MaxAttempts: rapid.IntRange(1, 3).Draw(t, "attempts"), MaxStuck: rapid.IntRange(1, 3).Draw(t, "stuck"),
		MaxCalls: rapid.Ptr(rapid.IntRange(0, 20), true).Draw(t, "calls"), MaxItems: rapid.Ptr(rapid.IntRange(1, 8), true).Draw(t, "items"),
		Backoff: time.Second, MaxBackoff: time.Minute, WaitBudget: 3 * time.Hour,
		ReviewRounds: rapid.IntRange(1, 3).Draw(t, "rounds"), Steps: w.chance(30), KeepFailed: w.chance(15), Push: w.chance(50),
	}
	for i := range rapid.IntRange(0, 8).Draw(t, "backlog") {
		item := Item{ID: ItemID(fmt.Sprint("task", i)), Failures: rapid.IntRange(0, w.policy.MaxAttempts-1).Draw(t, "earlier")}
		w.items, w.failures[item.ID] = append(w.items, item), item.Failures
	}
	return w
}

func (w *world) chance(percent int) bool {
	// Rapid favours the ends of a range, which would make rare things common.
	return (rapid.Uint64().Draw(w.T, "dice")*0x9e3779b97f4a7c15+1<<63)>>32%100 < uint64(percent)
}

func (w *world) must(ok bool, rule string) {
	if !ok {
		w.Fatalf("broken: %s", rule)
	}
}

func (w *world) check(command Command) {
	switch c := command.(type) {
	case Select:
		w.must(w.held == nil && !w.open, "I3: an item's outcome is written before the next selection")
		w.must(!w.dirty, "no item starts on another's work")
	case Work:
		w.must(!w.landed[c.Item.ID], "I1: a completed item is never worked on again")
		w.must(w.failures[c.Item.ID] < w.policy.MaxAttempts, "I2: no item gets more than its attempts, over all runs")
		w.must(w.streak < w.policy.MaxStuck, "stuck items in a row end the run")
		w.must(!reached(w.counted, w.policy.MaxCalls), "the call cap holds")
		w.must(!w.halted && !w.rejected, "nothing is spent after a stop or a permanent error")
		w.must(!w.open, "attempts do not overlap")
		w.must(!w.dirty || c.Repair || c.Resume || w.policy.KeepFailed, "an attempt knows of the work that it starts from")
		w.must(w.fixes <= w.policy.ReviewRounds, "a review asks for a bounded number of repairs")
		w.open, w.passed, w.reviewed = true, false, false
	case Land:
		w.must(w.dirty, "an attempt that changed nothing is not a completion")
		w.must(w.passed == (c.Proof != Untested), "a commit's label is true")
		w.must(w.passed || !w.gateBinds || w.terms.SkipGate, "nothing lands past a binding gate")
		w.must(w.reviewed || !w.terms.Review, "nothing lands past its reviewer")
	case Wait:
		if c.Pause.Why != BackingOff {
			w.waited += c.Pause.Until.Sub(w.now)
		}
		w.must(w.waited <= w.policy.WaitBudget, "waits stay within their budget")
	case Record:
		w.must(w.open, "an attempt is recorded once")
		w.must((c.Outcome == Landed) == w.landed[w.held.ID], "the record says what happened")
		w.open = false
		if c.Outcome.Counted() {
			w.counted, w.fixes = w.counted+1, 0
		}
		if c.Outcome == NeedsFixes {
			w.fixes++
		}
		w.last = c.Outcome
		if c.Outcome.Failed() {
			w.failures[w.held.ID]++
		}
	case Release:
		hopeless := w.last == NoChange || w.last == ReviewFailed || w.last == ReviewError
		w.must(!c.Stuck || w.failures[c.Item.ID] == w.policy.MaxAttempts || hopeless, "only an item that further attempts cannot help is stuck")
		if w.held = nil; c.Stuck {
			w.streak++
		} else {
			w.streak = 0
		}
	}
}

func (w *world) checkEnd(pending []Command) {
	w.must(len(pending) == 0, "nothing runs on after the end")
	w.must(w.held == nil && !w.open, "every item is given back, and every attempt recorded")
	w.must(!w.dirty || w.policy.KeepFailed, "work lands or is shelved")
}

func (w *world) answer(command Command) Event {
	switch c := command.(type) {
	case Select:
		// This source forgets what is completed, so only the core can keep I1.
		for _, item := range w.items {
			if !slices.Contains(c.Skip, item.ID) {
				w.held = &item
				w.terms, w.fixes = Terms{Review: w.chance(40), SkipGate: w.chance(20)}, 0
				return Selected{Item: &item, Terms: w.terms}
			}
		}
		return Selected{}
	case Probe:
		return Probed{w.verdict()}
	case Test:
		verdict := w.verdict()
		w.passed, verdict.Rerun = verdict.Passed, !verdict.Passed && !c.Rerun && !verdict.TimedOut
		return Judged{verdict}
	case Review:
		if w.reviewed = w.chance(50); w.reviewed {
			return Reviewed{}
		}
		return Reviewed{Outcome: rapid.SampledFrom([]Outcome{NeedsFixes, ReviewError, Limited}).Draw(w.T, "review")}
	case Work:
		return w.work()
	case Wait:
		w.now = c.Pause.Until
		return Woke{}
	case Push:
		return Pushed{OK: w.chance(70)}
	case Land:
		if w.chance(3) {
			return Broke{}
		}
		w.dirty, w.landed[w.held.ID] = false, true
	case Shelve:
		w.dirty = w.dirty && c.Keep
	}
	return Done{}
}

func (w *world) verdict() Verdict {
	v := Verdict{Command: "test", Passed: w.chance(65)}
	v.TimedOut = !v.Passed && w.chance(10)
	w.gateBinds = w.gateBinds || v.Passed
	return v
}

func (w *world) work() Event {
	if w.chance(2) {
		w.dirty = true
		return Broke{}
	}
	e := Worked{Changed: w.chance(80)}
	switch {
	case w.chance(2):
		e.Outcome, w.rejected = Rejected, true
	case w.chance(35):
		e.Outcome = rapid.SampledFrom([]Outcome{GaveUp, AgentError, Unusable, TimedOut, HookFailed, Limited, Unavailable}).Draw(w.T, "outcome")
		e.Reset = w.now.Add(time.Duration(rapid.IntRange(-60, 120).Draw(w.T, "reset")) * time.Minute)
	case !e.Changed:
		e.Outcome = NoChange
	}
	w.dirty = e.Changed
	return e
}
