package pulls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"hench/internal/brief"
	"hench/internal/forge"
	"hench/internal/gate"
	"hench/internal/git"
)

// maxChecks is how many failed checks one brief describes in full. The checks
// of a build matrix mostly fail in the same way.
const maxChecks = 6

// checksOf returns a commit's checks. It asks the forge at most once for each
// look.
func (m *Manager) checksOf(ctx context.Context, commit git.Hash) ([]forge.Check, error) {
	checks, known := m.checks[commit]
	if !known {
		var err error
		if checks, err = m.Forge.Checks(ctx, string(commit)); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return nil, fmt.Errorf("read the checks of %s: %w", commit.Short(), err)
		}
		m.checks[commit] = checks
	}
	return checks, nil
}

func stateIn(checks []forge.Check, name string) forge.CheckState {
	if i := slices.IndexFunc(checks, func(c forge.Check) bool { return c.Name == name }); i >= 0 {
		return checks[i].State
	}
	return ""
}

// checkTry names a failed check of a commit in pull.Tried.
func checkTry(head git.Hash, check string) string { return head.Short() + " check " + check }

// failedChecks returns the checks that fail because of the pull request's own
// changes. It also reports whether a move would fix a check that the base has
// since fixed. The pull request's changes start after since, and tip is the
// head of its base branch.
func (m *Manager) failedChecks(ctx context.Context, p *pull, head, since, tip git.Hash) (own []forge.Check, moveHelps bool, err error) {
	var results [3][]forge.Check
	for i, commit := range []git.Hash{head, since, tip} {
		if results[i], err = m.checksOf(ctx, commit); err != nil {
			return nil, false, err
		}
	}
	for _, check := range results[0] {
		atStart, atTip := stateIn(results[1], check.Name), stateIn(results[2], check.Name)
		switch {
		case check.State != forge.Failed, slices.Contains(p.Tried, checkTry(head, check.Name)):
		case atStart == forge.Failed:
			moveHelps = moveHelps || atTip == forge.Passed
		case atTip != forge.Failed:
			own = append(own, check)
		}
	}
	return own, moveHelps, nil
}

// jobCleanup matches what a GitHub job prints after its steps have ended.
var jobCleanup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?ms)^Post job cleanup\.$.*`) })

// describe returns a failed check with the part of its log that says why it
// failed.
func (m *Manager) describe(ctx context.Context, check forge.Check) (brief.FailedCheck, error) {
	log, err := m.Forge.Log(ctx, check)
	if isOutage(err) { // After any other error, such as an expired log, the description is enough.
		return brief.FailedCheck{}, fmt.Errorf("read the log of the check %q: %w", check.Name, err)
	}
	failed := brief.FailedCheck{Name: check.Name, Description: m.Secrets.Replace(brief.Clip(check.Description, maxComment))}
	if log != "" {
		var digest gate.Digest
		_, _ = io.WriteString(&digest, jobCleanup().ReplaceAllString(log, ""))
		failed.Log = m.Secrets.Replace(digest.String())
	}
	return failed, nil
}
