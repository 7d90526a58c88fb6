package opencode

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
)

// failure is an error in OpenCode's words or its provider's.
type failure struct {
	agent.Failure
	retrying bool // OpenCode means to try again, at Reset
}

// readFailure parses an error event, which holds either OpenCode's own error or a provider's.
func readFailure(e gjson.Result, now time.Time) *failure {
	kind := cmp.Or(e.Get("name").Str, e.Get("code").Str, e.Get("type").Str)
	message, _, _ := strings.Cut(cmp.Or(e.Get("data.message").Str, e.Get("message").Str, e.Str, kind, e.Raw), "\n    at ")
	f := agent.Failure{
		Status: int(e.Get("data.statusCode").Int()), Message: message,
		Words: strings.Join([]string{message, kind, e.Get("data.responseBody").Str}, "\n"),
	}
	if kind == "ProviderAuthError" {
		f.Status = http.StatusUnauthorized
	}
	if wait := e.Get("data.responseHeaders.retry-after").Int(); wait > 0 {
		f.Reset = now.Add(time.Duration(wait) * time.Second)
	}
	return &failure{Failure: f}
}

func (a *Agent) sort(f failure) error {
	err := a.ErrorFor(f.Failure)
	sorted, ok := errors.AsType[*agent.Error](err)
	switch {
	case !ok && f.retrying && f.Reset.Sub(a.Now()) > longestRetry/2:
		// OpenCode waits this long only when the provider has told it to, so this is a usage limit.
		return &agent.Error{Class: agent.Limit, Message: f.Words, Reset: f.Reset}
	case !ok && f.retrying:
		return &agent.Error{Class: agent.Transient, Message: f.Words}
	case ok && sorted.Class == agent.Transient && agent.Mentions(f.Words, "overloaded"):
		sorted.Message = "OpenCode provider overloaded: " + sorted.Message
	}
	return err
}
