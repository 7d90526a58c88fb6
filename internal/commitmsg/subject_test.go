package commitmsg

import (
	"strings"
	"testing"
	"unicode/utf8"

	"hench/internal/core"
)

func FuzzSubjects(f *testing.F) {
	for _, title := range []string{"Add tests for the parser.", "fix(cart): totals", "", " .", strings.Repeat("word ", 30)} {
		f.Add(title, "feat: add a cache", "fix", "cart")
	}
	f.Fuzz(func(t *testing.T, title, earlier, kind, scope string) {
		convention := ConventionOf([]string{earlier, earlier})
		for i, subject := range convention.Subjects(OneLine(title), core.Result{Type: kind, Scope: scope}) {
			if utf8.RuneCountInString(subject) > LineWidth || !utf8.ValidString(subject) || strings.ContainsAny(subject, "\r\n") {
				t.Fatalf("%q is no subject", subject)
			}
			if OneLine(title) == "" && strings.ContainsRune(subject, utf8.RuneError) {
				t.Fatalf("an empty title became %q", subject)
			}
			if i == 0 && convention.Conventional && !strings.HasSuffix(subject, "…") && !conventionalPrefix().MatchString(subject) {
				t.Fatalf("%q is not conventional", subject)
			}
		}
	})
}

func FuzzWithoutUnrunNotes(f *testing.F) {
	f.Add("Reads are cached. Not run: the benchmarks.")
	f.Add("Added a cache; I did not run the tests")
	f.Fuzz(func(t *testing.T, summary string) {
		got := WithoutUnrunNotes(summary)
		lower := strings.ToLower(summary)
		mayHaveNote := strings.Contains(lower, "run") || strings.Contains(lower, "ran")
		if len(got) > len(summary) || !mayHaveNote && strings.TrimRight(got, ".;") != strings.TrimRight(strings.TrimSpace(summary), ".;") {
			t.Fatalf("%q became %q", summary, got)
		}
	})
}
