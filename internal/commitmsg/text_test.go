package commitmsg

import "testing"

func TestWithoutUnrunNotes(t *testing.T) {
	for summary, want := range map[string]string{
		"Adds v1.2 headers. Not run: the e2e suite.":            "Adds v1.2 headers.",
		"Fixes the cache; I did not run the full test suite.":   "Fixes the cache.",
		"I ran the parser's tests but not the rest. Fixes it.":  "Fixes it.",
		"Fixes it. Didn't run lint. The full suite was not run": "Fixes it.",
		"Hooks were not run for merges, and now are.":           "Hooks were not run for merges, and now are.",
		"Jobs that did not run are tried again.":                "Jobs that did not run are tried again.",
	} {
		if got := WithoutUnrunNotes(summary); got != want {
			t.Errorf("%q: got %q", summary, got)
		}
	}
}
