package core

import (
	"slices"

	"pgregory.net/rapid"
)

// simSpending is the world's own count of tokens and dollars, against which the caps are checked.
type simSpending struct {
	used           Usage            // by the calls that have ended
	live           map[ItemID]Usage // by those under way
	cancelled      map[ItemID]bool  // the jobs whose command under way has been cancelled
	tokensReached  bool
	dollarsReached bool
}

func (w *world) drawCaps() {
	w.spending = simSpending{live: map[ItemID]Usage{}, cancelled: map[ItemID]bool{}}
	if w.chance(20) {
		w.policy.MaxCalls = new(rapid.IntRange(0, 20).Draw(w.T, "calls"))
	}
	if w.chance(15) {
		w.policy.MaxTokens = new(rapid.Int64Range(1, 5000).Draw(w.T, "tokens"))
	}
	if w.chance(15) {
		w.policy.MaxCost = new(float64(rapid.IntRange(1, 30).Draw(w.T, "dollars")))
	}
}

func isCall(command Command) bool {
	switch command.(type) {
	case Work, Review:
		return true
	default:
		return false
	}
}

// spend has a job's call use some more, and returns its total so far. Quarters add up exactly in any order.
func (w *world) spend(id ItemID) Usage {
	more := Usage{CostUSD: float64(rapid.IntRange(0, 8).Draw(w.T, "quarters")) / 4}
	n := rapid.Int64Range(0, 100).Draw(w.T, "tokens")
	more.Tokens = Tokens{Input: n, Output: n / 2, CacheWrite: n / 3, CacheRead: n * 2}
	w.spending.live[id] = w.spending.live[id].Plus(more)
	return w.spending.live[id]
}

// liveSpending is now and then the running total of a call under way, and otherwise nil.
func (w *world) liveSpending() Event {
	calls := slices.DeleteFunc(slices.Clone(w.pending), func(c Command) bool { return !isCall(c) })
	if len(calls) == 0 || !w.chance(15) {
		return nil
	}
	id := rapid.SampledFrom(calls).Draw(w.T, "call").Job()
	return Spending{JobRef: JobRef{id}, Usage: w.spend(id)}
}

// noteSpending takes in an event before the core does.
func (w *world) noteSpending(event Event) {
	s := &w.spending
	switch e := event.(type) {
	case Worked:
		s.used = s.used.Plus(e.Usage)
	case Reviewed:
		s.used = s.used.Plus(e.Usage)
	}
	if _, running := event.(Spending); !running {
		delete(s.live, event.Job())
		delete(s.cancelled, event.Job())
	}
	total := s.used
	for _, call := range s.live {
		total = total.Plus(call)
	}
	s.tokensReached = s.tokensReached || reached(total.Tokens.Total(), w.policy.MaxTokens)
	s.dollarsReached = s.dollarsReached || reached(total.CostUSD, w.policy.MaxCost)
}

// checkSpending follows each step, before its commands join those under way.
func (w *world) checkSpending(state State, commands []Command) {
	s := &w.spending
	capped := s.tokensReached || s.dollarsReached
	w.must(state.Used == s.used, "each call that ends is counted once")
	for _, command := range commands {
		if _, cancel := command.(Cancel); cancel {
			s.cancelled[command.Job()] = true
		}
		if !isCall(command) {
			continue
		}
		w.must(!capped, "no call starts once a cap on tokens or cost is reached")
		if limit := w.policy.MaxCost; limit != nil {
			allowance := state.Allowance()
			w.must(allowance.Shares[command.Job()] > 0, "a call has a share of the cap")
			committed := s.used.CostUSD
			for id, share := range allowance.Shares {
				committed += max(share, s.live[id].CostUSD)
			}
			w.must(committed <= *limit+1e-4, "a call starts only if the shares of all calls under way fit within the cap")
		}
	}
	for _, command := range w.pending {
		if isCall(command) {
			w.must(s.cancelled[command.Job()] || !capped, "a cap on tokens or cost cuts short the calls under way")
			w.must(!s.cancelled[command.Job()] || capped || state.Forced, "only a cap or a forced stop cuts a call short")
		}
	}
}

func (w *world) checkCapsAtEnd(ending Ending) {
	s := w.spending
	callsReached := reached(w.counted, w.policy.MaxCalls)
	w.must(ending != TokenCap || s.tokensReached, "a run ends for its tokens only at their cap")
	w.must(ending != CostCap || s.dollarsReached, "a run ends for its cost only at that cap")
	w.must(ending != CallCap || callsReached, "a run ends for its calls only at their cap")
	ranOutOfWork := ending == NothingReady || ending == ItemCap
	w.must(!ranOutOfWork || !s.tokensReached && !s.dollarsReached && !callsReached, "a run that reaches a cap says so")
}
