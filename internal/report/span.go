package report

import (
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// span is a stretch of time that went to one thing.
type span struct {
	kind         spanKind
	name         string // of the agent, or the reason for a wait
	attempt      *attempt
	slot         int
	began, ended time.Time
	failed       bool
	usage        core.Usage
}

type spanKind string

const (
	working   spanKind = "agent"
	reviewing spanKind = "review"
	gating    spanKind = "gate"
	waiting   spanKind = "wait"
)

// spanKey ties the event that ends a span to the one that began it.
type spanKey struct {
	opener  journal.Kind
	attempt string
}

func (r *Run) begin(e *journal.Event, kind spanKind, name string) *span {
	key := spanKey{e.Kind, e.Attempt}
	if r.going[key] == nil {
		r.going[key] = &span{kind: kind, name: name, attempt: r.open[e.Attempt], slot: e.Slot, began: e.Time}
		r.spans = append(r.spans, r.going[key])
	}
	return r.going[key]
}

// end closes a span. One whose start was lost is on no list.
func (r *Run) end(e *journal.Event, opener journal.Kind) *span {
	key := spanKey{opener, e.Attempt}
	s := r.going[key]
	if s == nil {
		return &span{}
	}
	delete(r.going, key)
	s.ended = e.Time
	return s
}

func (s *span) length() Millis { return between(s.began, s.ended) }
