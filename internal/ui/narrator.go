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
	parallel, goal bool
	worker         string // the agent that was last given work
	taskFile       string
	pushed         string            // the last commit
	stories        map[string]*story // by attempt, while it is open
}

type story struct {
	title     string
	activity  int
	reviewing bool
}

// Line returns the log's line for the next event, or "" if it has none.
func (n *Narrator) Line(e journal.Event) string {
	s, open := n.stories[e.Attempt]
	if !open {
		s = &story{title: e.Item.Title}
	}
	text := describe(e)
	switch e.Kind {
	case journal.RunStart:
		*n = Narrator{parallel: e.Parallel(), goal: e.Objective != "", worker: e.Agent, stories: map[string]*story{}}
	case journal.LoopStart:
		n.taskFile = e.Text
	case journal.AttemptStart:
		if n.stories != nil {
			n.stories[e.Attempt] = s
		}
	case journal.AttemptEnd:
		delete(n.stories, e.Attempt)
	case journal.Activity:
		s.activity++
		if s.activity > maxActivityLines {
			return ""
		}
	case journal.Question:
		text = fmt.Sprintf("question: %s (%s)", Clip(e.Text, 400), questionIn(e, n.goal, n.taskFile).HowToAnswer())
	case journal.Pushed:
		if e.Commit == n.pushed { // a push that starts during a landing takes that commit ahead of its own push
			return ""
		}
		n.pushed = e.Commit
	case journal.PushFailed:
		n.pushed = "" // so that the log tells of the recovery
	case journal.ReviewStart, journal.ReviewEnd:
		s.reviewing = e.Kind == journal.ReviewStart
	case journal.AgentStart:
		if e.Worker != "" {
			text = e.Text + " starts on " + e.Worker
		} else if !s.reviewing && e.Text != n.worker {
			text, n.worker = e.Text+" takes over from "+n.worker, e.Text
		}
	default:
	}
	if text == "" {
		return ""
	}
	if n.parallel {
		text = origin(e, s.title, open) + text
	}
	return e.Time.Local().Format(time.TimeOnly) + "  " + Clip(text, 600) + "\n"
}

// origin tells the lines of one slot or queue entry from those of the others.
func origin(e journal.Event, title string, open bool) string {
	switch {
	case e.Slot > 0 && open:
		return fmt.Sprintf("[slot %d: %s] ", e.Slot, Clip(title, 24))
	case e.Slot > 0:
		return fmt.Sprintf("[slot %d] ", e.Slot)
	case open:
		return fmt.Sprintf("[queue: %s] ", Clip(title, 24))
	default:
		return ""
	}
}

// describe puts an event in words, or returns "" for one that people need not see.
func describe(e journal.Event) string {
	switch e.Kind {
	case journal.RunStart:
		text := e.Agent + " works on " + e.Branch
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
		if len(e.Denied) > 0 {
			text += "; it was denied: " + strings.Join(e.Denied, "; ")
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
		return "your note is in the next brief: " + e.Text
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
	case journal.Landed:
		return "landed " + ShortID(e.Commit) + " " + e.Text + proofLabel(e.Proof)
	case journal.AttemptEnd:
		if *e.Success || e.Outcome == core.Parked {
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
		return "warning: " + e.Text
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
	case g.Rerun:
		verdict += " on its re-run"
	}
	return fmt.Sprintf("gate %s (%s)", verdict, Duration(time.Duration(g.DurationMs)*time.Millisecond))
}

func proofLabel(proof core.Proof) string {
	if proof == core.Tested {
		return ""
	}
	return " [" + string(proof) + "]"
}
