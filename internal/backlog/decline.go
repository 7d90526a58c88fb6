package backlog

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"hench/internal/brief"
	"hench/internal/commitmsg"
	"hench/internal/core"
	"hench/internal/engine"
)

// Decline is an agent's answer that a task needs no change, or needs a person.
type Decline struct {
	Needs  string `json:"needs"` // `no_change` or `person`
	Reason string `json:"reason"`
	Record string `json:"record"` // the id of the attempt that declined
}

// Declined returns the agent's answer that keeps an open task from being selected, or nil.
// The answer lapses when the task's text changes.
func (v *View) Declined(t *Task) *Decline {
	h := v.histories[t.ID]
	if h.Declined == nil || t.Status.Closed() || h.DeclinedText != t.digest() {
		return nil
	}
	return h.Declined
}

// digest returns a hash of the text that t asks an agent to act on.
func (t *Task) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", t.Title, t.Description, t.Body, t.Criteria))
	return fmt.Sprintf("%x", sum[:8])
}

func (d Decline) describe() string {
	needs := "needs no change"
	if d.Needs == core.NeedsPerson {
		needs = "needs a person"
	}
	return fmt.Sprintf("%s, says the agent (%s)", needs, commitmsg.CutAtWord(strings.TrimSuffix(commitmsg.OneLine(d.Reason), "."), 300))
}

// decline saves the agent's answer, so that no later run pays for the same answer again.
func (s *Source) decline(a engine.Attempt) error {
	l, err := s.lease(a.Item.ID)
	if err != nil {
		return err
	}
	b := s.backlog
	history, err := b.Ledger.history(l.task.ID)
	if err != nil {
		return err
	}
	history.Declined = &Decline{Needs: a.Result.Needs, Reason: brief.Clip(a.Result.Summary, maxKeptText), Record: a.ID}
	history.DeclinedText = l.task.digest()
	if err := b.Ledger.write(l.task.ID, history); err != nil {
		return err
	}
	return b.log("task_declined", l.task.ID, a.Result.Needs+": "+a.Result.Summary)
}
