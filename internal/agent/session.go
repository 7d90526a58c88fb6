package agent

import (
	"fmt"

	"hench/internal/core"
)

// SessionID is the program's own id for the Request.Session of a Program.
func (r Request) SessionID() string {
	id, _ := splitSession(r.Session)
	return id
}

// SpendSession is Spend for a program that counts tokens over a whole session, with its earlier calls.
// The count so far travels in Reply.Session, so an agent keeps no state.
func (s *Stream) SpendSession(total core.Tokens) {
	_, before := splitSession(s.req.Session)
	own, shrank := Growth(before, total)
	// Figures that did not grow with the work are those of a version that counts each call alone.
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
