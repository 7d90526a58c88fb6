package claude

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/proc"
)

// failure is an error in the CLI's own words and fields. It holds nothing of the model's.
type failure struct {
	code     string // such as "rate_limit"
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

// verdict turns the way that the process ended into the error of the call.
func (s *stream) verdict(err error) error {
	var f failure
	if s.failure != nil {
		f = *s.failure
	}
	exit, exited := errors.AsType[*agent.ExitError](err)
	switch {
	case err == nil && s.succeeded:
		return nil
	case err == nil && s.failure == nil:
		err = errors.New(name + " ended without a result event")
	case err == nil:
		err = fmt.Errorf("%s reported an error: %s", name, f)
	case exited:
		// A long result event does not fit into the end of stdout that exit draws on.
		if len(exit.Errors) == 0 && f.final {
			exit.Errors = []string{f.String()}
		}
	case errors.Is(err, proc.ErrTimeout), errors.Is(err, proc.ErrIdle):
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

	if s.limit != nil {
		reset := s.limit.Reset
		if reset.IsZero() {
			reset = agent.ParseReset(words, s.now())
		}
		return &agent.Error{Class: agent.Limit, Message: cmp.Or(message, name+" is at its usage limit"), Reset: reset}
	}
	if c, ok := causeOf(f, words); ok {
		sorted := &agent.Error{Class: c.class, Message: message, Fix: c.fix}
		if c.class == agent.Limit {
			sorted.Reset = agent.ParseReset(words, s.now())
		}
		return sorted
	}
	switch {
	case s.began || s.succeeded:
		return err
	case s.req.Session != "":
		return fmt.Errorf("%w: %w", agent.ErrNoSession, err)
	case exited && refusedToStart(exit):
		return &agent.Error{
			Class: agent.Permanent, Message: exit.Error(),
			Fix: "Check the extra arguments that are configured for claude, and update it with `claude update`.",
		}
	default:
		return err
	}
}

// cause is a known reason for a failure, with the signs that show it.
type cause struct {
	class    agent.Class
	fix      string
	codes    []string
	statuses []int
	phrases  []string // in lower case
}

// causeOf goes by the CLI's fields, and by its words only where those say nothing.
func causeOf(f failure, words string) (cause, bool) {
	causes := []cause{{
		class:    agent.Permanent,
		fix:      "Add credit to the account, or log in to one that has a subscription.",
		codes:    []string{"billing_error"},
		statuses: []int{http.StatusPaymentRequired},
		phrases:  []string{"credit balance is too low"},
	}, {
		class:    agent.Permanent,
		fix:      "Log in with `claude auth login`, or set a valid ANTHROPIC_API_KEY.",
		codes:    []string{"authentication_failed"},
		statuses: []int{http.StatusUnauthorized, http.StatusForbidden},
		phrases:  []string{"invalid api key", "not logged in", "run /login", "token has expired", "authentication_error"},
	}, {
		class:    agent.Permanent,
		fix:      "Choose a model that the account can use, with --model.",
		codes:    []string{"model_not_found"},
		statuses: []int{http.StatusNotFound},
		phrases:  []string{"issue with the selected model", "not_found_error", "unknown model", "model not found"},
	}, {
		class:    agent.Limit,
		codes:    []string{"rate_limit"},
		statuses: []int{http.StatusTooManyRequests},
		phrases:  []string{"usage limit reached", "hit your", "limit reached ∙ resets", "limit reached · resets", "rate_limit_error"},
	}, {
		class:    agent.Transient,
		codes:    []string{"server_error", "overloaded"},
		statuses: []int{http.StatusRequestTimeout, http.StatusInternalServerError},
		phrases: []string{
			"api error: 5", "overloaded_error", "connection error", "unable to connect", "request timed out",
			"econnrefused", "econnreset", "enotfound", "eai_again", "etimedout",
		},
	}}

	status, words := min(f.status, http.StatusInternalServerError), strings.ToLower(words)
	for _, shows := range []func(cause) bool{
		func(c cause) bool { return slices.Contains(c.codes, f.code) },
		func(c cause) bool { return slices.Contains(c.statuses, status) },
		func(c cause) bool { return containsAny(words, c.phrases...) },
	} {
		if i := slices.IndexFunc(causes, shows); i >= 0 {
			return causes[i], true
		}
	}
	// The CLI retries only what may pass, and has no status when the network is down.
	return cause{class: agent.Transient}, f.retrying
}

// refusedToStart reports whether an exit before any session would come again on every call.
func refusedToStart(exit *agent.ExitError) bool {
	const cannotExecute, notFound = 126, 127 // from a launcher script
	return exit.Code == cannotExecute || exit.Code == notFound || containsAny(strings.ToLower(exit.Stderr),
		"usage:", "unknown option", "error: option", "error: --", "cannot be used with", "cannot be launched",
		"refusing to", "native binary not installed", "cannot find module", "requires node", "no longer supported",
		"needs an update", "configuration file", "invalid settings")
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
