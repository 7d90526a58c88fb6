package resident

import "slices"

// keptSessions lets an attempt's session outlast those of its reviews.
const keptSessions = 4

// Sessions are those of a process that may yet be resumed, the latest last.
type Sessions []string

// Use makes id the latest, and returns the session that is now to be given up, if any.
func (s *Sessions) Use(id string) (oldest string) {
	s.Forget(id)
	*s = append(*s, id)
	if len(*s) > keptSessions {
		oldest, *s = (*s)[0], (*s)[1:]
	}
	return oldest
}

// Forget takes id out.
func (s *Sessions) Forget(id string) {
	*s = slices.DeleteFunc(*s, func(other string) bool { return other == id })
}
