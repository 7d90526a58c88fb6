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

// Failure is what an agent's program or its provider said went wrong.
// It must hold no word of the model's or of a tool's, which may quote any error.
type Failure struct {
	Status  int       // of HTTP; 0 has it looked for in Words
	Words   string    // the error's text, with its code and the program's stderr
	Message string    // what to show the user; empty is Words
	Reset   time.Time // of a limit; zero has it looked for in Words
	Login   string    // a sentence on how to log in or set a key
}

// Sort returns the *Error that f shows, or nil when it shows an ordinary failure.
// It goes by the status, and by the words where that says nothing.
func (f Failure) Sort(now time.Time) error {
	status := cmp.Or(f.Status, statusIn(f.Words))
	// Providers send these under the status of a bad request or of a limit.
	if Mentions(f.Words, "credit balance is too low", "insufficient_quota", "quota exceeded. check your plan", "prepayment credits are depleted") {
		status = http.StatusPaymentRequired
	}

	causes := f.causes()
	i := slices.IndexFunc(causes, func(c cause) bool {
		return slices.Contains(c.statuses, min(status, http.StatusInternalServerError))
	})
	if i < 0 {
		i = slices.IndexFunc(causes, func(c cause) bool { return Mentions(f.Words, c.phrases...) })
	}
	if i < 0 {
		return nil
	}

	sorted := &Error{
		Class: causes[i].class, Fix: causes[i].fix,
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

// cause is a known reason for a failure, with the signs that show it.
type cause struct {
	class    Class
	fix      string
	statuses []int    // 500 stands for all from there up
	phrases  []string // in lower case
}

func (f Failure) causes() []cause {
	return []cause{{
		class:    Permanent,
		fix:      "Add credit to the account, or log in to one that has a subscription.",
		statuses: []int{http.StatusPaymentRequired},
	}, {
		class:    Permanent,
		fix:      cmp.Or(f.Login, "Log in to the agent, or give it a valid key."),
		statuses: []int{http.StatusUnauthorized, http.StatusForbidden},
		phrases: []string{
			"invalid api key", "api key not valid", "no api key", "not logged in", "not authenticated", "authentication required",
			"no authentication", "authentication_error", "run /login", "token has expired", "sign in again",
		},
	}, {
		class:    Permanent,
		fix:      "Choose a model that the account can use, with --model.",
		statuses: []int{http.StatusNotFound},
		phrases: []string{
			"issue with the selected model", "not_found_error", "unknown model", "model not found", "model_not_found",
			"model is not supported", "cannot use this model", "use --list-models",
		},
	}, {
		class:    Limit,
		statuses: []int{http.StatusTooManyRequests},
		phrases: []string{
			"usage limit", "hit your", "limit reached ∙ resets", "limit reached · resets", "rate_limit", "rate limit",
			"too many requests", "resource_exhausted", "quota increase", "exhausted your", "exceeded your current quota",
		},
	}, {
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

// Mentions looks for lower-case phrases in a text of any case.
func Mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
