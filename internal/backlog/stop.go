package backlog

import (
	"cmp"
	"slices"

	"hench/internal/core"
)

// Stop says why a task waits for a person, in a form that can be shared with other clones.
type Stop struct {
	// Attempt is the id of the attempt that stopped the task.
	// Outcome is Parked, Declined, or the failure that left the task stuck.
	Attempt string       `json:"attempt"`
	Outcome core.Outcome `json:"outcome"`
	Text    string       `json:"text,omitempty"`   // the agent's question, reason or summary
	Detail  string       `json:"detail,omitempty"` // the detail of the failure
	Needs   string       `json:"needs,omitempty"`
	Asked   string       `json:"asked,omitempty"` // the digest of the text that was declined
	Spent   core.Usage   `json:"spent"`
}

// Stop returns why t waits for a person after an attempt, or nil.
func (v *View) Stop(t *Task) *Stop {
	h := v.History(t)
	if q := v.Question(t); q != nil {
		return &Stop{Attempt: q.Record, Outcome: core.Parked, Text: q.Text, Spent: h.Spent}
	}
	if d := v.Declined(t); d != nil {
		return &Stop{Attempt: d.Record, Outcome: core.Declined, Text: d.Reason, Needs: d.Needs, Asked: h.DeclinedText, Spent: h.Spent}
	}
	if v.Stuck(t) && len(h.Attempts) > 0 {
		last := h.Attempts[len(h.Attempts)-1]
		return &Stop{Attempt: last.Record, Outcome: last.Outcome, Text: last.Summary, Detail: last.Detail, Spent: h.Spent}
	}
	return nil
}

// ShareStop makes the ledger agree with the stop that the remote has for a task, which may be nil.
// Each stop is applied only once, so that the user can clear it in this clone.
func (b *Backlog) ShareStop(t *Task, stop *Stop) error {
	h, err := b.Ledger.history(t.ID)
	shared := *cmp.Or(stop, &Stop{})
	if err != nil || h.SharedStop == shared.Attempt {
		return err
	}
	h.SharedStop = shared.Attempt
	h.Failures = 0
	h.Declined = nil
	h.Questions = slices.DeleteFunc(h.Questions, func(q Question) bool { return q.Answer == "" })
	h.Spent = cmp.Or(shared.Spent, h.Spent)
	switch shared.Outcome {
	case "":
	case core.Parked:
		h.Questions = append(h.Questions, Question{Text: stop.Text, Record: stop.Attempt})
	case core.Declined:
		h.Declined = &Decline{Needs: stop.Needs, Reason: stop.Text, Record: stop.Attempt}
		h.DeclinedText = stop.Asked
	default:
		h.Failures = b.maxAttempts()
		if !slices.ContainsFunc(h.Attempts, func(a PastAttempt) bool { return a.Record == stop.Attempt }) {
			h.Attempts = append(h.Attempts, PastAttempt{Record: stop.Attempt, Outcome: stop.Outcome, Summary: stop.Text, Detail: stop.Detail})
		}
	}
	return b.Ledger.write(t.ID, h)
}

// ResumeAfterReply makes a stopped task ready again after a person's reply. The reply answers the task's question, if it has one.
func (b *Backlog) ResumeAfterReply(v *View, t *Task, reply string) error {
	if v.Question(t) != nil {
		return b.Answer(t, reply)
	}
	return b.Ledger.resetFailures(t.ID)
}

// Forget drops all that the ledger knows of a task's attempts.
func (b *Backlog) Forget(id core.ItemID) error { return b.Ledger.clear(id) }

// Spent returns what a task's attempts have used since its work was last delivered.
func (b *Backlog) Spent(id core.ItemID) (core.Usage, error) {
	h, err := b.Ledger.history(id)
	return h.Spent, err
}

func (l Ledger) spend(id core.ItemID, usage core.Usage) error {
	h, err := l.history(id)
	if err != nil || usage == (core.Usage{}) {
		return err
	}
	h.Spent = h.Spent.Plus(usage)
	return l.write(id, h)
}

// WithSharedStop lists the tasks whose stop the ledger has from the remote.
func (v *View) WithSharedStop() (ids []core.ItemID) {
	for id, history := range v.histories {
		if history.SharedStop != "" && v.Task(id) != nil {
			ids = append(ids, id)
		}
	}
	return ids
}
