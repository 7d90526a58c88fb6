package resident

import (
	"context"
	"strings"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
)

// Call is a request that is being worked on. Its methods must not be used at the same time.
type Call struct {
	agent.Request

	process *Process
	cancel  context.CancelCauseFunc
	idle    *proc.Timer // nil for no limit
}

// watch returns a context that also ends at req's deadlines and with the process.
func watch(ctx context.Context, req agent.Request, p *Process) (_ context.Context, _ *Call, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	call := &Call{Request: req, process: p, cancel: cancel}
	var timers []*proc.Timer
	if req.Timeout > 0 {
		timers = append(timers, proc.AfterFunc(req.Timeout, func() { cancel(proc.ErrTimeout) }))
	}
	if req.IdleTimeout > 0 {
		call.idle = proc.AfterFunc(req.IdleTimeout, func() { cancel(proc.ErrIdle) })
		timers = append(timers, call.idle)
	}
	unwatchProcess := context.AfterFunc(p.life, func() { cancel(context.Cause(p.life)) })
	// Ending the process unblocks an adapter that is stuck in a write to it.
	unwatchCall := context.AfterFunc(ctx, func() { time.AfterFunc(2*grace, func() { _ = p.stop() }) })

	return ctx, call, func() {
		unwatchProcess()
		unwatchCall()
		for _, timer := range timers {
			timer.Stop()
		}
		cancel(nil)
	}
}

// Alive resets the idle deadline. Call it for a sign of work, but not for a heartbeat.
func (c *Call) Alive() {
	if c.idle != nil {
		c.idle.Reset()
	}
}

// Record adds a message of the agent's to the transcript as one line, and resets the idle deadline.
func (c *Call) Record(message string) {
	c.Alive()
	line := strings.ReplaceAll(strings.TrimSpace(c.process.keys.Replace(message)), "\n", " ")
	if err := c.Transcribe([]byte(strings.ToValidUTF8(line, "?") + "\n")); err != nil {
		c.cancel(err)
	}
}

// Say reports a message of the agent's, unless it is blank or nothing but the result.
func (c *Call) Say(text string) {
	text = strings.TrimSpace(text)
	if text != "" && c.Schema.Parse([]byte(text)) == nil {
		c.OnEvent(agent.Event{Kind: agent.Text, Text: c.process.keys.Replace(text)})
	}
}

// UseTool reports a call of a tool.
func (c *Call) UseTool(tool, argument string) {
	c.OnEvent(agent.Event{Kind: agent.ToolCall, Tool: tool, Text: argument})
}

// Spend reports the running total. The model may be empty.
func (c *Call) Spend(usage core.Usage, model string) {
	usage.TokensPartial = true
	usage.CostPartial = true
	c.OnEvent(agent.Event{Kind: agent.Spent, Usage: usage, Model: model})
}

// Settle reports and returns the usage of a call that has ended with err.
// After a failure the usage is marked partial, since a request may have been in flight.
func (c *Call) Settle(usage core.Usage, err error) core.Usage {
	if err != nil || usage.Tokens.Total() == 0 {
		usage.TokensPartial = true
		usage.CostPartial = true
	}
	c.OnEvent(agent.Event{Kind: agent.Spent, Usage: usage, Final: true})
	return usage
}
