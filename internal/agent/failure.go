package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// Class says what to do about an Error.
type Class int

// The classes of Error.
const (
	Transient Class = iota // try again after a pause
	Limit                  // try again after the reset
	Permanent              // no call will work until a person acts
)

// Error is a failure of the agent's provider or set-up, rather than of its work.
type Error struct {
	Class   Class
	Message string    // the agent's own words
	Fix     string    // for Permanent: what the user can do
	Reset   time.Time // for Limit; zero when unknown
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Fix
}

// Cause is a known reason for a failure.
type Cause int

// The causes. The zero value is none.
const (
	NoCredit Cause = iota + 1
	BadLogin
	LoginBusy // the login could not be refreshed just now
	UnknownModel
	OldVersion // of the agent's program
	AccountBlocked
	NewTerms
	UsageLimit
	Outage
)

// Failure is what an agent's program or its provider said went wrong.
// It must hold no word of the model's or of a tool's, which may quote any error.
type Failure struct {
	Cause   Cause     // as the program's own error code gives it
	Status  int       // of HTTP; 0 has it looked for in Words
	Words   string    // the error's text, with its code and the program's stderr
	Message string    // what to show the user; empty is Words
	Reset   time.Time // of a limit; zero has it looked for in Words
	Login   string    // a sentence on how to log in or set a key
}

// Sort classifies the failure, and returns an *Error, or nil for an ordinary failure.
// It tries the cause, then the phrases that outrank a status, then the status, and then the other phrases.
func (f Failure) Sort(now time.Time) error {
	status := cmp.Or(f.Status, statusIn(f.Words))
	known := f.knownCauses()
	for _, shows := range []func(knownCause) bool{
		func(c knownCause) bool { return c.cause == f.Cause },
		func(c knownCause) bool { return Mentions(f.Words, c.overStatus...) },
		func(c knownCause) bool {
			return slices.Contains(c.statuses, min(status, http.StatusInternalServerError))
		},
		func(c knownCause) bool { return Mentions(f.Words, c.phrases...) },
	} {
		i := slices.IndexFunc(known, shows)
		if i < 0 {
			continue
		}
		sorted := &Error{
			Class: known[i].class, Fix: known[i].fix,
			Message: cmp.Or(f.Message, strings.TrimSpace(f.Words), fmt.Sprintf("the provider answered HTTP %d", status)),
		}
		if sorted.Class == Limit {
			sorted.Reset = f.Reset
			if f.Reset.IsZero() {
				sorted.Reset = ParseReset(f.Words, now)
			}
		}
		return sorted
	}
	return nil
}

// knownCause says what to do about a Cause, and how to recognise it where the program gives no code.
type knownCause struct {
	cause    Cause
	class    Class
	fix      string
	statuses []int    // 500 stands for all from there up
	phrases  []string // in lower case
	// overStatus lists the phrases that outrank the status, since providers send them with the status of another cause.
	overStatus []string
}

func (f Failure) knownCauses() []knownCause {
	return []knownCause{{
		cause:      NoCredit,
		class:      Permanent,
		fix:        "Add credit to the account, or log in to one that has a subscription.",
		statuses:   []int{http.StatusPaymentRequired},
		overStatus: []string{"credit balance is too low", "insufficient_quota", "quota exceeded. check your plan", "prepayment credits are depleted"},
	}, {
		cause:      OldVersion,
		class:      Permanent,
		fix:        "Update the agent's program, or choose a model that this version can use, with --model.",
		overStatus: []string{"or newer is required", "older than the minimum version", "requires a newer version"},
	}, {
		cause:      AccountBlocked,
		class:      Permanent,
		fix:        "Ask the account's administrator or the provider why it is refused, or use another account.",
		overStatus: []string{"organization has been disabled", "disabled organization"},
	}, {
		cause:      NewTerms,
		class:      Permanent,
		fix:        "Accept the provider's new terms, with the account that the agent uses.",
		overStatus: []string{"updated our consumer terms"},
	}, {
		cause:    BadLogin,
		class:    Permanent,
		fix:      cmp.Or(f.Login, "Log in to the agent, or give it a valid key."),
		statuses: []int{http.StatusUnauthorized, http.StatusForbidden},
		phrases: []string{
			"invalid api key", "api key not valid", "no api key", "not logged in", "not authenticated", "authentication required",
			"no authentication", "authentication_error", "run /login", "token has expired", "sign in again",
			"invalid_grant", "401 unauthorized",
		},
	}, {
		cause:      LoginBusy,
		class:      Transient,
		overStatus: []string{"process is refreshing it"},
		phrases:    []string{"failed to refresh token"},
	}, {
		cause:    UnknownModel,
		class:    Permanent,
		fix:      "Choose a model that the account can use, with --model.",
		statuses: []int{http.StatusNotFound},
		phrases: []string{
			"issue with the selected model", "not_found_error", "unknown model", "model not found", "model_not_found",
			"model is not supported", "cannot use this model", "use --list-models",
		},
	}, {
		cause:    UsageLimit,
		class:    Limit,
		statuses: []int{http.StatusTooManyRequests},
		phrases: []string{
			"usage limit", "hit your", "limit reached ∙ resets", "limit reached · resets", "rate_limit", "rate limit",
			"too many requests", "resource_exhausted", "quota increase", "exhausted your", "exceeded your current quota",
			"workspace is out of credits",
		},
	}, {
		cause:    Outage,
		class:    Transient,
		statuses: []int{http.StatusRequestTimeout, http.StatusInternalServerError},
		phrases: []string{
			"overloaded", "high demand", "at capacity", "connection error", "connection refused", "unable to connect",
			"request timed out", "stream disconnected", "error sending request", "waiting for network", "fetch failed",
			"econnrefused", "econnreset", "enotfound", "eai_again", "etimedout",
		},
	}}
}

var statusForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(?:\A|\b(?:status|statusCode|http|error)"?:? ?|"code": ?)([45]\d\d)(?:[\s:,)}]|$)`)
})

// statusIn finds the status in words such as "401 bad key" or "unexpected status 529", or returns 0.
func statusIn(words string) (status int) {
	if m := statusForm().FindStringSubmatch(words); m != nil {
		status, _ = strconv.Atoi(m[1])
	}
	return status
}

// Gist returns an error's words without those that hold a digit, so that errors compare equal despite ids and times.
func Gist(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }), " ")
}

// Mentions reports whether a text, in any case, holds one of the lower-case phrases.
func Mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
