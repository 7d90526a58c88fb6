package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hench/internal/forge"
)

// A page of openPullsQuery costs one point of the GraphQL limit. Each further
// connection in a node would add another.
const openPullsQuery = `query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: OPEN, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id number url title body updatedAt isCrossRepository headRefName headRefOid baseRefName totalCommentsCount
        baseRef { target { oid } }
        statusCheckRollup { state }
        reviews(last: 1, states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount }
      }
    }
  }
}`

type openPull struct {
	ID                                   string
	Number                               int
	URL, Title, Body                     string
	UpdatedAt                            time.Time
	IsCrossRepository                    bool
	HeadRefName, HeadRefOid, BaseRefName string
	TotalCommentsCount                   *int
	BaseRef                              struct{ Target struct{ Oid string } }
	StatusCheckRollup                    struct{ State string }
	Reviews                              struct{ TotalCount int }
}

func (p openPull) activity() string {
	if p.TotalCommentsCount != nil && *p.TotalCommentsCount == 0 && p.Reviews.TotalCount == 0 {
		return ""
	}
	// The time changes even if a new comment replaces a deleted one.
	return digest(p.TotalCommentsCount, p.Reviews.TotalCount, p.UpdatedAt)
}

func (r *repo) OpenPulls(ctx context.Context, prefix string) ([]forge.Pull, error) {
	open, err := r.listOpenPulls(ctx, prefix)
	if err != nil {
		return nil, fmt.Errorf("list the open pull requests: %w", err)
	}
	states, err := r.mergeStates(ctx, open)
	if err != nil {
		return nil, fmt.Errorf("read which pull requests are behind: %w", err)
	}
	var pulls []forge.Pull
	for _, p := range open {
		failing, err := r.isFailing(ctx, p)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, forge.Pull{
			Number:   p.Number,
			URL:      p.URL,
			Text:     forge.Text{Title: p.Title, Body: p.Body},
			State:    forge.Open,
			Branch:   p.HeadRefName,
			Base:     p.BaseRefName,
			Head:     p.HeadRefOid,
			Failing:  failing,
			Behind:   states[p.ID].Behind,
			Activity: p.activity(),
		})
	}
	return pulls, nil
}

func (r *repo) listOpenPulls(ctx context.Context, prefix string) ([]openPull, error) {
	var open []openPull
	vars := variables{Owner: r.owner, Name: r.name}
	for {
		data, err := query[struct {
			Repository struct{ PullRequests connection[openPull] }
		}](ctx, r, openPullsQuery, vars, "statusCheckRollup", "baseRef")
		if err != nil {
			return nil, err
		}
		page := data.Repository.PullRequests
		for _, p := range page.Nodes {
			if !p.IsCrossRepository && strings.HasPrefix(p.HeadRefName, prefix) {
				open = append(open, p)
			}
		}
		if !page.PageInfo.HasNextPage {
			return open, nil
		}
		vars.After = page.PageInfo.EndCursor
	}
}

// isFailing checks a roll-up's failure against the checks themselves, since GitHub counts a cancelled one as failed.
func (r *repo) isFailing(ctx context.Context, p openPull) (bool, error) {
	if state := p.StatusCheckRollup.State; state != "FAILURE" && state != "ERROR" {
		return false, nil
	}
	checks, err := r.Checks(ctx, p.HeadRefOid)
	if errors.Is(err, forge.ErrDenied) {
		return true, nil
	}
	return slices.ContainsFunc(checks, func(check forge.Check) bool { return check.State == forge.Failed }), err
}

// mergeState is what GitHub last said about merging a pull request.
type mergeState struct {
	// Key is a digest of everything that may change the answer, except the
	// repo's rules.
	Key    string `json:"key"`
	Behind bool   `json:"behind,omitempty"`
}

const mergeStateQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { mergeStateStatus } } }`

// mergeStates asks only about the pull requests that have changed. GitHub works the answer out so slowly that
// a list of a hundred with it may time out.
func (r *repo) mergeStates(ctx context.Context, open []openPull) (map[string]mergeState, error) {
	r.pullCache.Lock()
	defer r.pullCache.Unlock()
	known := r.pullCache.load()
	states, keys := map[string]mergeState{}, map[string]string{}
	var changed []string
	for _, p := range open {
		keys[p.ID] = digest(p.HeadRefOid, p.BaseRefName, p.BaseRef, p.StatusCheckRollup, p.UpdatedAt)
		if known[p.ID].Key == keys[p.ID] {
			states[p.ID] = known[p.ID]
		} else {
			changed = append(changed, p.ID)
		}
	}
	err := readNodes(ctx, r, mergeStateQuery, changed, 25, func(id string, node struct{ MergeStateStatus string }) {
		// UNKNOWN means that GitHub has started to work it out. The next look
		// asks again.
		if node.MergeStateStatus != "UNKNOWN" {
			states[id] = mergeState{Key: keys[id], Behind: node.MergeStateStatus == "BEHIND"}
		}
	})
	r.pullCache.store(states)
	return states, err
}
