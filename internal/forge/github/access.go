package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// tokenFacts is what is known of the token. A process asks once, since each
// refusal and each GraphQL query counts against a limit.
type tokenFacts struct {
	self      string
	lacks     []string
	autoMerge bool // set only if REST hides that setting from the token
}

func (r *repo) Access(ctx context.Context) (forge.Access, error) {
	info, resp, err := r.rest.Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return forge.Access{}, fmt.Errorf("read the repo %s/%s: %w", r.owner, r.name, errorOf(resp, err))
	}
	token, err := r.token.get(func() (tokenFacts, error) { return r.learnToken(ctx, info, resp.Header.Values("X-OAuth-Scopes")) })
	if err != nil {
		return forge.Access{}, fmt.Errorf("read the token's rights: %w", err)
	}
	access := forge.Access{
		URL:           info.GetHTMLURL(),
		DefaultBranch: info.GetDefaultBranch(),
		Self:          token.self,
		Lacks:         slices.Clone(token.lacks),
		HasIssues:     info.GetHasIssues(),
		AutoMerge:     info.GetAllowAutoMerge() || token.autoMerge,
	}
	// These permissions belong to an account. For an app they may all be false,
	// whatever its rights.
	if token.self != "" && info.Permissions != nil && !info.Permissions.GetPush() {
		access.Lacks = append(access.Lacks, "write access to the repo")
	}
	if info.GetArchived() {
		access.Lacks = append(access.Lacks, "the right to change an archived repo")
	}
	if info.HasPullRequests != nil && !*info.HasPullRequests {
		access.Lacks = append(access.Lacks, "the right to open pull requests, which the repo has turned off")
	}
	return access, nil
}

const autoMergeAllowedQuery = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { autoMergeAllowed } }`

// learnToken finds the token's account and the rights that it lacks.
// scopeHeader has the values of the header that lists a classic token's scopes.
func (r *repo) learnToken(ctx context.Context, info *gh.Repository, scopeHeader []string) (facts tokenFacts, err error) {
	if !r.isApp {
		user, err := checked(r.rest.Users.Get(ctx, ""))
		if err != nil && !isForbidden(err) {
			return facts, err
		}
		facts.self = user.GetLogin()
	}
	if info.AllowAutoMerge == nil {
		data, err := query[struct {
			Repository struct{ AutoMergeAllowed bool }
		}](ctx, r, autoMergeAllowedQuery, variables{Owner: r.owner, Name: r.name}, "autoMergeAllowed")
		if err != nil {
			return facts, err
		}
		facts.autoMerge = data.Repository.AutoMergeAllowed
	}

	scopes := strings.Fields(strings.ReplaceAll(strings.Join(scopeHeader, " "), ",", " "))
	switch {
	case slices.Contains(scopes, "repo"), slices.Contains(scopes, "public_repo") && !info.GetPrivate():
	case len(scopes) > 0:
		facts.lacks = []string{`the scope "repo"`}
	case info.GetPrivate():
		facts.lacks, err = r.deniedReads(ctx, info.GetDefaultBranch())
	}
	return facts, err
}

// deniedReads tries the reads that pull requests need, since GitHub does not
// list the rights of a fine-grained token or an app. A missing right to write
// shows only at the first write.
func (r *repo) deniedReads(ctx context.Context, branch string) (lacks []string, err error) {
	// The filters match next to nothing, so that the replies stay the same, and cost a later process nothing.
	_, pulls := checked(r.rest.PullRequests.List(ctx, r.owner, r.name, &gh.PullRequestListOptions{Head: r.owner + ":" + branch}))
	_, statuses := checked(r.rest.Repositories.GetCombinedStatus(ctx, r.owner, r.name, branch, nil))
	_, actions := checked(r.rest.Actions.ListRepositoryWorkflowRuns(ctx, r.owner, r.name, &gh.ListWorkflowRunsOptions{HeadSHA: strings.Repeat("0", 40)}))
	for _, read := range []struct {
		permission string
		err        error
	}{{"pull requests: write", pulls}, {"commit statuses: read", statuses}, {"actions: read", actions}} {
		if isForbidden(read.err) {
			lacks = append(lacks, fmt.Sprintf("the permission %q", read.permission))
		} else if errors.Is(read.err, forge.ErrUnavailable) {
			return nil, read.err
		}
	}
	return lacks, ctx.Err()
}

// CanWrite is false for every bot: an app has no role in a repo, and a workflow may repeat anybody's words.
func (r *repo) CanWrite(ctx context.Context, user forge.User) (bool, error) {
	if user.Login == "" || user.Bot || strings.HasSuffix(user.Login, "[bot]") {
		return false, nil
	}
	level, err := checked(r.rest.Repositories.GetPermissionLevel(ctx, r.owner, r.name, user.Login))
	if errors.Is(err, forge.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("read the permission of %q: %w", user.Login, err)
	}
	// The role "maintain" shows here as "write", and "triage" as "read".
	return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
}
