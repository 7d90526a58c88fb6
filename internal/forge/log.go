package forge

import (
	"strings"
	"time"
)

// WithoutTimes removes the timestamp that a workflow puts before each line of a
// log. With it, a test runner's output would not be recognised.
func WithoutTimes(log string) string {
	var plain strings.Builder
	for line := range strings.Lines(log) {
		stamp, rest, _ := strings.Cut(strings.TrimPrefix(line, "\uFEFF"), " ")
		if _, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
			line = rest
		}
		plain.WriteString(line)
	}
	return strings.ToValidUTF8(plain.String(), "")
}
