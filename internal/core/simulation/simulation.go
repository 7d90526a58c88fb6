// Package simulation drives the real core.Step through a night in simulated time, with made-up agents and gates.
package simulation

import (
	"fmt"
	"slices"
	"time"

	"hench/internal/core"
)

// Night describes a run.
type Night struct {
	Policy core.Policy
	Tasks  int
	// Length cuts the night off wherever the run is then. 0 lets the run end.
	Length time.Duration
	// Attempt makes up a try at a task. Both are numbered from 0.
	Attempt func(task, try int) Attempt
	Gate    time.Duration // the time of a gate that runs alone
	Sharing Sharing
	// Chore is the time of each selection, merge and landing.
	Chore time.Duration
}

// Attempt is what an agent does.
type Attempt struct {
	Takes time.Duration
	// FailsAlone fails each gate that holds the work, and FailsMerged those in the queue.
	FailsAlone, FailsMerged bool
	// HoldsPort fails each gate that starts while the agent works.
	HoldsPort bool
}

// Result is how the night went.
type Result struct {
	Ending   core.Ending
	Took     time.Duration
	Landings []Landing
	Gates    int // runs of the gate, including those that were cut short
	Calls    int
	// MostHeld is the most tasks that the run had in hand at once.
	MostHeld int
	// Wronged counts the attempts that failed for no fault of their own.
	Wronged int
}

// Landing is one commit.
type Landing struct {
	At    time.Duration
	Proof core.Proof
	Sound bool
}

type task struct {
	tries     int
	attempt   Attempt
	candidate string
}

type simulator struct {
	Night
	result Result
	state  core.State
	now    time.Duration
	due    []timedEvent // the soonest first
	gates  []*gateRun   // the oldest first

	tasks      map[core.ItemID]*task
	numbers    map[core.ItemID]int
	candidates map[string]candidate
	portHeld   map[core.ItemID]bool
}

type timedEvent struct {
	at    time.Duration
	event core.Event
}

// candidate says whether the gate fails on a candidate, and whether it fails on the commit that the candidate follows.
type candidate struct{ fails, followsFailure bool }

// Run plays a night to its end.
func Run(night Night) (Result, error) {
	s := &simulator{
		Night: night, state: core.State{Policy: night.Policy, Agents: make([]core.AgentState, 1), Gate: core.Gate{Mode: core.GateBinding, Command: "test"}},
		tasks: map[core.ItemID]*task{}, numbers: map[core.ItemID]int{}, candidates: map[string]candidate{}, portHeld: map[core.ItemID]bool{},
	}
	for event := core.Event(core.SourceChanged{}); event != nil; event = s.next() {
		if night.Length > 0 && s.now > night.Length {
			s.result.Took = night.Length
			return s.result, nil
		}
		if _, worked := event.(core.Worked); worked {
			delete(s.portHeld, event.Job())
		}
		var commands []core.Command
		s.state.Now = time.Time{}.Add(s.now)
		s.state, commands = core.Step(s.state, event)
		s.result.MostHeld = max(s.result.MostHeld, len(s.state.Jobs))
		if s.state.Ended {
			s.result.Ending = s.state.Ending
			s.result.Took = s.now
			return s.result, nil
		}
		for _, command := range commands {
			s.start(command)
		}
	}
	return s.result, fmt.Errorf("after %v the run has not ended, and has nothing under way", s.now)
}

func (s *simulator) after(d time.Duration, event core.Event) {
	at := s.now + d
	i, _ := slices.BinarySearchFunc(s.due, at+1, func(e timedEvent, at time.Duration) int { return int(e.at - at) })
	s.due = slices.Insert(s.due, i, timedEvent{at, event})
}

// next lets time pass up to the next event. It returns nil if there is none to come.
func (s *simulator) next() core.Event {
	for len(s.due) > 0 || len(s.gates) > 0 {
		wait := s.untilGateEvent()
		if len(s.due) > 0 && s.due[0].at-s.now <= wait {
			first := s.due[0]
			s.due = s.due[1:]
			s.advanceClock(first.at - s.now)
			return first.event
		}
		s.advanceClock(wait)
		s.emitGateEvents()
	}
	return nil
}

func (s *simulator) start(command core.Command) {
	ref := core.JobRef{ID: command.Job()}
	t := s.tasks[ref.ID]
	switch c := command.(type) {
	case core.Select:
		s.after(s.Chore, s.selectTask())
	case core.Probe:
		s.startGate(core.Test{}, candidate{})
	case core.Work:
		t.attempt = s.Attempt(s.numbers[ref.ID], t.tries)
		t.tries++
		s.result.Calls++
		if t.attempt.HoldsPort {
			s.portHeld[ref.ID] = true
		}
		s.after(t.attempt.Takes, core.Worked{JobRef: ref, Changed: true})
	case core.Merge:
		solo := !slices.Contains(s.state.Queue, ref.ID)
		followsFailure := s.candidates[c.Onto].fails
		t.candidate = fmt.Sprint(len(s.candidates))
		s.candidates[t.candidate] = candidate{followsFailure || t.attempt.FailsAlone || t.attempt.FailsMerged && !solo, followsFailure}
		s.after(s.Chore, core.Merged{JobRef: ref, Candidate: t.candidate})
	case core.Test:
		s.startGate(c, s.candidates[t.candidate])
	case core.Cancel:
		s.cancelGate(ref)
	case core.Land:
		for _, id := range c.Batch {
			s.land(id, core.InBatch)
		}
		s.land(ref.ID, c.Proof)
		s.after(s.Chore, core.Done{JobRef: ref})
	case core.Record:
		if c.Outcome.Failed() && t.attempt.isSound() {
			s.result.Wronged++
		}
		s.after(0, core.Done{JobRef: ref})
	default:
		s.after(0, core.Done{JobRef: ref})
	}
}

func (s *simulator) selectTask() core.Selected {
	number := len(s.tasks)
	if number == s.Tasks {
		return core.Selected{}
	}
	id := core.ItemID(fmt.Sprint(number))
	s.tasks[id] = &task{}
	s.numbers[id] = number
	return core.Selected{Item: &core.Item{ID: id}}
}

func (s *simulator) land(id core.ItemID, proof core.Proof) {
	s.result.Landings = append(s.result.Landings, Landing{At: s.now, Proof: proof, Sound: s.tasks[id].attempt.isSound()})
}

func (a Attempt) isSound() bool { return !a.FailsAlone && !a.FailsMerged }
