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

// Work names an item of the run for the notes that are held for it.
func (s *Setup) Work(id core.ItemID) control.Work {
	if s.Agents.Work == agents.Goal { // a resumed step may have another id
		return control.Goal(s.Origin.Goal)
	}
	return control.Task(s.Project.Prefix+s.Project.Tasks, string(id))
}

// Notes lists the user's notes as they stand: the run's own or, until it has been posted, those that it will take over,
// and those that are held for pieces of work.
func (s *Setup) Notes() []control.Note {
	if s.steering != nil {
		return s.steering.board.NotesOf(s.Engine.ID)
	}
	board, err := control.BoardOf(s.Project.Repo.CommonDir)
	if err != nil {
		return nil // then no note could have been left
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

// steering ends the user's notes when their time is over. It goes by the journal, which a fleet's run has too.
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
	case e.Kind == journal.AttemptEnd && slices.Contains(st.moves, e.Attempt): // it had no brief
		st.moves = slices.DeleteFunc(st.moves, func(attempt string) bool { return attempt == e.Attempt })
	case e.Kind == journal.Steered:
		st.briefed = append(st.briefed, e.Text)
	case e.Outcome == core.Parked: // the work may go on in a later run, and under the same terms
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

// finish drops the run's notes, but for those that no brief has had, and names both kinds.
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
