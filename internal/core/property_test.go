package core

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may choose another
	_ = flag.Set("rapid.checks", "1500")
	m.Run()
}

// world plays the driver, the source, the agents and the gate at random, and checks each command as it comes.
type world struct {
	*rapid.T
	policy  Policy
	now     time.Time
	items   []*simItem
	pending []Command

	// A tree is the ids of the work in it, in order.
	branch    string
	passed    map[string]bool
	proofs    map[string]Proof // of the passes that are less than clean
	gateBinds bool

	counted          int
	batches          int // that were to land
	mostSlots        int // that the run has had
	halted, rejected bool
	refusedAgain     bool
	paused           bool

	stuck    simStuck
	spending simSpending
	metric   simMetric
	agents   []simAgent
}

type simItem struct {
	Item
	needs *simItem
	terms ItemOptions

	taken, held, open, dirty, reviewed, landed bool
	// What the evidence on its latest attempt calls for, and whether that failed only as the branch does.
	unexamined, reviewCalled, failsAsBranch, asAtStart bool
	slot, fixes, losses, overtakes                     int
	onto, tree                                         string
	last                                               Outcome
	score                                              Measured    // of its latest attempt
	refusals                                           []RefusalID // since a model last answered it
	refused                                            bool        // its latest call met one
	failure                                            FailureID   // of its latest attempt
	learns                                             bool        // its latest attempt changed nothing, and reports something new
	learned                                            int
}

func TestEveryRunKeepsTheInvariants(t *testing.T) {
	var batches int
	defer func() {
		if batches == 0 && !t.Failed() {
			t.Error("no run has landed a batch")
		}
	}()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		defer func() { batches += w.batches }()
		s := State{Policy: w.policy, Gate: Gate{Mode: rapid.SampledFrom([]GateMode{GateAuto, GateBinding}).Draw(t, "mode")}}
		s.Agents = make([]AgentState, len(w.agents))
		w.gateBinds = s.Gate.Mode == GateBinding

		var event Event = SourceChanged{}
		for range 100_000 {
			var commands []Command
			s.Now = w.now
			w.noteSpending(event)
			s, commands = w.step(s, event)
			w.checkSpending(s, commands)
			w.must(!w.policy.Serial || max(len(s.Jobs), w.countHeld()) <= 1, "a serial run has at most one item in hand")
			w.gateBinds = s.Gate.Mode == GateBinding
			for _, command := range commands {
				switch c := command.(type) {
				case End:
					w.checkEnd(c.Ending)
					return
				case Cancel:
				default:
					w.check(command)
					w.pending = append(w.pending, command)
				}
			}
			w.must(s.Waited <= w.policy.WaitBudget, "waits stay within their budget")
			if len(w.pending) == 0 && !w.paused {
				state, _ := json.Marshal(s)
				t.Fatalf("a run that has not ended has nothing under way: %s", state)
			}
			if w.policy.Fleet && w.chance(3) {
				w.resize(&s.Policy)
				event = SourceChanged{}
			} else {
				event = w.nextEvent()
			}
		}
		t.Fatal("the run does not end")
	})
}

// step checks now and then that Step leaves its input alone, and needs nothing that JSON would lose.
func (w *world) step(s State, event Event) (State, []Command) {
	if !w.chance(10) {
		return Step(s, event)
	}
	data, err := json.Marshal(s)
	var twin State
	w.must(err == nil && json.Unmarshal(data, &twin) == nil, "the state serialises")
	next, commands := Step(s, event)
	after, _ := json.Marshal(s)
	_, twinCommands := Step(twin, event)
	w.must(string(after) == string(data) && reflect.DeepEqual(commands, twinCommands), "Step is pure")
	return next, commands
}

func newWorld(t *rapid.T) *world {
	w := &world{T: t, now: time.Unix(2e9, 0).UTC(), passed: map[string]bool{}, proofs: map[string]Proof{}}
	w.policy = Policy{
		Slots: rapid.IntRange(1, 4).Draw(t, "slots"), GateJobs: rapid.IntRange(1, 4).Draw(t, "gates"),
		MaxAttempts: rapid.IntRange(1, 3).Draw(t, "attempts"), MaxStuck: rapid.IntRange(1, 5).Draw(t, "stuck"),
		ReviewRounds: rapid.IntRange(1, 3).Draw(t, "rounds"),
		Backoff:      time.Second, MaxBackoff: time.Minute, WaitBudget: 3 * time.Hour, Push: w.chance(50), AllowKnownFailures: w.chance(20),
		LookAhead: rapid.IntRange(0, 3).Draw(t, "ahead"), GateEach: w.chance(10),
	}
	if w.chance(20) {
		w.policy.MaxItems = new(rapid.IntRange(1, 12).Draw(t, "items"))
	}
	switch {
	case w.chance(30):
		w.policy.Serial = true
		w.policy.Slots = 1
		w.policy.GateJobs = 1
		w.policy.Steps = w.chance(30)
		w.policy.KeepFailed = w.chance(15)
	case w.chance(35):
		w.policy.Fleet = true
		w.policy.Push = false
	}
	if !w.policy.Steps && !w.policy.KeepFailed && w.chance(20) {
		w.policy.Separate = true
		w.policy.Push = false
	}
	w.drawStuckRules()
	w.drawCaps()
	w.drawMetric()
	w.drawAgents()
	w.mostSlots = w.policy.Slots
	for i := range rapid.IntRange(0, 12).Draw(t, "backlog") {
		item := &simItem{Item: Item{ID: ItemID(fmt.Sprint("task", i)), Failures: rapid.IntRange(0, w.policy.MaxAttempts-1).Draw(t, "earlier")}}
		if item.terms = (ItemOptions{Review: w.chance(25), SkipGate: w.chance(10)}); i > 0 && w.chance(30) {
			item.needs = w.items[rapid.IntRange(0, i-1).Draw(t, "needs")]
		}
		w.items = append(w.items, item)
	}
	return w
}

// resize has a fleet's workers come and go.
func (w *world) resize(policy *Policy) {
	policy.Slots, policy.GateJobs = rapid.IntRange(1, 4).Draw(w.T, "slots"), rapid.IntRange(1, 4).Draw(w.T, "gates")
	w.policy, w.mostSlots = *policy, max(w.mostSlots, policy.Slots)
}

func (w *world) chance(percent int) bool {
	// Rapid favours the ends of a range, which would make rare things common.
	return (rapid.Uint64().Draw(w.T, "dice")*0x9e3779b97f4a7c15+1<<63)>>32%1000 < uint64(percent)*10
}

func (w *world) must(ok bool, rule string) {
	if !ok {
		w.Fatalf("broken: %s", rule)
	}
}

func (w *world) item(id ItemID) *simItem {
	if i := slices.IndexFunc(w.items, func(item *simItem) bool { return item.ID == id }); i >= 0 {
		return w.items[i]
	}
	return &simItem{}
}

func (w *world) countHeld() (n int) {
	for _, item := range w.items {
		if item.held {
			n++
		}
	}
	return n
}

func (w *world) check(command Command) {
	item := w.item(command.Job())
	w.must(!item.landed || slices.Contains(Closing(item.ID), command), "a landing is followed only by its closing")
	w.checkMetric(command, item)
	w.checkAgents(command, item)
	w.checkRefusals(command, item)
	w.checkBatch(command, item)
	var gates []Test
	for _, other := range w.pending {
		jobs, others := append(slices.Clone(BatchOf(command)), command.Job()), append(slices.Clone(BatchOf(other)), other.Job())
		w.must(!slices.ContainsFunc(jobs, func(id ItemID) bool { return id != "" && slices.Contains(others, id) }), "a job has one command at a time")
		if test, ok := other.(Test); ok {
			gates = append(gates, test)
		}
	}
	switch c := command.(type) {
	case Select:
		for _, other := range w.items {
			w.must(!w.policy.Serial || !other.held && !other.dirty, "I3: an item's outcome is written before the next selection")
		}
	case Probe:
		w.must(len(gates) == 0, "a probe runs alone")
	case Work:
		w.checkWork(c, item)
	case Wait:
		w.must(!w.policy.Fleet || c.Pause.Why == BackingOff || item.open, "one login's limit holds up no call of a fleet's")
	case Push, Measure:
		w.must(!w.policy.Fleet, "a fleet gets only commands that it can carry")
	case Join:
		item.slot = 0
	case Test:
		w.must(len(gates) < w.policy.GateJobs, "no more gates run than are allowed")
		for _, other := range gates {
			w.must(other.Slot != c.Slot, "each gate has a worktree of its own")
			w.must(!other.Rerun && !c.Rerun || w.policy.Fleet, "a re-run has its machine to itself")
		}
	case Land:
		w.must(!slices.ContainsFunc(w.pending, func(other Command) bool { _, landing := other.(Land); return landing }), "one landing at a time")
		w.must(item.dirty, "an attempt that changed nothing is not a completion")
		w.must(w.passed[item.tree] || c.Proof == Untested, "a commit's label is true")
		w.must(w.passed[item.tree] || !w.gateBinds || item.terms.SkipGate, "nothing lands past a binding gate")
		w.must(w.proofs[item.tree] == "" || c.Proof == w.proofs[item.tree] || item.terms.SkipGate, "a pass that is less than clean is labelled")
		w.must(item.reviewed || !item.terms.Review && !item.reviewCalled, "nothing lands past its reviewer")
		w.must(!item.unexamined, "nothing lands before its evidence is settled")
	case Review:
		w.must(item.terms.Review || item.reviewCalled, "no review is paid for unasked")
	case Record:
		w.checkRecord(c, item)
	case Release:
		notWorthWaiting := item.last == NoChange || item.last == ReviewFailed || item.last == ReviewError || item.losses == maxLosses
		w.must(!c.Stuck || item.Failures == w.policy.MaxAttempts || notWorthWaiting, "only an item that further attempts cannot help is stuck")
		w.must(!c.Stuck || !item.asAtStart || w.policy.Steps, "no task is stuck for a failure that the branch has without it")
		w.must(!c.Forgiven || item.asAtStart, "no other failure is forgiven")
		item.slot = 0
		w.noteRelease(c, item)
	}
}

func (w *world) checkWork(c Work, item *simItem) {
	w.must(!item.landed, "I1: a completed item is never worked on again")
	w.must(item.Failures < w.policy.MaxAttempts, "I2: no item gets more than its attempts, over all runs")
	w.must(item.losses < maxLosses, "an item loses only so many workers")
	w.must(!w.stuck.tooMany, "stuck items in a row end the run, and fewer if they fail in the same way")
	w.must(!w.halted && !w.rejected && !w.paused, "nothing is spent after a stop or a permanent error, or in a pause")
	w.must(!item.open, "attempts do not overlap")
	w.must(!item.dirty || c.Repair || c.Resume || w.policy.KeepFailed, "an attempt knows of the work that it starts from")
	w.must(item.fixes <= w.policy.ReviewRounds, "a review asks for a bounded number of repairs")
	w.must(c.Slot >= 1 && c.Slot <= w.mostSlots, "there are only so many slots")
	for _, other := range w.items {
		w.must(other == item || other.slot != c.Slot || !other.open, "a slot holds one attempt")
	}
	item.open, item.reviewed, item.slot = true, false, c.Slot
	item.reviewCalled = false
	item.failsAsBranch = w.chance(15)
	item.onto, item.tree = w.branch, fmt.Sprint(w.branch, item.ID, rapid.Int().Draw(w.T, "version"), ";")
}

func (w *world) checkRecord(c Record, item *simItem) {
	w.must(item.open, "an attempt is recorded once")
	w.must((c.Outcome == Landed) == item.landed, "the record says what happened")
	if c.Outcome == GateFailed || c.Outcome == Conflict {
		w.must(strings.HasPrefix(w.branch, item.onto), "a failure counts only on top of work that has landed")
	}
	w.checkLearning(c.Outcome, item)
	if c.Overtaken {
		item.overtakes++
	}
	isSecondConflict := c.Outcome == Conflict && item.last == Conflict
	w.must(c.Overtaken == (isSecondConflict && item.overtakes <= maxOvertakes) || isSecondConflict && item.overtakes == maxOvertakes,
		"a repair that other work overtakes uses up no attempt, a bounded number of times")
	item.open, item.last = false, c.Outcome
	item.asAtStart = item.failsAsBranch && (c.Outcome == GateFailed || c.Outcome == HookFailed)
	if c.Outcome.Counted() {
		w.counted, item.fixes = w.counted+1, 0
	}
	w.must(!reached(w.counted-1, w.policy.MaxCalls), "the call cap holds")
	if c.Outcome == NeedsFixes {
		item.fixes++
	}
	if c.Outcome == Lost {
		item.losses++
	}
	if c.Outcome.Failed() && !c.Overtaken {
		item.Failures++
	} else if c.Outcome == NoGain {
		item.Failures = 0
	}
}

func (w *world) checkEnd(ending Ending) {
	w.must(len(w.pending) == 0, "nothing runs on after the end")
	w.checkCapsAtEnd(ending)
	w.must(ending != TooManyStuck || w.stuck.tooMany, "a few stuck items that fail in different ways end no run")
	w.must(ending != RefusedAgain || w.refusedAgain, "one refusal does not end a run, nor does one in each slot")
	w.must(!w.refusedAgain || ending.GaveUp() || w.halted, "a run that is refused again has not ended as asked")
	w.must(ending != TargetMet || w.metric.onTarget, "a run ends for its target only once the branch meets that")
	w.must(ending != ReserveReached || w.hasMetReserve(), "a run ends for its reserve only once that is reached")
	for _, item := range w.items {
		w.must(!item.held && !item.open, "every item is given back, and every attempt recorded")
		w.must(!item.dirty || w.policy.KeepFailed, "work lands or is shelved")
		w.must(ending != NothingReady || item.last != "" || item.needs != nil && !item.needs.landed, "every item that became ready was tried")
	}
}

func (w *world) nextEvent() Event {
	switch {
	case len(w.pending) == 0 || w.chance(1):
		w.paused = !w.paused
		return Paused{On: w.paused}
	case w.chance(1) && w.chance(30):
		w.halted = true
		return Halt{Ending: Interrupt, Force: w.chance(50)}
	}
	if event := w.liveSpending(); event != nil {
		return event
	}
	i := rapid.IntRange(0, len(w.pending)-1).Draw(w.T, "first")
	command := w.pending[i]
	if test, ok := command.(Test); ok && w.chance(60) { // so that work gathers in the queue
		if test.Patience > 0 && w.chance(30) {
			return GateIsSlow{test.JobRef, test.Patience}
		}
		return w.nextEvent()
	}
	w.pending = slices.Delete(w.pending, i, i+1)
	return w.answer(command, w.item(command.Job()), JobRef{command.Job()})
}

func (w *world) answer(command Command, item *simItem, of JobRef) Event {
	switch c := command.(type) {
	case Select:
		// This source forgets what is completed, so only the core can keep I1. One of pull requests has to remember.
		for _, item := range w.items {
			if !slices.Contains(c.Skip, item.ID) && (item.needs == nil || item.needs.landed) && (!w.policy.Separate || !item.taken) {
				item.held = true
				item.taken = true
				return Selected{Item: new(item.Item), Options: item.terms}
			}
		}
		return Selected{}
	case Probe:
		return Probed{Verdict: Verdict{Command: "test", Passed: w.chance(85), Duration: w.drawGateTime()}, HookFails: w.chance(5)}
	case Work:
		return w.work(c, item)
	case Examine:
		return w.examine(c, item)
	case Measure:
		return w.measure(item, of)
	case Review:
		if w.policy.Fleet && w.chance(15) {
			return Untaken{of}
		}
		if w.policy.Fleet && w.chance(10) {
			return Reviewed{JobRef: of, Outcome: SetAside, Refusal: w.drawRefusal(SetAside, item)}
		}
		if item.reviewed = w.chance(50); item.reviewed {
			return Reviewed{JobRef: of, Usage: w.spend(of.ID), Refusal: w.drawRefusal("", item)}
		}
		outcome := rapid.SampledFrom([]Outcome{NeedsFixes, ReviewError, Limited, Unavailable, ShareSpent}).Draw(w.T, "review")
		return Reviewed{JobRef: of, Usage: w.spend(of.ID), Outcome: outcome, Refusal: w.drawRefusal(outcome, item)}
	case Merge:
		if item.onto = c.Onto; c.Onto == "" {
			item.onto = w.branch
		}
		if item.tree = fmt.Sprint(item.onto, item.ID, item.Failures, ";"); w.chance(10) {
			item.tree = ""
			return Merged{JobRef: of, Conflicts: []string{rapid.SampledFrom([]string{"a", "b"}).Draw(w.T, "file")}}
		}
		return Merged{JobRef: of, Candidate: item.tree}
	case Test:
		return Judged{JobRef: of, Verdict: w.test(c, item)}
	case Land:
		return w.land(c, item)
	case Wait:
		if c.Pause.Until.After(w.now) {
			w.now = c.Pause.Until
		}
	case Push:
		return Pushed{OK: w.chance(70)}
	case Shelve:
		item.dirty = item.dirty && c.Keep
	case Record:
		return Done{JobRef: of, Failure: w.drawFailure(c.Outcome, item)}
	case Release:
		item.held = false
	}
	return Done{JobRef: of}
}

func (w *world) examine(c Examine, item *simItem) Event {
	e := Examined{JobRef: c.JobRef}
	switch {
	case !c.Gated && w.chance(20):
		e.Again = true
		e.Suspect = w.chance(50)
		e.AfterGate = true
	case w.chance(10):
		e.Outcome = NeedsTest
	case w.chance(40):
		e.Review = true
		e.AfterGate = w.chance(50)
		item.reviewCalled = true
		item.reviewed = false
	}
	item.unexamined = e.Again
	return e
}

func (w *world) test(c Test, item *simItem) Verdict {
	v := Verdict{Command: "test", Passed: w.passed[item.tree] || w.chance(70)}
	v.Passed = v.Passed && c.Branch != CheckOnly
	w.drawBatchFailure(c, &v)
	v.AsAtStart = !v.Passed && item.failsAsBranch
	if v.Passed && !w.passed[item.tree] {
		switch {
		case w.chance(10):
			item.tree += "formatted;"
			v.Rewritten = item.tree
		case w.chance(12):
			w.proofs[item.tree] = Untested
		case c.Gate.Red && w.policy.AllowKnownFailures:
			w.proofs[item.tree] = KnownFailures
		}
	}
	v.RanNoTest = w.proofs[item.tree] == Untested
	v.KnownFailures = w.proofs[item.tree] == KnownFailures
	w.passed[item.tree] = v.Passed
	return v
}

func (w *world) land(c Land, item *simItem) Event {
	members := append(slices.Clone(c.Batch), item.ID)
	onto := w.branch
	for _, id := range members {
		isAlone := w.policy.Separate && strings.ReplaceAll(w.item(id).onto, "user;", "") == ""
		w.must(w.item(id).onto == onto || isAlone, "each tree that lands is the one before with one item's work")
		onto = w.item(id).tree
	}
	switch {
	case w.chance(1):
		return CommandFailed{c.JobRef}
	case w.chance(8):
		w.branch += "user;"
		return BranchMoved{c.JobRef}
	case w.chance(4):
		return ItemWithdrawn{c.JobRef, rapid.SampledFrom(members).Draw(w.T, "withdrawn")}
	}
	if !w.policy.Separate {
		w.branch = item.tree
	}
	for _, id := range members {
		w.item(id).dirty = false
		w.item(id).landed = true
	}
	return Done{JobRef: c.JobRef}
}

func (w *world) work(c Work, item *simItem) Event {
	of := c.JobRef
	if w.chance(1) {
		item.dirty = true
		return CommandFailed{of}
	}
	e := Worked{JobRef: of, Changed: w.chance(85), Usage: w.spend(of.ID), Windows: w.drawWindows()}
	switch {
	case w.policy.Fleet && w.chance(15):
		item.open = false
		return Untaken{of}
	case w.policy.Fleet && w.chance(25):
		e.Outcome = Lost
	case w.policy.Fleet && w.chance(10):
		e.Outcome = SetAside
	case w.chance(1):
		e.Outcome, w.rejected = Rejected, true
	case item.refused && w.chance(50):
		e.Outcome = AgentError
	case w.chance(25):
		e.Outcome = rapid.SampledFrom([]Outcome{GaveUp, AgentError, Unusable, TimedOut, HookFailed, Limited, Unavailable, ShareSpent, Declined, Withdrawn}).Draw(w.T, "outcome")
		e.Reset = w.now.Add(time.Duration(rapid.IntRange(-60, 120).Draw(w.T, "reset")) * time.Minute)
	case !e.Changed:
		e.Outcome = NoChange
	}
	e.Refusal = w.drawRefusal(e.Outcome, item)
	item.dirty = e.Changed
	item.learns = e.Outcome == NoChange && w.chance(70)
	e.Learned = item.learns
	e.Examine = e.Outcome == "" && !item.terms.SkipGate && w.chance(40)
	e.AsAtStart = e.Outcome == HookFailed && item.failsAsBranch
	item.unexamined = e.Examine
	w.noteProvider(c.Agent, e)
	return e
}
