package api

import (
	"slices"
	"sync"
)

// maxSessions bounds memory, since trimming bounds each conversation.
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

// take hands a conversation to one call, or returns nil.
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
