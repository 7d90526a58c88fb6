package github

import (
	"context"
	"fmt"
	"time"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// Pull fails with forge.ErrNotFound for a pull request from a fork, whose
// branch could be mistaken for the repo's own.
func (r *repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	pull, err := checked(r.rest.PullRequests.Get(ctx, r.owner, r.name, number))
	if err != nil {
		return forge.Pull{}, fmt.Errorf("read pull request %d: %w", number, err)
	}
	if isFromFork(pull) {
		return forge.Pull{}, fmt.Errorf("read pull request %d: %w among the repo's own; it is from a fork", number, forge.ErrNotFound)
	}
	return pullOf(pull), nil
}

func (r *repo) FindPull(ctx context.Context, branch string, since time.Time) (forge.Pull, error) {
	pull, err := r.latestPull(ctx, branch)
	// GitHub's times are whole seconds.
	if err == nil && (pull == nil || pull.GetCreatedAt().Before(since.Truncate(time.Second))) {
		err = forge.ErrNotFound
	}
	if err != nil {
		return forge.Pull{}, fmt.Errorf("find the pull request from %q: %w", branch, err)
	}
	return pullOf(pull), nil
}

// latestPull returns the latest pull request from a branch, or nil if there is
// none.
func (r *repo) latestPull(ctx context.Context, branch string) (*gh.PullRequest, error) {
	// A remote's URL still works after the repo has changed hands, but the filter needs the present owner.
	owner, err := r.currentOwner.get(func() (string, error) {
		info, err := checked(r.rest.Repositories.Get(ctx, r.owner, r.name))
		return info.GetOwner().GetLogin(), err
	})
	if err != nil {
		return nil, err
	}
	pulls, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return r.rest.PullRequests.List(ctx, r.owner, r.name,
			&gh.PullRequestListOptions{State: "all", Head: owner + ":" + branch, Sort: "created", Direction: "desc", ListOptions: page})
	})
	var latest *gh.PullRequest
	for _, pull := range pulls {
		if !isFromFork(pull) && pull.GetHead().GetRef() == branch && pull.GetNumber() > latest.GetNumber() {
			latest = pull
		}
	}
	return latest, err
}

func (r *repo) CreatePull(ctx context.Context, pull forge.NewPull) (forge.Pull, error) {
	made, err := checked(r.rest.PullRequests.Create(ctx, r.owner, r.name,
		gh.CreatePullRequest{Title: &pull.Title, Body: &pull.Body, Head: pull.Branch, Base: pull.Base}))
	if err != nil {
		return forge.Pull{}, fmt.Errorf("open a pull request from %q: %w", pull.Branch, err)
	}
	return pullOf(made), nil
}

func (r *repo) EditPull(ctx context.Context, number int, edit forge.PullEdit) error {
	var change gh.PullRequest
	if edit.Body != "" {
		change.Body = &edit.Body
	}
	if edit.Base != "" {
		change.Base = &gh.PullRequestBranch{Ref: &edit.Base}
	}
	if _, err := checked(r.rest.PullRequests.Edit(ctx, r.owner, r.name, number, &change)); err != nil {
		return fmt.Errorf("edit pull request %d: %w", number, err)
	}
	return nil
}

// isFromFork reports whether a pull request is from a fork, including one that
// has been deleted.
func isFromFork(pull *gh.PullRequest) bool {
	from := pull.GetHead().GetRepo()
	return from == nil || from.GetID() != pull.GetBase().GetRepo().GetID()
}

func pullOf(pull *gh.PullRequest) forge.Pull {
	p := forge.Pull{
		Number: pull.GetNumber(),
		URL:    pull.GetHTMLURL(),
		Text:   forge.Text{Title: pull.GetTitle(), Body: pull.GetBody()},
		State:  forge.Open,
		Branch: pull.GetHead().GetRef(),
		Base:   pull.GetBase().GetRef(),
		Head:   pull.GetHead().GetSHA(),
	}
	switch {
	case pull.MergedAt != nil:
		p.State = forge.Merged
		p.Closed = pull.MergedAt.Time
		// Until the merge, this field holds a trial merge.
		p.MergeCommit = pull.GetMergeCommitSHA()
	case pull.GetState() == "closed":
		p.State = forge.Closed
		p.Closed = pull.GetClosedAt().Time
	}
	return p
}
