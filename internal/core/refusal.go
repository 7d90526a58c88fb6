package core

import "slices"

// RefusalID stands for the error of a call that failed, for no known reason, before its model had said anything.
// Errors that say the same have the same id. It is empty for any other call.
type RefusalID string

// maxRefusals is how many refusals in a row end a run even if each is worded differently.
const maxRefusals = 3

// Repeats reports whether a refusal that follows some others is taken to be permanent.
func (id RefusalID) Repeats(earlier []RefusalID) bool {
	return slices.Contains(earlier, id) || len(earlier)+1 >= maxRefusals
}

// noteRefusal takes in the end of a job's call, and returns the attempt's outcome.
//
// A refusal shows nothing about a task, so the outcome is Refused, which uses no attempt, or Rejected if the refusal repeats.
// Each job counts its own refusals, since calls that run together can all meet one short fault.
// In a goal, a refusal is a failed step like any other.
func (s *State) noteRefusal(job *Job, outcome Outcome, refusal RefusalID) Outcome {
	switch {
	case !outcome.ShowsAnswer():
		return outcome
	case refusal == "" || s.Policy.Steps:
		job.Refusals = nil
		return outcome
	case refusal.Repeats(job.Refusals):
		s.end(RefusedAgain)
		return Rejected
	default:
		job.Refusals = append(slices.Clip(job.Refusals), refusal)
		return Refused
	}
}
