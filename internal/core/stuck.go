package core

// FailureID stands for the way in which an attempt failed. Attempts that fail in the same way have the same id, whatever their items.
type FailureID string

// noteStuck counts an item that got stuck, and reports whether that is one too many.
// Items that fail in the same way suggest a fault that they share, while those that fail each in its own may only be hard.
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
