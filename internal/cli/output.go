package cli

import (
	"encoding/json"
	"fmt"

	"hench/internal/ui"
)

// printf writes a result to standard output, with any control characters in it made harmless.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprint(a.stdout, ui.Safe(fmt.Sprintf(format, args...)))
}

// notef writes a line of progress to standard error.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, ui.Safe(fmt.Sprintf(format, args...)))
}

// warn writes a warning to standard error.
func (a *app) warn(text string) { a.notef("warning: %s", text) }

// printJSON writes a result to standard output as one JSON value.
func (a *app) printJSON(value any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}
