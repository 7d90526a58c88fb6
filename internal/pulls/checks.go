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

// maxChecks is how many failed checks one brief describes. Those of a matrix mostly fail alike.
const maxChecks = 6

// checksOf asks the forge once a look.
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

func checkTry(head git.Hash, check string) string { return head.Short() + " check " + check }

// failedChecks returns those that are the pull request's own fault, and reports whether a move would mend another.
// Since is the commit that its changes follow, and tip that of the branch which it is for.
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

// afterFailure is what a job on GitHub prints once its steps have ended.
var afterFailure = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?ms)^Post job cleanup\.$.*`) })

// describe gives a failed check the part of its log that says why.
func (m *Manager) describe(ctx context.Context, check forge.Check) (brief.FailedCheck, error) {
	log, err := m.Forge.Log(ctx, check)
	if isOutage(err) { // any other failure leaves the description, as for a log that has expired
		return brief.FailedCheck{}, fmt.Errorf("read the log of the check %q: %w", check.Name, err)
	}
	failed := brief.FailedCheck{Name: check.Name, Description: m.Secrets.Replace(brief.Clip(check.Description, maxComment))}
	if log != "" {
		var digest gate.Digest
		_, _ = io.WriteString(&digest, afterFailure().ReplaceAllString(log, ""))
		failed.Log = m.Secrets.Replace(digest.String())
	}
	return failed, nil
}
