package gitea

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"hench/internal/forge"
)

// Gitea has no call for the checks of many commits, and a new check does not
// change a pull request's time. So a look reads the checks of each head that
// this process has not read within resultLife. It also reads the rereadsPerLook
// other heads that were read longest ago. With more pull requests than that, a
// failure may be noticed up to resultLife late.
const (
	resultLife     = 5 * time.Minute
	rereadsPerLook = 5
)

// checkResults remembers which commits had a failed check. The zero value is ready.
type checkResults struct {
	mu       sync.Mutex
	byCommit map[string]checkResult
}

type checkResult struct {
	failing bool
	read    time.Time
}

func (c *checkResults) put(commit string, failing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byCommit == nil {
		c.byCommit = map[string]checkResult{}
	}
	c.byCommit[commit] = checkResult{failing, time.Now()}
}

// forLook returns the remembered results that a look may use. The look must
// read the checks of the other heads.
func (c *checkResults) forLook(heads []string) (failing map[string]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byCommit, func(_ string, result checkResult) bool { return time.Since(result.read) > resultLife })
	known := slices.DeleteFunc(slices.Clone(heads), func(head string) bool { return c.byCommit[head].read.IsZero() })
	slices.SortFunc(known, func(a, b string) int { return c.byCommit[a].read.Compare(c.byCommit[b].read) })
	failing = map[string]bool{}
	for _, head := range known[min(len(known), rereadsPerLook):] {
		failing[head] = c.byCommit[head].failing
	}
	return failing
}

func (r *repo) markFailing(ctx context.Context, pulls []forge.Pull) error {
	var heads []string
	for _, pull := range pulls {
		heads = append(heads, pull.Head)
	}
	remembered := r.results.forLook(heads)
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for i, head := range heads {
		// A pull request that is still being made has no head.
		if failing, known := remembered[head]; known || head == "" {
			pulls[i].Failing = failing
			continue
		}
		reads.Go(func() error {
			checks, err := r.Checks(ctx, head)
			pulls[i].Failing = anyFailed(checks)
			return err
		})
	}
	return reads.Wait()
}

func anyFailed(checks []forge.Check) bool {
	return slices.ContainsFunc(checks, func(check forge.Check) bool { return check.State == forge.Failed })
}

func (r *repo) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	// The SDK's calls read either one page of the latest statuses, or all
	// statuses sorted by time. Equal times can move a status between pages, so
	// this sorts by index.
	statuses, err := allPages(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return getPage[[]*sdk.Status](ctx, r, "/commits/"+url.PathEscape(commit)+"/statuses", page, "sort=highestindex")
	})
	if err != nil {
		return nil, fmt.Errorf("read the checks of %.12s: %w", commit, err)
	}
	latest := map[string]*sdk.Status{}
	for _, status := range statuses {
		if other := latest[status.Context]; other == nil || status.ID > other.ID {
			latest[status.Context] = status
		}
	}
	var checks []forge.Check
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		status := latest[name]
		check := forge.Check{Name: name, State: stateOf(status), Description: status.Description}
		if job := jobPath(status.TargetURL); job != "" {
			check.LogID = commit + " " + job
		}
		checks = append(checks, check)
	}
	r.results.put(commit, anyFailed(checks))
	return checks, nil
}

func stateOf(status *sdk.Status) forge.CheckState {
	switch status.State {
	case sdk.StatusPending:
		return forge.Pending
	case sdk.StatusFailure, sdk.StatusError:
		// Gitea's own workflows report a cancelled job as a failure, in words that differ by version.
		if status.Description == "Has been cancelled" || strings.HasPrefix(status.Description, "Canceled after") {
			return forge.Passed
		}
		return forge.Failed
	default:
		return forge.Passed
	}
}
