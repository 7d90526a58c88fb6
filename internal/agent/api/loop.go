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
	maxCutOffs = 3 // in a row

	cutOffNote = "Your reply reached its length limit and was cut off. Go on with the work in shorter replies. " +
		"If you were giving your result, give all of it again, more briefly."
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

	for cutOffs := 0; ; {
		l.trimmed(l.talk.makeRoom())
		a, err := l.ask(ctx)
		if err != nil {
			return err
		}
		m := l.talk.hear(a)
		l.talk.measured(a.tokens.Total())
		l.reply.Turns++
		l.reply.Text, l.reply.Model = cmp.Or(m.text, l.reply.Text), cmp.Or(a.model, l.reply.Model)

		done := len(m.calls) == 0 && (a.end != cutOff || l.req.Schema.Find(m.text) != nil)
		l.report.answer(m, a)
		l.spend(a, done)
		if a.end == cutOff {
			cutOffs++
		} else {
			cutOffs = 0
		}

		var giveUp error
		switch stuck := l.repeats.count(m.calls, l.readOnly); {
		case a.end == refused:
			giveUp = errors.New("the provider's safety filter stopped the model's reply")
		case done:
			return nil
		case stuck != nil:
			giveUp = stuck
		case cutOffs == maxCutOffs:
			giveUp = fmt.Errorf("%d replies in a row were cut off at their length limit\nRaise hench.maxTokens.", maxCutOffs)
		case l.reply.Turns == l.req.MaxTurns:
			giveUp = fmt.Errorf("the model was not done after %d turns\nRaise hench.maxTurns, or split the work.", l.req.MaxTurns)
		}
		if len(m.calls) > 0 {
			l.runTools(ctx, m.calls, a.end == refused)
		} else {
			l.talk.tell(cutOffNote)
		}
		if err := cmp.Or(context.Cause(ctx), giveUp); err != nil {
			return err
		}
	}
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
