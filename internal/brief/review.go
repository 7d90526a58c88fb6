package brief

import (
	"fmt"
	"strings"

	"hench/internal/core"
)

// MaxDiff is how many bytes of a diff a reviewer is given. It can read the rest in the checkout.
const MaxDiff = 120_000

// ReviewInput is everything that a reviewer's prompt holds.
type ReviewInput struct {
	Asked   string // the task with its criteria, or the objective
	Summary string // the author's summary of the work
	Diff    string
	ToCheck []string
	Gate    string
	Gated   bool // the work has passed the gate already
	// OldFailures is the digest of the old tests on the new code, and TestDiff what the work does to the tests.
	OldFailures, TestDiff string
	Earlier               []core.Finding // the must-fix findings of the last round
	Steering              []string       // the user's notes
}

// Review returns the prompt for a review.
func Review(in ReviewInput) string {
	return render("review.tmpl", struct {
		ReviewInput
		Cut      bool
		Repaired string
	}{in, len(in.Diff) >= MaxDiff, Findings(in.Earlier)})
}

// Findings lists findings for an agent or a person.
func Findings(findings []core.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "- %s (%s)\n  %s\n", f.Title, strings.TrimSuffix(f.Severity+", "+f.Location, ", "), f.Scenario)
	}
	return strings.TrimSpace(text.String())
}

// Asked describes a task for a reviewer.
func Asked(in TaskInput) string { return strings.TrimSpace(render("asked", in)) }

// AskedOfStep describes an objective for the reviewer of one step.
func AskedOfStep(objective string) string {
	return "One small step toward this objective. It need not reach it.\n\n" + Clip(objective, 24000)
}
