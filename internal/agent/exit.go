package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// These limits bound how much of the end of an agent's output an ExitError keeps, in bytes.
const (
	tailSize  = 4000
	quoteSize = 400
)

// ExitError is an agent's exit with a code other than 0.
type ExitError struct {
	Agent  string
	Code   int
	Stderr string   // its end
	Errors []string // the texts of the error events at the end of stdout

	// quote is the end of stdout. It may hold the model's words, so adapters must not classify the failure by it.
	quote string
}

func newExitError(agent string, code int, stdout, stderr string) *ExitError {
	e := &ExitError{Agent: agent, Code: code, Stderr: stderr, quote: lastBytes(stdout, quoteSize)}
	for line := range strings.Lines(stdout) {
		if text := errorText(line); text != "" && !slices.Contains(e.Errors, text) {
			e.Errors = append(e.Errors, text)
		}
	}
	return e
}

func (e *ExitError) Error() string {
	detail := strings.TrimSpace(e.Stderr + "\n" + cmp.Or(strings.Join(e.Errors, "\n"), e.quote))
	if detail == "" {
		return fmt.Sprintf("%s exited with code %d and produced no output", e.Agent, e.Code)
	}
	return fmt.Sprintf("%s exited with code %d: %s", e.Agent, e.Code, detail)
}

// RefusedToStart reports whether the program rejected its arguments,
// settings or installation, as it would on every call. It is meaningful only for an exit before any session began.
func (e *ExitError) RefusedToStart() bool {
	return NotRunnable(e.Code) || Mentions(e.Stderr,
		"usage:", "unknown option", "unknown argument", "unexpected argument", "error: option", "error: --", "invalid value",
		"cannot be used with", "cannot be launched", "refusing to", "native binary not installed", "cannot find module",
		"requires node", "no longer supported", "needs an update", "configuration file", "error loading config", "invalid settings")
}

// NotRunnable reports whether an exit code is the shell's for a program that it cannot find or execute.
func NotRunnable(code int) bool { return code == 126 || code == 127 }

// errorText returns the message of a line that is an error event, in any of the agents' shapes.
func errorText(line string) string {
	event := gjson.Parse(line)
	// The error of a retry is skipped, since the program may have recovered from it.
	if !gjson.Valid(line) || event.Get("subtype").Str == "api_retry" {
		return ""
	}
	paths := []string{"error", "error.message"}
	if event.Get("is_error").Type == gjson.True || event.Get("type").Str == "error" {
		paths = append(paths, "result", "message", "errors.0", "subtype")
	}
	for _, path := range paths {
		if text := strings.TrimSpace(event.Get(path).Str); text != "" {
			return text
		}
	}
	return ""
}
