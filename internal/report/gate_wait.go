package report

import (
	"slices"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// GateWait is how long work waited in the queue before its deciding gate began.
// A gate that was cut short, or a batch that failed and was split, counts as
// part of the wait.
type GateWait struct {
	Count  int    `json:"count"` // the number of attempts that joined the queue
	Time   Millis `json:"timeMs"`
	Median Millis `json:"medianMs"`
	Remedy Remedy `json:"remedy,omitempty"` // set if the latest run with a queue waited for a minute, and for a quarter of its attempts' time
}

// Remedy is the change that would do the most to shorten the wait for the gate.
type Remedy string

// The remedies.
const (
	DropGateEach  Remedy = "drop-gate-each"  // allow batches, since the gates slowed each other or ran one at a time
	PortsBySlot   Remedy = "ports-by-slot"   // choose ports and databases by HENCH_SLOT, since a gate passed only alone
	FewerFailures Remedy = "fewer-failures"  // a third of the gate's time was lost to failures
	RaiseGateJobs Remedy = "raise-gate-jobs" // there were fewer gates than slots, and none slowed another
	UseBase       Remedy = "use-base"        // have the gate test only what has changed since {base}
	MoreMachines  Remedy = "more-machines"   // nothing else applies, so spread the gates over a fleet
)

func gateWaitOf(runs []*Run) GateWait {
	var w GateWait
	var waits []Millis
	for _, run := range runs {
		gates := gatesOf(run.reading)
		var waited, worked Millis
		before := len(waits)
		for _, a := range run.reading.History.Attempts {
			worked += between(a.Began, a.Ended)
			if a.Queued && len(gates) > 0 {
				wait := Millis(a.GateWait().Milliseconds())
				waits = append(waits, wait)
				waited += wait
			}
		}
		w.Time += waited
		if matters := waited >= Millis(time.Minute.Milliseconds()) && 4*waited >= worked; matters {
			w.Remedy = remedyFor(run.reading, gates)
		} else if len(waits) > before {
			w.Remedy = ""
		}
	}
	w.Count = len(waits)
	w.Median = median(waits)
	return w
}

// remedyFor returns the first remedy that fits what the run's gates did.
func remedyFor(run *journal.Reading, gates gateSpans) Remedy {
	oneMachine := !run.Fleet
	slowed := oneMachine && gates.slowEachOther()
	flaked := slices.ContainsFunc(run.Commits, func(c journal.Landing) bool { return c.Proof == core.Flaky })
	switch {
	case run.GateEach && (slowed || run.GateJobs == 1):
		return DropGateEach
	case oneMachine && flaked && run.GateJobs != 1 && !slowed:
		return PortsBySlot
	case gates.shareLostToFailures() >= 1.0/3:
		return FewerFailures
	case run.GateJobs > 0 && run.GateJobs < run.Slots && !slowed:
		return RaiseGateJobs
	case oneMachine && !strings.Contains(run.GateCommand, "{base}"):
		return UseBase
	default:
		return MoreMachines
	}
}

// gateSpans holds the runs of a gate, in the order in which they began.
type gateSpans []*journal.Span

func gatesOf(run *journal.Reading) gateSpans {
	return slices.DeleteFunc(slices.Clone(run.History.Spans), func(s *journal.Span) bool { return s.Kind != journal.SpanGate })
}

// slowEachOther reports whether a gate that overlapped others took at least one
// and a half times the median of those that ran alone.
func (gates gateSpans) slowEachOther() bool {
	var alone []Millis
	var longestBeside Millis
	var busyUntil time.Time
	for i, s := range gates {
		overlapsNext := i+1 < len(gates) && gates[i+1].Began.Before(s.Ended)
		if overlapsNext || busyUntil.After(s.Began) {
			longestBeside = max(longestBeside, lengthOf(s))
		} else if !s.Failed && !s.Cancelled && !s.Gate.Narrow {
			alone = append(alone, lengthOf(s))
		}
		if s.Ended.After(busyUntil) {
			busyUntil = s.Ended
		}
	}
	return len(alone) > 0 && longestBeside > 0 && 2*longestBeside >= 3*median(alone)
}

// shareLostToFailures returns the share of the gates' time that went to
// failures of work, to checking those failures, and to gates that were cut
// short after one.
func (gates gateSpans) shareLostToFailures() float64 {
	first := slices.IndexFunc(gates, showsAsFailed)
	if first < 0 {
		return 0
	}
	var lost, all Millis
	for _, s := range gates {
		all += lengthOf(s)
		isRecheck := s.Gate.Rerun || s.Gate.Narrow || s.Gate.WithoutWork
		if showsAsFailed(s) || isRecheck || s.Cancelled && !s.Ended.Before(gates[first].Ended) {
			lost += lengthOf(s)
		}
	}
	return float64(lost) / float64(max(all, 1))
}

func median(lengths []Millis) Millis {
	if len(lengths) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(lengths))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
