package engine

import (
	"sync"

	"hench/internal/core"
)

// sharedSource keeps the calls of several jobs to one source from overlapping.
type sharedSource struct {
	mu     sync.Mutex
	source Source
}

func (s *sharedSource) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *sharedSource) Next(skip []core.ItemID) (*Selection, error) {
	defer s.lock()()
	return s.source.Next(skip)
}

func (s *sharedSource) Assign(a *Attempt) (Assignment, error) {
	defer s.lock()()
	return s.source.Assign(a)
}

func (s *sharedSource) Inspect(a *Attempt) (Inspection, error) {
	defer s.lock()()
	return s.source.Inspect(a)
}

func (s *sharedSource) Message(a *Attempt) Message {
	defer s.lock()()
	return s.source.Message(a)
}

func (s *sharedSource) Complete(a *Attempt) ([]string, error) {
	defer s.lock()()
	return s.source.Complete(a)
}

func (s *sharedSource) Reopen(a *Attempt) error {
	defer s.lock()()
	return s.source.Reopen(a)
}

func (s *sharedSource) Record(a *Attempt) error {
	defer s.lock()()
	return s.source.Record(a)
}

func (s *sharedSource) Release(id core.ItemID, how ReleaseInfo) error {
	defer s.lock()()
	return s.source.Release(id, how)
}
