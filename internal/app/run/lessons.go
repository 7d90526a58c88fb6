package run

import (
	"slices"
	"sync"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/lessons"
	"hench/internal/ui"
)

// Lessons reads the repo's lessons. If they cannot be read, it warns once and the run goes on without them.
func (s *Setup) Lessons() lessons.Set {
	set, err := s.Project.Lessons().Read()
	if err != nil {
		s.lessonsUnread.Do(func() { s.Notices.Warn("briefs go without the lessons: " + err.Error()) })
	}
	return set
}

// guidance implements engine.Run.Guidance for a run on this machine.
func (s *Setup) guidance(id core.ItemID) engine.Guidance {
	return engine.Guidance{Notes: notesFor(s.Work(id), s.Notes()), Lessons: s.Lessons().ForBrief(s.Engine.Secrets)}
}

// lessonRecorder adds what each attempt reports to the repo's lessons.
// It listens to the journal, so it also serves a fleet's run.
type lessonRecorder struct {
	setup *Setup

	mu      sync.Mutex
	added   []string
	failure error // the latest
}

func (l *lessonRecorder) apply(e journal.Event) {
	s := l.setup
	if e.Kind != journal.Learned {
		return
	}
	added, err := s.Project.Lessons().Add(e.Lessons, s.Engine.Secrets)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.added = append(l.added, added...)
	if err != nil {
		l.failure = err
	}
}

// finish says how many of the run's lessons the file holds, and where that is.
func (l *lessonRecorder) finish() []ui.Row {
	s := l.setup
	l.mu.Lock()
	added, failure := l.added, l.failure
	l.mu.Unlock()
	if failure != nil {
		s.Engine.Journal.Warn("keep what the agents have learned: " + failure.Error())
	}
	if len(added) == 0 {
		return nil
	}
	kept := slices.DeleteFunc(s.Lessons().Learned, func(lesson string) bool { return !slices.Contains(added, lesson) })
	return []ui.Row{ui.Line("lessons", "%d new, in %s", len(kept), s.Project.Lessons().Path)}
}
