package forge

import (
	"strings"
	"testing"
)

func FuzzWithoutTimes(f *testing.F) {
	f.Add("--- FAIL: TestA\n\n2027-01-02T03:04:05Z a time of the test's own\nlast")
	f.Fuzz(func(t *testing.T, output string) {
		output = strings.ToValidUTF8(output, "")
		var log strings.Builder
		for line := range strings.Lines(output) {
			log.WriteString("\uFEFF2027-01-02T03:04:05.0000000Z " + line)
		}
		if got := WithoutTimes(log.String()); got != output {
			t.Errorf("got %q, want %q", got, output)
		}
	})
}
