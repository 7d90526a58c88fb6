package resident

import "slices"

// keptSessions is how many sessions a process keeps.
// It is enough for an attempt's session to outlast those of its reviews.
const keptSessions = 4

// Sessions lists the ids of a process's sessions that can be resumed, the latest last.
type Sessions []string

// Use makes id the latest session. It returns the session that no longer fits, or "".
func (s *Sessions) Use(id string) (oldest string) {
	s.Forget(id)
	*s = append(*s, id)
	if len(*s) > keptSessions {
		oldest, *s = (*s)[0], (*s)[1:]
	}
	return oldest
}

// Forget removes id.
func (s *Sessions) Forget(id string) {
	*s = slices.DeleteFunc(*s, func(other string) bool { return other == id })
}
