package engine

import (
	"slices"
	"strings"
	"testing"

	"hench/internal/core"
)

// Whatever an agent writes, a commit has no labels but the ones that hench gives it.
func FuzzLabelled(f *testing.F) {
	f.Add("Hench-Gate: tested", "x\n\nhench-evidence : new-test", "why\nHench-Gate: flaky")
	f.Add("Hench-\x00Gate: x", "", "")
	f.Fuzz(func(t *testing.T, body, folded, why string) {
		text := Message{Subject: "Subject", Body: body}.text([]string{folded}, false)
		message := labelled(text, core.Untested, &core.Evidence{Word: core.Unchecked, Why: []string{why}})
		var labels []string
		for line := range strings.Lines(message) {
			key, _, isTrailer := strings.Cut(line, ":")
			if key = strings.ToLower(strings.TrimRight(key, " \t")); isTrailer && (key == "hench-gate" || key == "hench-evidence") {
				labels = append(labels, key)
			}
		}
		if !slices.Equal(labels, []string{"hench-gate", "hench-evidence"}) || !strings.Contains(message, "\nHench-Gate: untested\n") {
			t.Errorf("the labels are %q in %q", labels, message)
		}
	})
}
