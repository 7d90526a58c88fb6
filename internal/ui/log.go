package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// maxActivityLines bounds what the log shows of one attempt. The transcript has the rest.
const maxActivityLines = 500

// Log prints a plain line for each event.
type Log struct {
	lines    chan string
	done     chan struct{}
	activity int
}

// NewLog starts a log. A reader of out that stalls costs lines, and never holds up the run.
func NewLog(out io.Writer) *Log {
	l := &Log{lines: make(chan string, 4096), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for line := range l.lines {
			_, _ = io.WriteString(out, line) // a closed pipe must not end the run
		}
	}()
	return l
}

// Apply prints the journal's next event.
func (l *Log) Apply(e journal.Event) {
	switch e.Kind {
	case journal.AttemptStart:
		l.activity = 0
	case journal.Activity:
		if l.activity++; l.activity > maxActivityLines {
			return
		}
	default:
	}
	if text := describe(e); text != "" {
		select {
		case l.lines <- e.Time.Local().Format(time.TimeOnly) + "  " + Clip(text, 600) + "\n":
		default:
		}
	}
}

// Close prints what is left.
func (l *Log) Close() {
	close(l.lines)
	select {
	case <-l.done:
	case <-time.After(5 * time.Second):
	}
}

// describe puts an event in words, or returns "" for one that people need not see.
func describe(e journal.Event) string {
	switch e.Kind {
	case journal.RunStart:
		if e.GateCommand == "" {
			return fmt.Sprintf("%s works on %s, with no gate", e.Agent, e.Branch)
		}
		return fmt.Sprintf("%s works on %s; the gate is: %s", e.Agent, e.Branch, e.GateCommand)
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
	case journal.ReviewEnd:
		return "review: " + reviewResult(e.Review)
	case journal.ToCheck:
		return "to check: " + e.Text
	case journal.GateEnd:
		return describeGate(e.Gate)
	case journal.Landed:
		return "landed " + ShortID(e.Commit) + " " + e.Text + proofLabel(e.Proof)
	case journal.AttemptEnd:
		if *e.Success {
			return ""
		}
		return fmt.Sprintf("attempt %d ended, %s: %s", e.Number, Outcome(e.Outcome), e.Text)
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
