package claude

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/agent"
)

// failure is an error in the CLI's own words and fields. It holds nothing of the model's.
type failure struct {
	code     string // such as "rate_limit"
	reason   string // a finer code, such as "claude_code_version_too_old"
	status   int    // of HTTP
	text     string
	subtype  string // of the result event
	retrying bool   // it comes from a retry
	final    bool   // it comes from a result event
}

func (f failure) String() string {
	switch {
	case f.text != "":
		return f.text
	case f.status != 0:
		return fmt.Sprintf("%s (HTTP %d)", cmp.Or(f.code, "API error"), f.status)
	default:
		return cmp.Or(f.code, f.subtype)
	}
}

// cause maps the CLI's error codes to a cause.
// The CLI gives codes even where it made no request, and so has no status.
func (f failure) cause() agent.Cause {
	causes := map[string]agent.Cause{
		"claude_code_version_too_old": agent.OldVersion,
		"org_disabled_credential":     agent.AccountBlocked,
		"oauth_org_not_allowed":       agent.AccountBlocked,
		"account_on_hold":             agent.AccountBlocked,
		"verification_required":       agent.AccountBlocked,
		"billing_error":               agent.NoCredit,
		"authentication_failed":       agent.BadLogin,
		"model_not_found":             agent.UnknownModel,
		"rate_limit":                  agent.UsageLimit,
		"server_error":                agent.Outage,
		"overloaded":                  agent.Outage,
	}
	return cmp.Or(causes[f.reason], causes[f.code])
}

// verdict turns the way that the process ended into the error of the call.
func (s *stream) verdict(err error) error {
	var f failure
	if s.failure != nil {
		f = *s.failure
	}
	exit, exited := errors.AsType[*agent.ExitError](err)
	switch {
	case s.succeeded && (err == nil || agent.RanOutOfTime(err)): // a server in the background never ends
		return nil
	case f.subtype == "error_max_structured_output_retries" && (err == nil || exited):
		return nil // the work is done, and agent.Run asks for the answer
	case err == nil && s.failure == nil:
		err = errors.New(name + " ended without a result event")
	case err == nil:
		err = fmt.Errorf("%s reported an error: %s", name, f)
	case exited:
		// A long result event does not fit in the end of stdout that an ExitError keeps.
		if len(exit.Errors) == 0 && f.final {
			exit.Errors = []string{f.String()}
		}
	case agent.RanOutOfTime(err):
		// Time that ran out in a wait for the provider is not the work's fault.
		if !f.retrying && s.limit == nil {
			return err
		}
	default:
		return err
	}

	words := f.text
	if exited {
		own := slices.DeleteFunc(slices.Clone(exit.Errors), s.saidByModel)
		words = strings.TrimSpace(strings.Join(append(own, words, exit.Stderr), "\n"))
	}
	message := cmp.Or(f.text, words, f.String())

	known := agent.Failure{Cause: f.cause(), Status: f.status, Words: words, Message: message}
	if s.limit != nil { // it outranks whatever else was said
		known.Cause = agent.UsageLimit
		known.Reset = s.limit.Reset
		known.Words = ""
		known.Message = cmp.Or(message, name+" is at its usage limit")
		if known.Reset.IsZero() {
			known.Reset = agent.ParseReset(words, s.program.Now())
		}
	}
	if sorted := s.program.Sort(known); sorted != nil {
		return sorted
	}
	switch {
	case f.retrying: // the CLI retries only what may pass, and has no status when the network is down
		return &agent.Error{Class: agent.Transient, Message: message}
	case s.began || s.succeeded:
		return err
	case s.req.Session != "":
		return fmt.Errorf("%w: %w", agent.ErrNoSession, err)
	case exited && exit.RefusedToStart():
		return &agent.Error{
			Class: agent.Permanent, Message: exit.Error(),
			Fix: "Check the extra arguments that are configured for claude, and update it with `claude update`.",
		}
	default:
		return err
	}
}
