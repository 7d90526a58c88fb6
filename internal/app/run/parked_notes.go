package run

import (
	"context"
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
		subject = func(core.ItemID) string { return s.Origin.Goal }
	}
	s.Engine.Source = parkedNotes{s.Engine.Source, board, subject}
}

// notesFor returns the notes that were held for the attempt's item, and then its own.
func (p parkedNotes) notesFor(a engine.Attempt) (notes []string) {
	for _, note := range p.board.Held(p.subject(a.Item.ID)) {
		notes = append(notes, note.Text)
	}
	return append(notes, a.Steering...)
}

// Assign implements engine.Source.
func (p parkedNotes) Assign(ctx context.Context, a engine.Attempt) (engine.Assignment, error) {
	a.Steering = p.notesFor(a)
	return p.Source.Assign(ctx, a)
}

// Record implements engine.Source.
func (p parkedNotes) Record(ctx context.Context, a engine.Attempt) error {
	var err error
	switch a.Outcome {
	case core.Parked:
		err = p.board.Hold(p.subject(a.Item.ID), p.notesFor(a))
	case core.Landed, core.Finished:
		err = p.board.Hold(p.subject(a.Item.ID), nil)
	default:
	}
	return errors.Join(p.Source.Record(ctx, a), err)
}
