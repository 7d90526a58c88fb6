package run

import (
	"errors"

	"hench/internal/app/agents"
	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/engine"
)

// parkedNotes is a source that keeps the user's notes on an item that is parked with a question,
// for the briefs with which it goes on, in this run or a later one.
type parkedNotes struct {
	engine.Source
	board control.Board
	// subject names an item in the same way in every run.
	subject func(core.ItemID) string
}

func keepParkedNotes(s *Setup, board control.Board) {
	subject := func(id core.ItemID) string { return s.Project.Prefix + s.Project.Tasks + "#" + string(id) }
	if s.Agents.Work == agents.Goal { // a resumed step may have another id
		subject = func(core.ItemID) string { return s.Engine.Origin.Goal }
	}
	s.Engine.Source = parkedNotes{s.Engine.Source, board, subject}
}

// Assign implements engine.Source.
func (p parkedNotes) Assign(a *engine.Attempt) (engine.Assignment, error) {
	var earlier []string
	for _, note := range p.board.Held(p.subject(a.Item.ID)) {
		earlier = append(earlier, note.Text)
	}
	a.Steering = append(earlier, a.Steering...)
	return p.Source.Assign(a)
}

// Record implements engine.Source.
func (p parkedNotes) Record(a *engine.Attempt) error {
	var err error
	switch a.Outcome {
	case core.Parked:
		err = p.board.Hold(p.subject(a.Item.ID), a.Steering)
	case core.Landed, core.Finished:
		err = p.board.Hold(p.subject(a.Item.ID), nil)
	default:
	}
	return errors.Join(p.Source.Record(a), err)
}
