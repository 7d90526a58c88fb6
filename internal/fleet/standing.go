package fleet

import (
	"cmp"
	"slices"

	"hench/internal/core"
)

// Fault is what keeps a worker from all of a run's calls, examinations and
// gates. The values go from mildest to worst.
type Fault int

// The faults.
const (
	NoFault    Fault = iota
	FailsGate        // the gate fails on the branch there, which may be the branch's fault
	CannotGate       // the gate cannot start there, or a slot cannot be set up
	CannotOpen       // it cannot start on the run, so it takes no short request either
)

// Standing is what a worker has found out about itself in a run.
type Standing struct {
	Worker string // the worker's ID
	Name   string
	Fault  Fault  `json:",omitempty"`
	Cause  Sealed `json:",omitempty"` // of the fault; plain text from a worker that lacks the run's key
	// Refusal is set if the worker's agent must not be called, and says why.
	Refusal Sealed `json:",omitempty"`
}

// IsAside reports whether the worker is set aside from any kind of work.
func (s Standing) IsAside() bool { return s.Fault != NoFault || s.Refusal != "" }

// Standings holds the latest standing of each worker that has ever been set
// aside in a run.
type Standings []Standing

// Of returns a worker's standing, which is good unless the worker has reported
// otherwise.
func (s Standings) Of(worker string) Standing {
	if i := slices.IndexFunc(s, func(known Standing) bool { return known.Worker == worker }); i >= 0 {
		return s[i]
	}
	return Standing{}
}

// Note records a standing, and reports whether it has changed.
func (s *Standings) Note(standing Standing) bool {
	i := slices.IndexFunc(*s, func(known Standing) bool { return known.Worker == standing.Worker })
	switch {
	case i >= 0 && (*s)[i] != standing:
		(*s)[i] = standing
	case i < 0 && standing.IsAside():
		*s = append(*s, standing)
	default:
		return false
	}
	return true
}

// Excuse drops the FailsGate faults once the run knows that the gate fails on
// the branch everywhere.
func (s *Standings) Excuse(gate core.Gate) {
	if !mayFail(gate) {
		return
	}
	*s = slices.DeleteFunc(*s, func(known Standing) bool { return known.Fault == FailsGate && known.Refusal == "" })
	for i := range *s {
		if known := &(*s)[i]; known.Fault == FailsGate {
			known.Fault = NoFault
			known.Cause = ""
		}
	}
}

// Settled returns the standings that are worth reporting. A failed gate counts
// against a worker only once the run's probe has ended.
func (s Standings) Settled(gate core.Gate) Standings {
	return slices.DeleteFunc(slices.Clone(s), func(known Standing) bool { return known.Fault == FailsGate && !gate.Probed })
}

// mayFail reports whether the run has found that the gate fails on the branch,
// so that no worker is expected to pass it.
func mayFail(gate core.Gate) bool { return gate.Probed && (gate.Red || gate.Mode == core.GateAuto) }

// Roster has the number of slots of each worker that has recently served a
// repo, by the worker's ID.
type Roster map[string]int

// Capacity is what the workers of a roster can do for a run.
type Capacity struct {
	Calls, Gates int   // the slots that can take calls, and gates
	LeastFault   Fault // the mildest fault that any worker has
}

// Capacity adds up the slots of the workers that are not set aside.
func (r Roster) Capacity(standings Standings) (c Capacity) {
	if len(r) > 0 {
		c.LeastFault = CannotOpen
	}
	for worker, slots := range r {
		standing := standings.Of(worker)
		c.LeastFault = min(c.LeastFault, standing.Fault)
		if standing.Fault == NoFault {
			c.Gates += slots
		}
		if !standing.IsAside() {
			c.Calls += slots
		}
	}
	return c
}

// Fit sets the run's slots and gate jobs from its workers' capacity. While no
// worker takes calls, the run keeps its size.
func (c *RunConfig) Fit(capacity Capacity) {
	if capacity.Calls == 0 {
		return
	}
	policy := &c.State.Policy
	policy.Slots = min(capacity.Calls, cmp.Or(c.MaxSlots, capacity.Calls))
	policy.GateJobs = cmp.Or(c.MaxGates, min(capacity.Gates, cmp.Or(c.MaxSlots, capacity.Gates)))
}

// describe says which worker is set aside, and why.
func (k key) describe(s Standing) string {
	if s.Fault != NoFault {
		return s.Name + " is set aside, since " + k.openError(string(s.Cause))
	}
	return s.Name + " is set aside but for gates, since " + k.openError(string(s.Refusal))
}
