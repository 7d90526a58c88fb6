package run

import (
	"errors"
	"slices"
	"sync"

	"hench/internal/app/agents"
	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

// Work returns the key under which the user's notes for one of the run's items are held.
func (s *Setup) Work(id core.ItemID) control.Work {
	if s.Agents.Work == agents.Goal { // a resumed step may have another id
		return control.Goal(s.Origin.Goal)
	}
	return control.Task(s.Project.Prefix+s.Project.Tasks, string(id))
}

// Notes lists the user's notes: those for this run, and those that are held for particular items.
// Before the run is registered, its notes are the waiting ones that it will take over.
func (s *Setup) Notes() []control.Note {
	if s.steering != nil {
		return s.steering.board.NotesOf(s.Engine.ID)
	}
	board, err := control.BoardOf(s.Project.Repo.CommonDir)
	if err != nil {
		return nil // without a board, no note can have been left
	}
	return board.Waiting()
}

// notesFor picks the texts for the briefs of a piece of work, each once.
func notesFor(work control.Work, notes []control.Note) (texts []string) {
	for _, note := range notes {
		if (!note.IsHeld() || note.IsFor(work)) && !slices.Contains(texts, note.Text) {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

// steering drops the user's notes once the work that they were for has ended.
// It listens to the journal, so it also serves a fleet's run.
type steering struct {
	setup *Setup
	board control.Board

	mu      sync.Mutex
	briefed []string // the notes that a brief has had, as the journal tells them
	moves   []string // the open attempts that only move a pull request
	failure error
}

func (st *steering) apply(e journal.Event) {
	isMove := e.Kind == journal.Notice && e.Text == journal.MoveNotice
	if e.Kind != journal.Steered && e.Kind != journal.AttemptEnd && !isMove {
		return
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	work := st.setup.Work(e.Item.ID)
	switch {
	case isMove:
		st.moves = append(st.moves, e.Attempt)
	case e.Kind == journal.AttemptEnd && slices.Contains(st.moves, e.Attempt): // a move has no brief, so it uses up no note
		st.moves = slices.DeleteFunc(st.moves, func(attempt string) bool { return attempt == e.Attempt })
	case e.Kind == journal.Steered:
		st.briefed = append(st.briefed, e.Text)
	case e.Outcome == core.Parked: // a later run may go on with the work, and needs the same notes
		for _, text := range notesFor(work, st.setup.Notes()) {
			st.failure = errors.Join(st.failure, st.board.Hold(work, text))
		}
	case e.Outcome == core.Landed, e.Outcome == core.Finished:
		for _, note := range st.setup.Notes() {
			if note.IsFor(work) {
				note.Drop()
			}
		}
	}
}

// finish drops the notes that a brief has had, and lists them for the summary.
// It warns of each other note, which waits for the next run.
func (st *steering) finish() []ui.Row {
	s := st.setup
	st.mu.Lock()
	briefed, failure := st.briefed, st.failure
	st.mu.Unlock()
	if failure != nil {
		s.Engine.Journal.Warn("keep your notes for a task that has a question: " + failure.Error())
	}
	ended := ui.Row{Label: "steering"}
	for _, note := range s.Notes() {
		text := s.Engine.Secrets.Replace(note.Text)
		switch {
		case note.IsHeld():
		case !slices.Contains(briefed, text):
			s.Engine.Journal.Warn("no brief took your note, so it waits for the next run (`hench steer --clear` drops it): " + quoteNote(text))
		case note.Drop():
			ended.Lines = append(ended.Lines, "ended with this run: "+quoteNote(text))
		}
	}
	if ended.Lines == nil {
		return nil
	}
	return []ui.Row{ended}
}

func quoteNote(text string) string { return ui.Clip(text, 200) }
