package core

import (
	"cmp"
	"slices"
)

// Step takes in an event and decides what the run does next.
// It has no clock and does no I/O: the state carries the time, and commands do the work.
func Step(s State, event Event) (State, []Command) {
	if s.Ended {
		return s, nil
	}
	s.Jobs = slices.Clone(s.Jobs)
	s.Agents = slices.Clone(s.Agents)
	s.Queue = slices.Clone(s.Queue)
	if job := s.job(event.Job()); job != nil {
		s.applyToJob(job, event)
	} else {
		s.apply(event)
	}
	commands := s.schedule()
	return s, commands
}

func (s *State) job(id ItemID) *Job {
	for i := range s.Jobs {
		if s.Jobs[i].Item.ID == id {
			return &s.Jobs[i]
		}
	}
	return nil
}

// apply updates the state with an event about the run.
func (s *State) apply(event Event) {
	switch e := event.(type) {
	case SourceChanged:
		s.noteSourceChange()
	case Halt:
		s.end(e.Ending)
		s.Forced = s.Forced || e.Force
		s.Cause = cmp.Or(s.Cause, e.Cause)
	case Paused:
		s.Held = e.On
		s.noteSourceChange()
	case Pushed:
		s.Push.RunningCommand = RunningCommand{}
		s.Push.Failed = !e.OK
	case Selected:
		s.selected(e)
	case Probed:
		s.Checking = RunningCommand{}
		s.probed(e.Verdict)
		s.Gate.HookRed = s.Gate.HookRed || e.HookFails
		if e.Declined {
			s.end(RedStartRefused)
		}
	case Measured:
		s.Checking = RunningCommand{}
		s.Measured = true
		if e.OnTarget {
			s.end(TargetMet)
		}
	case CommandFailed:
		s.Checking = RunningCommand{}
		s.fail()
	}
}

// applyToJob updates the state with an event about one job.
func (s *State) applyToJob(job *Job, event Event) {
	if e, ok := event.(Spending); ok {
		job.Live = e.Usage
		if job.Doing == Working && job.overBudget() {
			job.Attempt.Cut = OverBudget
		}
		return
	}
	if e, ok := event.(GateIsSlow); ok {
		if job.Attempt.Entry.Shared {
			s.Pace.noteBeside(e.After)
		}
		return
	}
	doing := job.Doing
	job.RunningCommand = RunningCommand{}
	job.Live = Usage{}
	switch e := event.(type) {
	case Worked:
		s.worked(job, e)
	case Examined:
		s.examined(job, e)
	case Reviewed:
		s.reviewed(job, e)
	case Merged:
		entry := &job.Attempt.Entry
		entry.Merged = true
		entry.Candidate = e.Candidate
		entry.Conflicts = e.Conflicts
	case Judged:
		s.gateEnded(job, e.Verdict)
	case Measured:
		s.measured(job, e)
	case ItemWithdrawn:
		s.requeueBatch(job)
		s.decide(s.job(cmp.Or(e.Item, job.Item.ID)), Withdrawn)
	case BranchMoved:
		s.Tip = ""
		s.requeueBatch(job)
	case Untaken:
		if doing == Working {
			job.Attempt = Attempt{}
		} else {
			job.Attempt.Stalled = s.Ending.GaveUp()
		}
	case Done:
		if doing == Recording {
			job.Failure = e.Failure
		}
		s.done(job, doing)
	case CommandFailed:
		s.commandFailed(job, doing)
	}
}

func (s *State) noteSourceChange() {
	s.NothingReady = false
	s.ChangedMeanwhile = true
}

// fail winds the run down after a fault of hench's own.
func (s *State) fail() {
	s.end(Broken)
	s.Forced = true
}

func (s *State) selected(e Selected) {
	s.Selecting = false
	switch {
	case e.Failed:
		s.fail()
	case e.Item == nil:
		s.NothingReady = !s.ChangedMeanwhile
		s.Watching = e.AskAgain > 0
	default:
		s.Jobs = append(s.Jobs, Job{Item: *e.Item, Options: e.Options, Failures: e.Item.Failures, Repair: e.Repair, Resume: e.Resume})
		s.Taken = append(slices.Clip(s.Taken), e.Item.ID)
		if !e.Options.FollowUp {
			s.Items++
		}
	}
}

func (s *State) probed(v Verdict) {
	g := &s.Gate
	switch {
	case v.Cancelled:
	case v.Passed:
		s.Pace.Alone = v.Duration
		*g = Gate{Mode: GateBinding, Command: v.Command, Probed: true, HookRed: g.HookRed}
	case !g.Probed && g.Mode == GateBinding && v.CannotStart:
		s.end(GateCannotStart)
	case !g.Probed:
		g.Probed = true
		g.Red = v.Command != ""
	case g.Doubted || v.TimedOut:
		s.end(GateTurnedRed)
	default:
		g.Doubted = true
	}
}

// done takes in the Done that answers a job's command.
func (s *State) done(job *Job, doing Activity) {
	switch doing {
	case Joining:
		s.join(job)
	case Landing:
		if !s.Policy.Separate {
			s.noteLanding(job.Attempt)
			s.Tip = job.Attempt.Entry.Candidate
			s.Push.Due = s.Policy.Push
		} else if s.mustFixGate(job) && !job.Options.FollowUp {
			s.end(FixDelivered) // otherwise every other item would be paid to fix the gate too
		}
		for _, landed := range append(s.endBatch(job), job) {
			landed.Dirty = false
			s.Pace.noteDecision(false)
			s.decide(landed, Landed)
		}
		s.noteSourceChange()
	case Recording:
		job.Attempt = Attempt{}
	case Releasing:
		id := job.Item.ID
		if job.Last == Parked || s.Policy.Separate { // the source offers the item again when there is more to do
			s.Taken = slices.DeleteFunc(slices.Clone(s.Taken), func(taken ItemID) bool { return taken == id })
		}
		s.Jobs = slices.DeleteFunc(s.Jobs, func(job Job) bool { return job.Item.ID == id })
		s.noteSourceChange()
	default:
	}
}

// noteLanding updates what is known of the gate on the branch, now that an attempt's work is part of the branch.
func (s *State) noteLanding(a Attempt) {
	s.Gate.HookRed = false
	switch {
	case a.Passed != "":
		s.Gate = Gate{Mode: GateBinding, Command: a.Passed, Probed: true}
	case a.Proof == Untested && s.Gate.Mode == GateBinding:
		s.Gate.Probed = false // the branch may be red now
	}
}

// commandFailed ends the run after a job's command has failed,
// and moves the job on so that its work is still shelved and recorded.
func (s *State) commandFailed(job *Job, doing Activity) {
	s.fail()
	switch doing {
	case Shelving, Recording, Releasing:
		s.done(job, doing)
	case Waiting:
	default:
		job.Dirty = true
		job.Saved = false
		s.decide(job, Interrupted)
	}
}
