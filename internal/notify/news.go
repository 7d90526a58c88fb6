// Package notify tells someone who is away from a run what needs their attention.
package notify

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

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
	Ended    Kind = "ended"    // the run has ended, unless it gave up or the user pressed Ctrl+C
	GaveUp   Kind = "gave-up"  // the run has ended short of what was asked, as at a refused login
	Waiting  Kind = "waiting"  // a wait of 10 minutes or more has begun
	Question Kind = "question" // an agent has asked a question
	// NeedsUser says that a pull request or a stuck task needs the user. Only a
	// run that makes pull requests sends it, since that may go on for days.
	NeedsUser Kind = "needs-you"
)

// News is one notification.
type News struct {
	Kind    Kind        `json:"event"`
	Title   string      `json:"title"`
	Message string      `json:"message"` // at most 900 characters
	Project string      `json:"project"`
	RunID   string      `json:"runId"`
	TaskID  core.ItemID `json:"taskId,omitempty"` // set if the news is about one task
	URL     string      `json:"url,omitempty"`    // the address of the task's pull request
	Ending  core.Ending `json:"ending,omitempty"` // set at the end of a run
}

// watcher picks the news out of a run's events.
type watcher struct {
	project string
	run     journal.Reading
	waitEnd time.Time // the end of the last wait that was sent; zero once an agent has been served after it
}

// read takes each event in turn, and returns the notification that it causes,
// if any.
func (w *watcher) read(e journal.Event) (_ News, ok bool) {
	pullBefore := w.run.PullOf(e.Item.ID)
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
		return w.news(Question, "has a question", e, w.aboutTask(e.Item)+"\n"+e.Text), true
	case journal.PullChanged:
		// What the look before the start finds is left for the final message,
		// so that a run does not send it twice.
		if pull := w.run.PullOf(e.Item.ID); w.run.PullRequests && pull.NeedsUser != "" && pullBefore.NeedsUser == "" && !w.hasAsked(e.Item.ID) {
			return w.news(NeedsUser, "needs you", e, describePull(e.Item.Title, pull)), true
		}
	case journal.ItemEnd:
		if e.Stuck && w.run.PullRequests && !pullBefore.InReview() {
			return w.news(NeedsUser, "needs you", e, "Stuck: "+w.aboutTask(e.Item)), true
		}
	case journal.RunEnd:
		message := w.endMessage(e.Text)
		if e.Ending.GaveUp() {
			return w.news(GaveUp, "gave up", e, message), true
		}
		return w.news(Ended, "has finished", e, message), e.Ending != core.Interrupt // Whoever pressed Ctrl+C already knows.
	default:
	}
	return News{}, false
}

func (w *watcher) hasAsked(id core.ItemID) bool {
	return slices.ContainsFunc(w.run.Questions, func(q journal.OpenQuestion) bool { return q.ID == id })
}

func (w *watcher) aboutTask(item core.Item) string {
	return fmt.Sprintf("%s (%s)", ui.Clip(item.Title, 72), cmp.Or(ui.HowToReply(item.ID, &w.run), string(item.ID)))
}

func (w *watcher) endMessage(reason string) string {
	run := &w.run
	work := fmt.Sprintf("%d landed,", run.CommitCount)
	if run.PullRequests {
		work = "Pull requests: " + ui.CountPulls(run.Pulls) + ";"
	}
	message := fmt.Sprintf("%s %d stuck, %s.\n", work, run.StuckCount, ui.Plural(len(run.Questions), "question"))
	if n := run.ToReadCount; n > 0 {
		message += "Read " + ui.Plural(n, "commit") + " with unmet criteria or unreviewed changes to tests.\n"
	}
	if run.PushError != "" {
		message += "The last push failed.\n"
	}
	message += reason
	if run.Diversion != nil {
		message += "\nWork waits on the branch " + run.Diversion.Branch + "."
	}
	return withPulls(message, run.Pulls)
}

// withPulls adds a line for each pull request, as many as fit. It never cuts a
// line, since part of an address is useless.
func withPulls(message string, pulls []journal.TaskPull) string {
	const roomForCount = 20
	needUser, others := ui.SortPulls(pulls)
	for i, p := range slices.Concat(needUser, others) {
		longer := message + "\n" + describePull(p.Title, p.Pull)
		if utf8.RuneCountInString(longer) > maxMessage-roomForCount {
			return fmt.Sprintf("%s\nand %d more", message, len(pulls)-i)
		}
		message = longer
	}
	return message
}

func describePull(title string, p journal.Pull) string {
	state := ui.PullState(p.State)
	if p.NeedsUser != "" {
		state = "needs you: " + ui.Clip(p.NeedsUser, 120)
	}
	return ui.OneLine(fmt.Sprintf("%s %s (%s) %s", ui.PullName(p), ui.Clip(title, 48), state, p.URL))
}

func (w *watcher) news(kind Kind, what string, e journal.Event, message string) News {
	if runes := []rune(message); len(runes) > maxMessage {
		message = string(runes[:maxMessage]) + "…"
	}
	news := News{
		Kind: kind, Title: ui.OneLine(fmt.Sprintf("%s %s in %s", w.run.Program, what, w.project)), Message: ui.Safe(message),
		Project: w.project, RunID: w.run.RunID, Ending: e.Ending,
	}
	if kind == Question || kind == NeedsUser {
		news.TaskID = e.Item.ID
		news.URL = w.run.PullOf(e.Item.ID).URL
	}
	return news
}
