// Package notify tells someone who is away from a run what needs their attention.
package notify

import (
	"fmt"
	"slices"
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

	start         journal.Start
	landed, stuck int
	asking        []core.ItemID // the items whose questions are open
	diversion     string        // the branch on which work waits
	waitEnd       time.Time     // of the last wait that was told, until an agent has been served after it
}

// read takes in each event in turn, and returns the news that it makes, if any.
func (w *watcher) read(e journal.Event) (_ News, ok bool) {
	switch e.Kind {
	case journal.RunStart:
		w.start = *e.Start
	case journal.Landed:
		w.landed++
	case journal.Diverted:
		w.diversion = e.ToBranch
	case journal.AttemptStart:
		w.asking = slices.DeleteFunc(w.asking, func(id core.ItemID) bool { return id == e.Item.ID })
	case journal.ItemEnd:
		if e.Stuck {
			w.stuck++
		}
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
		w.asking = append(w.asking, e.Item.ID)
		return w.news(Question, "has a question", e, fmt.Sprintf("%s (%s)\n%s", ui.Clip(e.Item.Title, 72), e.Item.ID, e.Text)), true
	case journal.RunEnd:
		message := fmt.Sprintf("%d landed, %d stuck, %s.\n%s", w.landed, w.stuck, ui.Plural(len(w.asking), "question"), e.Text)
		if w.diversion != "" {
			message += "\nWork waits on the branch " + w.diversion + "."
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
		Kind: kind, Title: ui.OneLine(fmt.Sprintf("%s %s in %s", w.start.Program, what, w.project)), Message: ui.Safe(message),
		Project: w.project, RunID: w.start.RunID, Ending: e.Ending,
	}
	if kind == Question {
		news.TaskID = e.Item.ID
	}
	return news
}
