package api

import (
	"slices"
	"sync"
)

// maxSessions is how many conversations are kept for resuming.
const maxSessions = 16

// sessions holds the latest conversations between calls. They end with the process.
type sessions struct {
	mu   sync.Mutex
	kept []*conversation // the oldest first
}

func (s *sessions) keep(c *conversation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, c)
	s.kept = slices.Delete(s.kept, 0, max(0, len(s.kept)-maxSessions))
}

// take removes a conversation and returns it, so that only one call uses it. It returns nil for an unknown id.
func (s *sessions) take(id string) *conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.kept, func(c *conversation) bool { return c.id == id })
	if i < 0 {
		return nil
	}
	c := s.kept[i]
	s.kept = slices.Delete(s.kept, i, i+1)
	return c
}
