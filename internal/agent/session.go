package agent

import (
	"fmt"

	"hench/internal/core"
)

// SessionID returns the program's own session id, without the token counts that Request.Session also carries.
func (r Request) SessionID() string {
	id, _ := splitSession(r.Session)
	return id
}

// SpendSession is Spend for a program that counts tokens over a whole session, including its earlier calls.
// The count so far is carried in Reply.Session, so the adapter keeps no state.
func (s *Stream) SpendSession(total core.Tokens) {
	_, before := splitSession(s.req.Session)
	own, shrank := Growth(before, total)
	// If the figures did not grow although the model worked, this version of the program counts each call alone.
	if shrank || (own.Total() == 0 && s.worked) {
		own = total
	}
	s.total = total
	s.Spend(core.Usage{Tokens: own, CostPartial: true})
}

// SpendSessionSoFar is SpendSession for a figure that may date from an earlier call.
func (s *Stream) SpendSessionSoFar(total core.Tokens) {
	if total.Total() > s.total.Total() {
		s.SpendSession(total)
	}
}

func joinSession(id string, total core.Tokens) string {
	if id == "" || total.Total() == 0 {
		return id
	}
	return fmt.Sprintf("%s %d %d %d %d", id, total.Input, total.Output, total.CacheWrite, total.CacheRead)
}

func splitSession(session string) (id string, total core.Tokens) {
	_, _ = fmt.Sscan(session, &id, &total.Input, &total.Output, &total.CacheWrite, &total.CacheRead) // the counts may be absent
	return id, total
}
