package core

// FailureID stands for the way in which an attempt failed. Attempts that fail in the same way have the same id, whatever their items.
type FailureID string

// noteStuck counts an item that got stuck, and reports whether the run should end.
// Items that fail in the same way suggest a shared fault, so fewer of those are allowed.
// Items that fail in different ways may only be hard.
func (s *State) noteStuck(failure FailureID) (tooMany bool) {
	s.Stuck++
	s.StuckStreak++
	if failure != s.StuckFailure {
		s.StuckFailure = failure
		s.StuckAlike = 0
	}
	s.StuckAlike++
	tooManyAlike := s.Policy.MaxStuckAlike > 0 && s.StuckAlike >= s.Policy.MaxStuckAlike
	return tooManyAlike || s.StuckStreak >= s.Policy.MaxStuck
}
