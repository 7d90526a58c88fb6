package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"hench/internal/agent"
	"hench/internal/tools"
)

const (
	maxFlawed = 3 // replies in a row that were cut off or had a malformed call

	cutOffNote = "Your reply reached its length limit and was cut off. Go on with the work in shorter replies. " +
		"If you were giving your result, give all of it again, more briefly."
	malformedNote = "Your last tool call was malformed, so nothing in that reply was run. " +
		"Send it again as a function call whose arguments are one JSON object, and send less at once if it was long."
)

// loop is one Call.
type loop struct {
	options  Options
	req      agent.Request
	server   server
	provider provider
	box      *tools.Box
	talk     *conversation
	report   reporter

	repeats repeats
	reply   agent.Reply
}

func (l *loop) run(ctx context.Context) error {
	prompt := l.req.Schema.InPrompt(l.req.Prompt)
	l.talk.tell(prompt)
	l.report.write(entry{Type: "system", Text: l.talk.system, Session: l.talk.id, Model: l.req.Model})
	l.report.write(entry{Type: "user", Text: prompt})

	for flawed := 0; ; {
		l.trimmed(l.talk.makeRoom())
		a, err := l.ask(ctx)
		if err != nil {
			return err
		}
		m := l.talk.hear(a)
		l.talk.measured(a.tokens.Total())
		l.reply.Turns++
		l.reply.Text, l.reply.Model = cmp.Or(m.text, l.reply.Text), cmp.Or(a.model, l.reply.Model)

		done := len(m.calls) == 0 && a.end != malformedCall && (a.end != cutOff || l.req.Schema.Find(m.text) != nil)
		l.report.answer(m, a)
		l.spend(a, done)
		if a.end == cutOff || a.end == malformedCall {
			flawed++
		} else {
			flawed = 0
		}

		var giveUp error
		switch stuck := l.repeats.count(m.calls, l.readOnly); {
		case a.end == refused:
			giveUp = errors.New("the provider's safety filter stopped the model's reply")
		case done:
			return nil
		case stuck != nil:
			giveUp = stuck
		case flawed == maxFlawed:
			giveUp = l.flawedError(a.end)
		case l.reply.Turns == l.req.MaxTurns:
			giveUp = fmt.Errorf("the model was not done after %d turns\nRaise hench.maxTurns, or split the work.", l.req.MaxTurns)
		}
		switch {
		case len(m.calls) > 0:
			l.runTools(ctx, m.calls, a.end == refused)
		case a.end == malformedCall:
			l.report.note("the model's tool call was malformed")
			l.talk.tell(malformedNote)
		default:
			l.talk.tell(cutOffNote)
		}
		if err := cmp.Or(context.Cause(ctx), giveUp); err != nil {
			return err
		}
	}
}

// flawedError gives up on a row of flawed replies, with advice that fits the last.
func (l *loop) flawedError(last ending) error {
	if last == malformedCall {
		return fmt.Errorf("the model's tool call was still malformed after %d replies\nTry another model, with --model.", maxFlawed)
	}
	fix := "Raise hench.maxReplyTokens."
	if l.talk.room.reply < int64(l.options.MaxReplyTokens) {
		fix = "The server refused a higher limit. Try another model, or split the work."
	}
	return fmt.Errorf("%d replies in a row were cut off at the limit of %d tokens\n%s", maxFlawed, l.talk.room.reply, fix)
}

// spend counts a request that the model may have worked on.
func (l *loop) spend(a answer, final bool) {
	usage := &l.reply.Usage
	usage.Tokens = usage.Tokens.Plus(a.tokens)
	usage.TokensPartial = usage.TokensPartial || a.end == unfinished || a.tokens.Total() == 0
	usage.CostPartial = true // no API tells it
	l.req.OnEvent(agent.Event{Kind: agent.Spent, Usage: *usage, Model: l.reply.Model, Final: final})
}

func (l *loop) trimmed(bytes int) {
	if bytes > 0 {
		l.repeats = repeats{} // reading again what was taken out is no sign of a circle
		l.report.note("removed %d bytes of tool calls and their output from the conversation", bytes)
	}
}
