// Package notify tells someone who is away from a run what needs their attention.
package notify

import (
	"fmt"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

const (
	longWait   = 10 * time.Minute
	maxMessage = 900 // characters, which fit the 4,096 bytes of an ntfy message
)

// Kind says what has happened.
type Kind string

// The kinds of News.
const (
	Ended    Kind = "ended"
	GaveUp   Kind = "gave-up"
	Waiting  Kind = "waiting"
	Question Kind = "question"
)

// News is one notification.
type News struct {
	Kind    Kind        `json:"event"`
	Title   string      `json:"title"`
	Message string      `json:"message"`
	Project string      `json:"project"`
	RunID   string      `json:"runId"`
	TaskID  core.ItemID `json:"taskId,omitempty"`
	Ending  core.Ending `json:"ending,omitempty"`
}

// watcher picks the news out of a run's events.
type watcher struct {
	project string
	run     journal.Reading
	waitEnd time.Time // of the last wait that was told, until an agent has been served after it
}

// read takes in each event in turn, and returns the news that it makes, if any.
func (w *watcher) read(e journal.Event) (_ News, ok bool) {
	w.run.Apply(e)
	switch e.Kind {
	case journal.AgentEnd:
		if !e.Time.Before(w.waitEnd) {
			w.waitEnd = time.Time{}
		}
	case journal.WaitStart:
		if length := e.Pause.Until.Sub(e.Time); length >= longWait && w.waitEnd.IsZero() {
			w.waitEnd = e.Pause.Until
			return w.news(Waiting, "is waiting", e, fmt.Sprintf("Waiting %s, until %s, for %s.",
				ui.Duration(length), e.Pause.Until.Local().Format("15:04"), ui.PauseReason(e.Pause.Why))), true
		}
	case journal.Question:
		return w.news(Question, "has a question", e, fmt.Sprintf("%s (%s)\n%s", ui.Clip(e.Item.Title, 72), e.Item.ID, e.Text)), true
	case journal.RunEnd:
		message := fmt.Sprintf("%d landed, %d stuck, %s.\n", w.run.CommitCount, w.run.StuckCount, ui.Plural(len(w.run.Questions), "question"))
		if n := w.run.ToReadCount; n > 0 {
			message += "Read " + ui.Plural(n, "commit") + " with unmet criteria or unreviewed changes to tests.\n"
		}
		message += e.Text
		if w.run.Diversion != nil {
			message += "\nWork waits on the branch " + w.run.Diversion.Branch + "."
		}
		if e.Ending.GaveUp() {
			return w.news(GaveUp, "gave up", e, message), true
		}
		return w.news(Ended, "has finished", e, message), e.Ending != core.Interrupt // whoever pressed Ctrl+C knows
	default:
	}
	return News{}, false
}

func (w *watcher) news(kind Kind, what string, e journal.Event, message string) News {
	if runes := []rune(message); len(runes) > maxMessage {
		message = string(runes[:maxMessage]) + "…"
	}
	news := News{
		Kind: kind, Title: ui.OneLine(fmt.Sprintf("%s %s in %s", w.run.Program, what, w.project)), Message: ui.Safe(message),
		Project: w.project, RunID: w.run.RunID, Ending: e.Ending,
	}
	if kind == Question {
		news.TaskID = e.Item.ID
	}
	return news
}
