package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/core"
)

// maxUnauthorized is how many 401s in a row end a call. The CLI would retry
// for minutes, but only its first retry can help, by refreshing the login.
const maxUnauthorized = 2

// withoutWaitCeiling lifts the CLI's limit on waiting for a subagent in the background, unless the user has set one.
// At that limit the CLI would stop the subagent and report the interim
// result as final. hench's own deadlines still apply.
func withoutWaitCeiling(env []string) []string {
	const variable = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"
	return slices.Concat([]string{variable + "=" + cmp.Or(os.Getenv(variable), "0")}, env)
}

// stream collects the output of one call.
type stream struct {
	req     agent.Request
	program agent.Program
	reply   agent.Reply
	meter   meter

	began        bool        // the CLI got as far as a session
	succeeded    bool        // a result event said so, and no turn has begun since
	failure      *failure    // the CLI's own last word on what went wrong, unless it has recovered
	limit        *core.Limit // the window is spent, and no overage pays for more
	unauthorized int
	answering    bool   // the latest message holds the result, so to cut the call short would only lose it
	answer       []byte // that result, before the CLI has accepted it
	delegated    bool   // a subagent has worked
	lostSubagent bool   // the CLI has killed one, unasked
	writing      string // the id of the message that partial events are about

	// The CLI starts a further turn, with a result of its own, when work in the background ends.
	background int // commands and subagents that are at work there
	openTurns  int // turns whose result has yet to come; the CLI holds results back while a subagent works
}

func newStream(req agent.Request, program agent.Program) *stream {
	return &stream{req: req, program: program, meter: newMeter(req)}
}

// read handles one line, and reports whether the call's outcome is known.
// A success is not final if it has no result, or while work goes on in the background.
func (s *stream) read(line []byte) (done bool) {
	if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
		s.readEvent(line)
	}
	answered := s.succeeded && s.reply.Result != nil && s.background == 0
	return answered || (s.failure != nil && s.failure.final) || s.unauthorized >= maxUnauthorized
}

func (s *stream) readEvent(line []byte) {
	var e event
	if err := json.Unmarshal(line, &e); err != nil {
		// If one field has an unexpected type, the others are still decoded.
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); !ok {
			return
		}
	}
	s.reply.Session = cmp.Or(e.Session, s.reply.Session)

	switch e.Type {
	case "system":
		s.readSystem(&e)
	case "assistant":
		s.readAssistant(&e)
		s.keepAnswer(line)
	case "stream_event":
		s.readPartial(&e)
	case "rate_limit_event":
		s.readRateLimit(e.RateLimit)
	case "result":
		s.readResult(&e)
	}
}

func (s *stream) readSystem(e *event) {
	switch e.Subtype {
	case "init":
		s.began = true
		s.succeeded = false
		s.openTurns++
		s.reply.Model = cmp.Or(s.reply.Model, e.Model)
		if e.KeySource != "" {
			s.req.OnEvent(payerOf(e.KeySource).Event())
		}
	case "background_tasks_changed":
		s.background = len(e.Tasks)
	case "api_retry":
		s.failure = &failure{code: e.Error, status: e.RetryStatus, retrying: true}
		if e.RetryStatus == http.StatusUnauthorized {
			s.unauthorized++
		}
	}
}

func (s *stream) readAssistant(e *event) {
	s.began = true
	own := e.ParentToolUse == ""
	s.delegated = s.delegated || !own
	if e.Error != "" || e.Message.Model == syntheticModel {
		if own && len(e.Message.Content) > 0 {
			s.failure = &failure{code: e.Error, reason: e.Reason, status: e.Status, text: e.Message.Content[0].Text}
		}
		return
	}

	s.failure = nil
	s.unauthorized = 0
	s.reply.Heard = true
	if own {
		s.reply.Model = cmp.Or(e.Message.Model, s.reply.Model)
	}
	for _, b := range e.Message.Content {
		s.answering = own && b.Name == "StructuredOutput"
		switch {
		case b.Type == "text" && strings.TrimSpace(b.Text) != "":
			if own {
				s.reply.Text = b.Text
			}
			s.req.OnEvent(agent.Event{Kind: agent.Text, Text: b.Text})
		case b.Type == "tool_use" && b.Name != "StructuredOutput":
			s.req.OnEvent(agent.Event{Kind: agent.ToolCall, Tool: b.Name, Text: b.Input.main()})
		}
	}
	if s.meter.count(e.Message) {
		s.spend(s.answering)
	}
}

func (s *stream) readPartial(e *event) {
	switch p := e.Partial; {
	case e.ParentToolUse != "":
	case p.Type == "message_start":
		s.writing = p.Message.ID
		s.meter.count(p.Message)
	case p.Type == "message_delta":
		s.meter.countOutput(s.writing, p.Usage.Output)
		s.spend(s.answering)
	}
}

func (s *stream) spend(final bool) {
	s.req.OnEvent(agent.Event{Kind: agent.Spent, Usage: s.meter.total(), Model: s.reply.Model, Guessed: s.meter.guessed, Final: final})
}

func (s *stream) readRateLimit(r rateLimit) {
	s.reply.Windows = nil
	for _, w := range append(slices.Collect(maps.Values(r.Windows)), r.window) {
		if w.Used != nil {
			s.reply.Windows = append(s.reply.Windows, core.Window{Used: *w.Used, Reset: w.reset(s.program.Now())})
		}
	}

	s.limit = nil
	if !r.Overage && r.Status != "rejected" {
		return
	}
	limit := &core.Limit{Reset: r.reset(s.program.Now())}
	if r.Overage {
		s.reply.Overage = limit
	} else {
		s.limit = limit
	}
}

func (s *stream) readResult(e *event) {
	s.reply.Turns += e.Turns
	s.lostSubagent = s.lostSubagent || e.Subagents.Killed.System > 0
	for _, d := range e.Denials {
		if command := d.Input.Command; command != "" && !slices.Contains(s.reply.Denied, command) {
			s.reply.Denied = append(s.reply.Denied, command)
		}
		if writesFile(d.Tool) {
			s.reply.DeniedWrites = append(s.reply.DeniedWrites, s.req.ShortPath(d.Input.file()))
		}
	}
	if s.meter.settle(e.bill) {
		s.spend(e.Subtype != budgetStop || s.answering) // unfinished work is cut short if this reaches the run's cap
	}
	if s.openTurns > 0 { // an earlier turn's answer is out of date
		s.openTurns--
		s.reply.Result = nil
	}

	if e.IsError || strings.HasPrefix(e.Subtype, "error") {
		s.succeeded = s.reply.Result != nil
		s.failure = s.failureOf(e)
		return
	}
	s.succeeded = true
	s.failure = nil
	s.reply.Heard = s.reply.Heard || len(e.Output) > 0
	s.reply.Text = cmp.Or(e.Result, s.reply.Text)
	if result := s.req.Schema.Parse(e.Output); result != nil {
		s.reply.Result = result
	} else if s.reply.Result == nil {
		s.reply.Result = s.req.Schema.Find(s.reply.Text)
	}
}

// failureOf joins a failed result with the error message that came before it.
func (s *stream) failureOf(e *event) *failure {
	var earlier failure
	if s.failure != nil {
		earlier = *s.failure
	}
	if s.saidByModel(e.Result) {
		e.Result = ""
	}
	return &failure{
		code:    earlier.code,
		reason:  cmp.Or(e.Reason, earlier.reason),
		status:  cmp.Or(e.Status, earlier.status),
		text:    cmp.Or(e.Result, strings.Join(e.Errors, "\n"), earlier.text),
		subtype: e.Subtype,
		final:   true,
	}
}

// saidByModel reports whether an error's text only repeats the model's last message.
func (s *stream) saidByModel(text string) bool {
	return strings.TrimSpace(text) == strings.TrimSpace(s.reply.Text)
}

// usage returns the call's usage, given the error that the call ended with.
func (s *stream) usage(err error) core.Usage {
	_, refused := errors.AsType[*agent.Error](err)
	_, exited := errors.AsType[*agent.ExitError](err)
	neverAsked := refused || errors.Is(err, agent.ErrNoSession) || (exited && !s.began)
	if neverAsked && s.meter.idle() {
		return core.Usage{}
	}
	return s.meter.total()
}
