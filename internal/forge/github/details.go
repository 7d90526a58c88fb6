package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// issueDetails is what the list of issues leaves out.
type issueDetails struct {
	// Key is the detailsKey of the issue at the time when these details were
	// read.
	Key        string           `json:"key"`
	LabelledBy forge.User       `json:"labelledBy"`
	LabelledAt time.Time        `json:"labelledAt"`
	Reopened   bool             `json:"reopened,omitempty"`
	WaitsFor   []forge.IssueRef `json:"waitsFor,omitempty"`
	// Unedited is the digest of the issue's text, if the text has not been
	// edited since LabelledAt.
	Unedited string `json:"unedited,omitempty"`
}

// detailsKey changes whenever an issue's details may have changed. It includes
// the counts of related issues, since closing one of those adds no event to
// this issue.
func detailsKey(issue *gh.Issue) string {
	return digest(issue.GetNodeID(), issue.GetUpdatedAt(), textOf(issue), labelsOf(issue), issue.IssueDependenciesSummary, issue.SubIssuesSummary)
}

const detailsBatch = 50

const timelineQuery = `query($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Issue {
      title body lastEditedAt
      timelineItems(last: 100, itemTypes: [LABELED_EVENT, REOPENED_EVENT, RENAMED_TITLE_EVENT]) {
        nodes {
          __typename
          ... on LabeledEvent { createdAt label { name } actor { __typename login } }
          ... on RenamedTitleEvent { createdAt }
        }
      }
    }
  }
}`

type issueTimeline struct {
	forge.Text
	LastEditedAt  time.Time
	TimelineItems connection[struct {
		Kind      string `json:"__typename"`
		CreatedAt time.Time
		Label     struct{ Name string }
		Actor     struct {
			Kind  string `json:"__typename"`
			Login string
		}
	}]
}

func (t issueTimeline) details(label string) issueDetails {
	var details issueDetails
	var renamed time.Time
	for _, event := range t.TimelineItems.Nodes {
		switch {
		case event.Kind == "LabeledEvent" && strings.EqualFold(event.Label.Name, label):
			details = issueDetails{LabelledBy: account(event.Actor.Login, event.Actor.Kind), LabelledAt: event.CreatedAt}
		case event.Kind == "ReopenedEvent":
			details.Reopened = true
		case event.Kind == "RenamedTitleEvent":
			renamed = event.CreatedAt
		}
	}
	if t.LastEditedAt.Before(details.LabelledAt) && renamed.Before(details.LabelledAt) {
		details.Unedited = digest(t.Text)
	}
	return details
}

// readDetails returns the details of some issues, by number.
func (r *repo) readDetails(ctx context.Context, issues []*gh.Issue, label string) (map[int]issueDetails, error) {
	var all, blocked, parents []string
	listed := map[string]*gh.Issue{}
	for _, issue := range issues {
		id := issue.GetNodeID()
		listed[id] = issue
		all = append(all, id)
		if issue.GetIssueDependenciesSummary().GetBlockedBy() > 0 {
			blocked = append(blocked, id)
		}
		if subIssues := issue.GetSubIssuesSummary(); subIssues.GetTotal() > subIssues.GetCompleted() {
			parents = append(parents, id)
		}
	}

	waitsFor := map[string][]forge.IssueRef{}
	if err := r.addRelated(ctx, waitsFor, "blockedBy", blocked); err != nil {
		return nil, err
	}
	if err := r.addRelated(ctx, waitsFor, "subIssues", parents); err != nil {
		return nil, err
	}
	byNumber := map[int]issueDetails{}
	err := readNodes(ctx, r, timelineQuery, all, detailsBatch, func(id string, timeline issueTimeline) {
		details := timeline.details(label)
		details.Key = detailsKey(listed[id])
		details.WaitsFor = waitsFor[id]
		byNumber[listed[id].GetNumber()] = details
	})
	return byNumber, err
}

// GitHub allows an issue 50 dependencies and 100 sub-issues, so one page holds either.
const relatedQuery = `query($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Issue {
      repository { nameWithOwner }
      related: %s(first: 100) { nodes { number state repository { nameWithOwner } } }
    }
  }
}`

type relatedIssues struct {
	Repository struct{ NameWithOwner string }
	Related    connection[struct {
		Number     int
		State      string
		Repository struct{ NameWithOwner string }
	}]
}

// addRelated adds the open issues that a field lists. Each field has a query of its own, since an Enterprise Server may lack either.
func (r *repo) addRelated(ctx context.Context, waitsFor map[string][]forge.IssueRef, field string, ids []string) error {
	err := readNodes(ctx, r, fmt.Sprintf(relatedQuery, field), ids, detailsBatch, func(id string, issue relatedIssues) {
		for _, related := range issue.Related.Nodes {
			ref := forge.IssueRef{Number: related.Number}
			if related.Repository != issue.Repository {
				ref.Repo = related.Repository.NameWithOwner
			}
			if related.State == "OPEN" && !slices.Contains(waitsFor[id], ref) {
				waitsFor[id] = append(waitsFor[id], ref)
			}
		}
	})
	if errors.Is(err, errNoSuchField) {
		return nil
	}
	return err
}
