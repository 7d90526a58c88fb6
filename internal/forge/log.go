package forge

import (
	"strings"
	"time"
)

// WithoutTimes takes off the time that a workflow puts before each line, which would hide the shape of a test runner's output.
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
