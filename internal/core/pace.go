package core

import "time"

// SlowGate is the shortest gate for which batches are worthwhile.
// Smaller differences in a gate's time count as noise.
const SlowGate = 500 * time.Millisecond

// Pace is what a run has learned from its gates' own times and verdicts.
type Pace struct {
	Alone  time.Duration // the time of the latest pass with no other gate beside it
	Beside time.Duration // the longest time of a gate that had others beside it
	// Warm says that Alone is not the first gate's time, which may have had caches to fill.
	Warm bool
	// Contended says that gates slow each other.
	Contended bool
	// Decided counts the entries that the gate has judged, and Failed those that it has refused.
	// In both, older entries count for less.
	Decided, Failed float64
}

// slowThreshold returns how long a gate may take beside others before the run concludes that gates slow each other.
func (p Pace) slowThreshold() time.Duration { return max(p.Alone*3/2, 2*SlowGate) }

func (p *Pace) noteBeside(took time.Duration) {
	p.Beside = max(p.Beside, took)
	p.Contended = p.Contended || took >= p.slowThreshold()
}

// noteAlone records the time of a gate that ran alone.
// If that is about as long as beside others, the others were not what slowed it.
func (p *Pace) noteAlone(took time.Duration) {
	p.Alone = took
	p.Warm = true
	p.Contended = p.Beside >= p.slowThreshold() || p.Contended && p.Beside > took*11/10
}

func (p *Pace) noteDecision(failed bool) {
	const kept = 0.98
	p.Decided = p.Decided*kept + 1
	p.Failed *= kept
	if failed {
		p.Failed++
	}
}

// batchLimit is the size at which a batch is about as likely to fail as to pass, so that its verdict tells the most.
func (p Pace) batchLimit() int {
	const assumedPasses, noLimit = 8, 1 << 10
	rate := p.Failed / (p.Decided + assumedPasses)
	return int(max(1, min(0.85/rate, noLimit)))
}

// noteTime records how long a gate that passed has taken.
func (s *State) noteTime(entry Entry, took time.Duration) {
	switch {
	case took == 0: // nothing had to run
	case entry.Shared && !s.Policy.Fleet:
		s.Pace.noteBeside(took)
	default:
		s.Pace.noteAlone(took)
	}
}

// noteConcurrentWork records, for each gate under way, whether other gates, agents or tests run beside it.
func (s *State) noteConcurrentWork() {
	gates := s.count(Gating)
	crowded := gates > 1 || s.count(Working, Reviewing, Examining) > 0
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Doing == Gating {
			entry := &job.Attempt.Entry
			entry.Shared = entry.Shared || gates > 1
			entry.Crowded = entry.Crowded || crowded
		}
	}
}
