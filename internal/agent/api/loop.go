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

// loop is the state of one Call.
type loop struct {
	options  Options
	req      agent.Request
	server   server
	provider provider
	box      *tools.Box
	conv     *conversation
	report   reporter

	repeats repeats
	reply   agent.Reply
}

func (l *loop) run(ctx context.Context) error {
	prompt := l.req.Schema.InPrompt(l.req.Prompt)
	l.conv.addUserText(prompt)
	l.report.write(entry{Type: "system", Text: l.conv.system, Session: l.conv.id, Model: l.req.Model})
	l.report.write(entry{Type: "user", Text: prompt})

	for flawed := 0; ; {
		l.trimmed(l.conv.makeRoom())
		a, err := l.ask(ctx)
		if err != nil {
			return err
		}
		m := l.conv.addReply(a)
		l.conv.setTokenCount(a.tokens.Total())
		l.reply.Turns++
		l.reply.Text = cmp.Or(m.text, l.reply.Text)
		l.reply.Model = cmp.Or(a.model, l.reply.Model)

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
			l.conv.addUserText(malformedNote)
		default:
			l.conv.addUserText(cutOffNote)
		}
		if err := cmp.Or(context.Cause(ctx), giveUp); err != nil {
			return err
		}
	}
}

// flawedError returns the error for too many flawed replies in a row, with advice that fits the last of them.
func (l *loop) flawedError(last ending) error {
	if last == malformedCall {
		return fmt.Errorf("the model's tool call was still malformed after %d replies\nTry another model, with --model.", maxFlawed)
	}
	fix := "Raise hench.maxReplyTokens."
	if l.conv.room.reply < int64(l.options.MaxReplyTokens) {
		fix = "The server refused a higher limit. Try another model, or split the work."
	}
	return fmt.Errorf("%d replies in a row were cut off at the limit of %d tokens\n%s", maxFlawed, l.conv.room.reply, fix)
}

// spend adds a request's tokens to the usage, and reports the new total.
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
