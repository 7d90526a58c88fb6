package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
)

// Gitea refuses auto-merge while it looks for conflicts, as it does after each push. It is asked again for about 15 seconds.
const (
	mergeRetries    = 6
	firstMergeRetry = 250 * time.Millisecond
)

func (r *repo) OpenPulls(ctx context.Context, prefix string) ([]forge.Pull, error) {
	found, err := allPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return r.api(ctx).ListRepoPullRequests(r.owner, r.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	})
	if err != nil {
		return nil, fmt.Errorf("list the open pull requests: %w", err)
	}
	found = slices.DeleteFunc(found, func(p *sdk.PullRequest) bool { return !isFromOwnBranch(p) || !strings.HasPrefix(p.Head.Name, prefix) })
	// A pull request that is opened during the listing makes another appear on
	// two pages.
	slices.SortFunc(found, func(a, b *sdk.PullRequest) int { return cmp.Compare(a.Index, b.Index) })
	found = slices.CompactFunc(found, func(a, b *sdk.PullRequest) bool { return a.Index == b.Index })

	var pulls []forge.Pull
	strict := map[string]bool{}
	for _, p := range found {
		pull := pullOf(p)
		pull.Activity = activityOf(p)
		// Only an admin may read a branch's rules.
		if p.MergeBase != p.Base.Sha && isAdmin(p.Base.Repository) {
			if _, asked := strict[pull.Base]; !asked {
				if strict[pull.Base], err = r.refusesOutdated(ctx, pull.Base); err != nil {
					return nil, fmt.Errorf("read the rules of the branch %q: %w", pull.Base, err)
				}
			}
			pull.Behind = strict[pull.Base]
		}
		pulls = append(pulls, pull)
	}
	if err := r.markFailing(ctx, pulls); err != nil {
		return nil, err
	}
	return pulls, nil
}

// isFromOwnBranch is false for a fork's pull request, and for one pushed to refs/for/, which needs no write access and has no branch.
func isFromOwnBranch(p *sdk.PullRequest) bool {
	return p.Head != nil && p.Base != nil && p.Head.RepoID == p.Base.RepoID && p.Head.Name != ""
}

func isAdmin(repo *sdk.Repository) bool {
	return repo != nil && repo.Permissions != nil && repo.Permissions.Admin
}

// activityOf combines the counts of comments with the time of the last change.
// A reply in a thread changes only the time, and a change within the same
// second only the counts.
func activityOf(p *sdk.PullRequest) string {
	created, updated := orZero(p.Created), orZero(p.Updated)
	if p.Comments == 0 && p.ReviewComments == 0 && updated.Equal(created) {
		return ""
	}
	return fmt.Sprint(p.Comments, p.ReviewComments, updated.Unix())
}

func (r *repo) refusesOutdated(ctx context.Context, name string) (bool, error) {
	branch, err := result(r.api(ctx).GetRepoBranch(r.owner, r.name, name))
	if err == nil && branch.EffectiveBranchProtectionName != "" {
		var rule *sdk.BranchProtection
		if rule, err = result(r.api(ctx).GetBranchProtection(r.owner, r.name, branch.EffectiveBranchProtectionName)); err == nil {
			return rule.BlockOnOutdatedBranch, nil
		}
	}
	if isHidden(err) {
		return false, nil
	}
	return false, err
}

func pullOf(p *sdk.PullRequest) forge.Pull {
	head := orZero(p.Head)
	// The head's label keeps the branch's name after the branch is deleted. The
	// head's ref does not.
	pull := forge.Pull{
		Number: int(p.Index), URL: p.HTMLURL, Text: forge.Text{Title: p.Title, Body: p.Body},
		State: forge.Open, Branch: head.Name, Base: orZero(p.Base).Ref, Head: head.Sha,
	}
	switch {
	case p.HasMerged:
		pull.State = forge.Merged
		pull.Closed = orZero(p.Merged)
		pull.MergeCommit = orZero(p.MergedCommitID)
	case p.State == sdk.StateClosed:
		pull.State = forge.Closed
		pull.Closed = orZero(p.Closed)
	}
	return pull
}

func orZero[T any](pointer *T) (value T) {
	if pointer == nil {
		return value
	}
	return *pointer
}

func (r *repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	p, err := result(r.api(ctx).GetPullRequest(r.owner, r.name, int64(number)))
	if err != nil {
		return forge.Pull{}, fmt.Errorf("read the pull request #%d: %w", number, err)
	}
	return pullOf(p), nil
}

// FindPull reads the list of pull requests from its newest end, since Gitea
// cannot filter it by branch.
func (r *repo) FindPull(ctx context.Context, branch string, since time.Time) (forge.Pull, error) {
	var match *sdk.PullRequest
	_, err := allPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		pulls, resp, err := r.api(ctx).ListRepoPullRequests(r.owner, r.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll})
		for _, p := range pulls {
			if orZero(p.Created).Before(since.Truncate(time.Second)) {
				return nil, resp, err
			}
			if isFromOwnBranch(p) && p.Head.Name == branch {
				match = p
				return nil, resp, err
			}
		}
		return pulls, resp, err
	})
	if err == nil && match == nil {
		err = forge.ErrNotFound
	}
	if err != nil {
		return forge.Pull{}, fmt.Errorf("find the pull request from %q: %w", branch, err)
	}
	return pullOf(match), nil
}

func (r *repo) CreatePull(ctx context.Context, pull forge.NewPull) (forge.Pull, error) {
	p, err := result(r.api(ctx).CreatePullRequest(r.owner, r.name, sdk.CreatePullRequestOption{Head: pull.Branch, Base: pull.Base, Title: pull.Title, Body: pull.Body}))
	if err != nil {
		return forge.Pull{}, fmt.Errorf("open a pull request from %q: %w", pull.Branch, err)
	}
	return pullOf(p), nil
}

func (r *repo) EditPull(ctx context.Context, number int, edit forge.PullEdit) error {
	change := sdk.EditPullRequestOption{Base: edit.Base}
	if edit.Body != "" {
		change.Body = &edit.Body
	}
	if _, err := result(r.api(ctx).EditPullRequest(r.owner, r.name, int64(number), change)); err != nil {
		return fmt.Errorf("edit the pull request #%d: %w", number, err)
	}
	return nil
}

// SetAutoMerge asks for the repo's default kind of merge. Into a branch that has no rules, Gitea merges at once.
func (r *repo) SetAutoMerge(ctx context.Context, number int, on bool) error {
	set := r.cancelMerge
	if on {
		set = r.scheduleMerge
	}
	if err := set(ctx, int64(number)); err != nil {
		return fmt.Errorf("set auto-merge of #%d: %w", number, err)
	}
	return nil
}

func (r *repo) cancelMerge(ctx context.Context, number int64) error {
	err := failure(r.api(ctx).CancelScheduledAutoMerge(r.owner, r.name, number))
	if errors.Is(err, forge.ErrNotFound) {
		// That is also the answer when no merge was asked for.
		_, err = result(r.api(ctx).GetPullRequest(r.owner, r.name, number))
	}
	return err
}

func (r *repo) scheduleMerge(ctx context.Context, number int64) error {
	for retries := 0; ; retries++ {
		p, err := result(r.api(ctx).GetPullRequest(r.owner, r.name, number))
		if err != nil || p.HasMerged {
			return err
		}
		style := cmp.Or(orZero(orZero(p.Base).Repository).DefaultMergeStyle, sdk.MergeStyleMerge)
		_, err = result(r.api(ctx).MergePullRequest(r.owner, r.name, number, sdk.MergePullRequestOption{Style: style, MergeWhenChecksSucceed: true}))
		if hasStatus(err, http.StatusConflict) && strings.Contains(err.Error(), "already scheduled") {
			return nil
		}
		// Only the message tells a temporary refusal from a lasting one.
		passing := hasStatus(err, http.StatusMethodNotAllowed) && (strings.Contains(err.Error(), "try again later") || strings.Contains(err.Error(), "already merged"))
		if !passing || retries == mergeRetries {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(firstMergeRetry << retries):
		}
	}
}
