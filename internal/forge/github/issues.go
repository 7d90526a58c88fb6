package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// labelledIssues is what GraphQL has said about the open issues with one label.
type labelledIssues struct {
	// LastEvent is the id of the repo's latest issue event that Details takes
	// into account.
	LastEvent int64                `json:"lastEvent"`
	Details   map[int]issueDetails `json:"details"` // by number
}

// Issues lists by REST, and reads by GraphQL the details of the issues that have changed.
func (r *repo) Issues(ctx context.Context, label string) ([]forge.Issue, error) {
	r.issueCache.Lock()
	defer r.issueCache.Unlock()
	byLabel := map[string]labelledIssues{}
	maps.Copy(byLabel, r.issueCache.load())
	known := byLabel[label]

	// The events are read first, so that an event during this look is still new
	// at the next one.
	if err := r.forgetChanged(ctx, &known); err != nil {
		return nil, fmt.Errorf("list the events of issues: %w", err)
	}
	listed, err := r.listIssues(ctx, label)
	if err != nil {
		return nil, fmt.Errorf("list the issues labelled %q: %w", label, err)
	}

	current := map[int]issueDetails{}
	var changed []*gh.Issue
	for _, issue := range listed {
		if details := known.Details[issue.GetNumber()]; details.Key == detailsKey(issue) {
			current[issue.GetNumber()] = details
		} else {
			changed = append(changed, issue)
		}
	}
	fresh, err := r.readDetails(ctx, changed, label)
	if err != nil {
		return nil, fmt.Errorf("read the details of the issues labelled %q: %w", label, err)
	}
	maps.Copy(current, fresh)
	byLabel[label] = labelledIssues{LastEvent: known.LastEvent, Details: current}
	r.issueCache.store(byLabel)

	var issues []forge.Issue
	for _, issue := range listed {
		// An issue without details has been deleted since it was listed.
		if details, ok := current[issue.GetNumber()]; ok {
			issues = append(issues, issueOf(issue, details))
		}
	}
	return issues, nil
}

// maxEventPages bounds the events that a look reads. After more than that, reading all the details again is cheaper.
const maxEventPages = 3

// forgetChanged drops the details of each issue that has had an event, or that
// waits for such an issue. The list of issues would miss some changes: it only
// counts dependencies, so it does not show when one replaces another.
func (r *repo) forgetChanged(ctx context.Context, known *labelledIssues) error {
	newest := known.LastEvent
	changed := map[int]bool{}
	for page := 1; ; page++ {
		events, resp, err := r.rest.Issues.ListRepositoryEvents(ctx, r.owner, r.name, &gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return errorOf(resp, err)
		}
		caughtUp := resp.NextPage == 0
		for _, event := range events {
			newest = max(newest, event.GetID())
			if event.GetID() > known.LastEvent {
				changed[event.GetIssue().GetNumber()] = true
			} else {
				caughtUp = true
			}
		}
		if !caughtUp && page == maxEventPages {
			known.Details = nil
		}
		if caughtUp || len(known.Details) == 0 {
			break
		}
	}
	known.LastEvent = newest
	maps.DeleteFunc(known.Details, func(number int, details issueDetails) bool {
		return changed[number] || slices.ContainsFunc(details.WaitsFor, func(ref forge.IssueRef) bool { return changed[ref.Number] })
	})
	return nil
}

func (r *repo) listIssues(ctx context.Context, label string) ([]*gh.Issue, error) {
	// Oldest first, so that a new issue changes only the last page.
	opts := gh.IssueListByRepoOptions{State: "open", Sort: "created", Direction: "asc"}
	// The filter would read a comma as the end of a label.
	if !strings.Contains(label, ",") {
		opts.Labels = []string{label}
	}
	issues, err := allPages(func(page gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		opts.ListOptions = page
		return r.rest.Issues.ListByRepo(ctx, r.owner, r.name, &opts)
	})
	issues = slices.DeleteFunc(issues, func(issue *gh.Issue) bool {
		return issue.IsPullRequest() || !slices.ContainsFunc(labelsOf(issue), func(name string) bool { return strings.EqualFold(name, label) })
	})
	slices.SortFunc(issues, func(a, b *gh.Issue) int { return cmp.Compare(a.GetNumber(), b.GetNumber()) })
	// An issue is on two pages if an earlier one got the label between them.
	return slices.CompactFunc(issues, func(a, b *gh.Issue) bool { return a.GetNumber() == b.GetNumber() }), err
}

func issueOf(issue *gh.Issue, details issueDetails) forge.Issue {
	result := forge.Issue{
		Number:     issue.GetNumber(),
		URL:        issue.GetHTMLURL(),
		Text:       textOf(issue),
		Author:     userOf(issue.User),
		Labels:     labelsOf(issue),
		LabelledBy: details.LabelledBy,
		LabelledAt: details.LabelledAt,
		Reopened:   details.Reopened,
		WaitsFor:   slices.Clone(details.WaitsFor),
	}
	if issue.GetComments() > 0 {
		// The time changes even if a new comment replaces a deleted one.
		result.Activity = digest(issue.GetComments(), issue.GetUpdatedAt())
	}
	return result
}

func textOf(issue *gh.Issue) forge.Text {
	return forge.Text{Title: issue.GetTitle(), Body: issue.GetBody()}
}

func labelsOf(issue *gh.Issue) []string {
	var names []string
	for _, label := range issue.Labels {
		names = append(names, label.GetName())
	}
	return names
}

func (r *repo) CloseIssue(ctx context.Context, number int) error {
	if _, err := checked(r.rest.Issues.Update(ctx, r.owner, r.name, number, gh.UpdateIssueRequest{State: new("closed"), StateReason: new("completed")})); err != nil {
		return fmt.Errorf("close issue %d: %w", number, err)
	}
	return nil
}
