package ui

import (
	"fmt"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// maxActivityLines bounds what the log shows of one attempt. The transcript has the rest.
const maxActivityLines = 500

// Narrator puts a journal's events in words. The zero value is ready for the first.
type Narrator struct {
	// run is nil until a run starts. A fleet's worker has none: it sees only
	// parts of attempts, which a reading would keep open for good.
	run *journal.Reading

	// What the log has said so far.
	agent  string // the agent that the log last named
	pushed string // the commit that the log last reported as pushed
}

// Line returns the log's line for the next event, or "" if it has none.
func (n *Narrator) Line(e journal.Event) string {
	if e.Kind == journal.RunStart && e.Start != nil {
		*n = Narrator{run: &journal.Reading{}, agent: e.Agent}
	}
	run := n.run
	if run == nil {
		run = &journal.Reading{}
	}
	open := run.Attempt(e.Attempt) // The event may close the attempt.
	run.Apply(e)
	if isIncomplete(e) {
		return ""
	}
	text := n.tell(e, run, open)
	if text == "" {
		return ""
	}
	if run.Parallel() {
		text = origin(e, open) + text
	}
	return e.Time.Local().Format(time.TimeOnly) + "  " + Clip(text, 600) + "\n"
}

// isIncomplete reports whether an event lacks a field that its line needs, as
// one from a damaged journal may.
func isIncomplete(e journal.Event) bool {
	switch e.Kind {
	case journal.RunStart:
		return e.Start == nil
	case journal.AgentEnd, journal.AgentError:
		return e.Usage == nil
	case journal.Scored:
		return e.Score == nil
	case journal.ReviewEnd:
		return e.Review == nil
	case journal.GateEnd:
		return e.Gate == nil
	case journal.AttemptEnd:
		return e.Success == nil
	case journal.LeftOut:
		return e.LeftOut == nil
	case journal.WaitStart:
		return e.Pause == nil
	case journal.PullChanged:
		return e.Pull == nil
	case journal.PushFailed:
		return e.Error == nil
	default:
		return false
	}
}

// tell is describe, plus the events whose words depend on earlier ones. open is
// the event's attempt, or nil.
func (n *Narrator) tell(e journal.Event, run *journal.Reading, open *journal.Attempt) string {
	text := describe(e)
	switch e.Kind {
	case journal.Activity:
		if open != nil && open.ActionCount > maxActivityLines {
			return ""
		}
	case journal.Question:
		asked := run.Questions[len(run.Questions)-1]
		text = fmt.Sprintf("question: %s (%s)", Clip(e.Text, 400), HowToAnswer(asked, run))
	case journal.Landed:
		if open == nil || !open.Move { // A move is reported as the pull request's news.
			text = describeLanding(run.Commits[len(run.Commits)-1], run.Start)
		}
	case journal.Pushed:
		if e.Commit == n.pushed { // A push that starts during a landing takes that commit, and the landing's own push then repeats it.
			return ""
		}
		n.pushed = e.Commit
	case journal.PushFailed:
		n.pushed = "" // The next success is reported, even for the same commit.
	case journal.AgentStart:
		reviewing := open != nil && open.InReview
		if e.Worker != "" {
			text = e.Text + " starts on " + e.Worker
		} else if !reviewing && e.Text != n.agent {
			text = e.Text + " takes over from " + n.agent
			n.agent = e.Text
		}
	default:
	}
	return text
}

func describeLanding(commit journal.Landing, start journal.Start) string {
	verb := "landed"
	if start.PullRequests {
		verb = "delivered"
	}
	text := verb + " " + ShortID(commit.Hash) + " " + commit.Subject + bracketed(commit.Labels)
	if len(commit.Unmet) > 0 {
		text += "; the agent says that it does not meet: " + strings.Join(commit.Unmet, "; ")
	}
	return text
}

// origin returns the prefix that says which slot or queue entry a line is
// about.
func origin(e journal.Event, open *journal.Attempt) string {
	switch {
	case e.Slot > 0 && open != nil:
		return fmt.Sprintf("[slot %d: %s] ", e.Slot, Clip(open.Item.Title, 24))
	case e.Slot > 0:
		return fmt.Sprintf("[slot %d] ", e.Slot)
	case open != nil:
		return fmt.Sprintf("[queue: %s] ", Clip(open.Item.Title, 24))
	default:
		return ""
	}
}

// describe puts an event in words, or returns "" for one that people need not see.
func describe(e journal.Event) string {
	switch e.Kind {
	case journal.RunStart:
		text := e.Agent + " works on " + Destination(*e.Start)
		if e.Slots > 1 {
			text += " in " + Plural(e.Slots, "slot")
		}
		if e.GateCommand == "" {
			return text + ", with no gate"
		}
		return text + "; the gate is: " + e.GateCommand
	case journal.Account:
		if e.Subscription {
			return "paid by: " + e.Text + "; costs are list-price equivalents"
		}
		return "paid by: " + e.Text
	case journal.AttemptStart:
		if e.Repair {
			return fmt.Sprintf("attempt %d, a repair: %s", e.Number, e.Item.Title)
		}
		return fmt.Sprintf("attempt %d: %s", e.Number, e.Item.Title)
	case journal.Activity:
		return "· " + Clip(strings.TrimSpace(e.Tool+" "+e.Text), 160)
	case journal.AgentEnd, journal.AgentError:
		text := fmt.Sprintf("the agent ended; tokens %s, cost %s", TokenTotal(*e.Usage), Cost(*e.Usage))
		if denied := denials(e.Denied, e.DeniedWrites); len(denied) > 0 {
			text += "; it was denied: " + strings.Join(denied, "; ")
		}
		return text
	case journal.Queued:
		return "the work joins the queue"
	case journal.Scored:
		if e.Attempt == "" {
			return fmt.Sprintf("the branch scores %.6g as it stands", e.Score.Value)
		}
		return e.Score.String()
	case journal.Steered:
		return "your note is in the briefs from here on: " + e.Text
	case journal.Paused:
		return "paused: no new attempt starts until `hench resume`"
	case journal.Resumed:
		return "resumed"
	case journal.ReviewStart:
		return e.Text + " starts its review"
	case journal.ReviewEnd:
		return "review: " + reviewResult(e.Review)
	case journal.ToCheck:
		return "to check: " + e.Text
	case journal.GateEnd:
		return describeGate(e.Gate)
	case journal.ExamineEnd:
		if e.Evidence == nil {
			return "the evidence is not settled yet"
		}
		return fmt.Sprintf("evidence, if the gate passes (%s): %s", Duration(time.Duration(e.Evidence.DurationMs)*time.Millisecond), e.Evidence)
	case journal.AttemptEnd:
		if *e.Success && e.Outcome != core.Learned || e.Outcome == core.Parked {
			return ""
		}
		return fmt.Sprintf("attempt %d ended, %s: %s", e.Number, Outcome(e.Outcome), Cause(e.Outcome, e.Text))
	case journal.ItemEnd:
		if !e.Stuck {
			return ""
		}
		return "stuck: " + e.Item.Title
	case journal.Shelved:
		return fmt.Sprintf("shelved as %s (%s): %s", e.Shelf, e.Text, e.Item.Title)
	case journal.LeftOut:
		return fmt.Sprintf("left out of commits: %s (%s)", e.LeftOut.Path, e.LeftOut.Why)
	case journal.WaitStart:
		return fmt.Sprintf("waiting %s, until %s, for %s", Duration(e.Pause.Until.Sub(e.Time)), e.Pause.Until.Local().Format(time.TimeOnly), PauseReason(e.Pause.Why))
	case journal.Pushed:
		return "pushed " + ShortID(e.Commit)
	case journal.PullChanged:
		if p := *e.Pull; p.News != "" || p.NeedsUser != "" || p.State != journal.PullOpen {
			return DescribePull(e.Item.Title, p)
		}
		return ""
	case journal.PushFailed:
		return "push failed: " + e.Error.Message
	case journal.Stopping:
		if e.Ending == core.Stopped {
			return "stopping after the work under way; `hench stop --now` stops at once"
		}
		return "stopping after this attempt; press Ctrl+C again to stop at once"
	case journal.ForcedStop:
		return "stopping at once"
	case journal.Notice:
		return e.Text
	case journal.Warning, journal.Diverted:
		return "warning: " + joinAdvice(e.Text)
	default:
		return ""
	}
}

func describeGate(g *journal.GateRun) string {
	verdict := "failed"
	switch {
	case g.Cancelled:
		verdict = "stopped"
	case g.Passed:
		verdict = "passed"
	}
	switch {
	case g.OnBranch:
		verdict += " on the branch as it stands"
	case g.WithoutWork:
		verdict += " without the work"
	case g.Batch > 0 && g.Narrow:
		verdict += " on a part of the batch"
	case g.Batch > 0:
		verdict += fmt.Sprintf(" on a batch of %d", g.Batch+1)
	case g.Rerun:
		verdict += " on its re-run"
	}
	switch {
	case g.Passed && g.KnownFailures > 0:
		verdict += ", but for " + Plural(g.KnownFailures, "known failure")
	case g.Passed && g.RanNoTest:
		verdict += ", but ran no test"
	}
	subject := "gate"
	if g.Narrow {
		subject = "a run of only the failing tests"
	}
	return fmt.Sprintf("%s %s (%s)", subject, verdict, Duration(time.Duration(g.DurationMs)*time.Millisecond))
}

// joinAdvice ends a warning's cause with a full stop, since the log puts the way forward on the same line.
func joinAdvice(warning string) string {
	cause, advice, hasAdvice := strings.Cut(warning, "\n")
	if !hasAdvice || strings.HasSuffix(cause, ":") || strings.HasSuffix(cause, ".") {
		return warning
	}
	return cause + ".\n" + advice
}
