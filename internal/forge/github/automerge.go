package github

import (
	"context"
	"fmt"
)

const autoMergeQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    viewerDefaultMergeMethod mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
    pullRequest(number: $number) { id state isInMergeQueue autoMergeRequest { mergeMethod } }
  }
}`

const (
	enableAutoMerge = `mutation($id: ID!, $method: PullRequestMergeMethod!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, mergeMethod: $method}) { clientMutationId }
}`
	disableAutoMerge = `mutation($id: ID!) { disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }`
	leaveMergeQueue  = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`
)

type mergeSettings struct {
	ViewerDefaultMergeMethod                                   string
	MergeCommitAllowed, SquashMergeAllowed, RebaseMergeAllowed bool

	PullRequest struct {
		ID, State        string
		IsInMergeQueue   bool
		AutoMergeRequest *struct{}
	}
}

// method returns the merge method that the account last used, or else one that
// the repo allows.
func (s mergeSettings) method() string {
	allowed := map[string]bool{"MERGE": s.MergeCommitAllowed, "SQUASH": s.SquashMergeAllowed, "REBASE": s.RebaseMergeAllowed}
	for _, method := range []string{s.ViewerDefaultMergeMethod, "SQUASH", "MERGE"} {
		if allowed[method] {
			return method
		}
	}
	return "REBASE"
}

// SetAutoMerge fails for a pull request that could be merged at once, since
// GitHub then has nothing to wait for. A person must merge such a pull request.
func (r *repo) SetAutoMerge(ctx context.Context, number int, on bool) error {
	data, err := query[struct{ Repository mergeSettings }](ctx, r, autoMergeQuery, variables{Owner: r.owner, Name: r.name, Number: number})
	if err != nil {
		return fmt.Errorf("read auto-merge of pull request %d: %w", number, err)
	}
	pull := data.Repository.PullRequest
	isOn := pull.AutoMergeRequest != nil || pull.IsInMergeQueue
	switch {
	case on == isOn, pull.State == "MERGED":
	case on:
		err = r.mutate(ctx, enableAutoMerge, variables{ID: pull.ID, Method: data.Repository.method()})
	case pull.IsInMergeQueue:
		err = r.mutate(ctx, leaveMergeQueue, variables{ID: pull.ID})
	default:
		err = r.mutate(ctx, disableAutoMerge, variables{ID: pull.ID})
	}
	if err != nil {
		return fmt.Errorf("set auto-merge of pull request %d: %w", number, err)
	}
	return nil
}
