package agent

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

// Stream collects the events of one call of a Program. An adapter translates each event into calls of its methods.
type Stream struct {
	Reply Reply
	// Failure is the latest error that the program reported. It is cleared when the model answers again.
	Failure *Failure
	// Exit is set once the program has exited with a code other than 0.
	Exit *ExitError

	program Program
	req     Request
	err     error // of the process

	began  bool // an event came
	worked bool // the model was heard
	ended  bool // the model has said its last

	draft    strings.Builder
	commands map[string]string // the shell commands under way, by the id of their tool call
	total    core.Tokens       // of the whole session, where the program counts so
}

// Draft adds a piece to the message that the model is writing.
func (s *Stream) Draft(piece string) {
	s.Work()
	if s.draft.Len() < maxSearched {
		s.draft.WriteString(piece)
	}
}

// Say records a whole message of the model's. With empty text, it records the message that Draft has collected.
func (s *Stream) Say(text string) {
	text = cmp.Or(text, s.draft.String())
	s.draft.Reset()
	if strings.TrimSpace(text) == "" {
		return
	}
	s.Work()
	s.Reply.Text = text
	s.Reply.Result = s.req.Schema.Find(text)
	s.req.OnEvent(Event{Kind: Text, Text: text})
}

// CallTool records a tool call. The input is an object, or the tool's one argument as a string.
func (s *Stream) CallTool(id, tool string, input gjson.Result) {
	s.Say("")
	s.Work()
	s.Reply.Result = nil
	if command := input.Get("command").Str; id != "" && command != "" && len(s.commands) < maxItems {
		s.commands[id] = command
	}
	s.req.OnEvent(Event{Kind: ToolCall, Tool: tool, Text: cmp.Or(input.Str, MainArgument(input))})
}

// EndTool records the end of a tool call.
func (s *Stream) EndTool(id string, denied bool) {
	if command := s.commands[id]; denied && command != "" && len(s.Reply.Denied) < maxItems {
		s.Reply.Denied = append(s.Reply.Denied, command)
	}
	delete(s.commands, id)
}

// Work records that the model has answered, which clears an earlier failure.
func (s *Stream) Work() { s.worked, s.ended, s.Failure = true, false, nil }

// End records that the model has finished its turn.
func (s *Stream) End() {
	s.Say("")
	s.ended = true
}

// Fail records an error in the program's own words.
func (s *Stream) Fail(status int, words string) {
	s.Say("")
	s.Failure = &Failure{Status: status, Words: words}
}

// Spend records the running total of this call.
func (s *Stream) Spend(usage core.Usage) {
	s.Reply.Usage = usage
	s.req.OnEvent(Event{Kind: Spent, Usage: usage, Model: s.Reply.Model, Final: s.Reply.Result != nil || (s.ended && s.Reply.Text != "")})
}

// PaidBy reports the account that pays.
func (s *Stream) PaidBy(payer Payer) { s.req.OnEvent(payer.Event()) }

// Outcome returns the reply and the error for Agent.Call.
func (s *Stream) Outcome() (Reply, error) {
	reply, err := s.Reply, s.verdict()
	reply.Session = joinSession(reply.Session, s.total)
	reply.Heard = s.worked

	_, refused := errors.AsType[*Error](err)
	neverAsked := refused || (s.Exit != nil && !s.began)
	switch {
	case neverAsked && !s.worked && reply.Usage.Tokens.Total() == 0:
		reply.Usage = core.Usage{}
	case s.err != nil && !s.ended && !refused: // a request may have been under way
		reply.Usage.TokensPartial = true
		reply.Usage.CostPartial = true
	}
	return reply, err
}

func (s *Stream) verdict() error {
	name := s.program.CLI.Name
	var f Failure
	if s.Failure != nil {
		f = *s.Failure
	}

	err := s.err
	switch {
	case err == nil && s.Failure == nil:
		return nil
	case err == nil:
		err = fmt.Errorf("%s reported an error: %s", name, cmp.Or(f.Words, "it gave no reason"))
	case s.Exit != nil && f.Words != "":
		s.Exit.Errors = []string{f.Words}
	case s.Exit != nil && !s.worked: // later, stderr may quote a tool
		f.Words = strings.TrimSpace(strings.Join(append(s.Exit.Errors, s.Exit.Stderr), "\n"))
	case s.Exit == nil && !RanOutOfTime(err): // time that ran out in a wait for the provider is not the work's fault
		return err
	}

	if sorted := s.program.Sort(f); sorted != nil {
		return sorted
	}
	switch {
	case s.Exit == nil || s.began:
		return err
	case s.req.Session != "":
		return fmt.Errorf("%w: %w", ErrNoSession, err)
	case s.Exit.RefusedToStart():
		return &Error{
			Class: Permanent, Message: err.Error(),
			Fix: "Check the settings of " + name + " and the extra arguments that are configured for it, and update it.",
		}
	default:
		return err
	}
}
