package gitea

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"hench/internal/forge"
)

const (
	// overlap is how far a look reaches back before the last one. Gitea stamps
	// a change with the time before it commits the change.
	overlap = time.Second
	// relistAfter bounds how long a change goes unseen if it updates no issue's
	// time, as with a renamed label.
	relistAfter = 10 * time.Minute
)

// Issues costs two requests where nothing is new, and two more for each issue that has a blocker in another repo.
func (r *repo) Issues(ctx context.Context, label string) ([]forge.Issue, error) {
	unlock, err := r.memory.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// A look that fails keeps what it has read, and the next one starts from the same time.
	defer r.memory.save(label)

	known := r.memory.load(label)
	if err := r.look(ctx, label, known); err != nil {
		return nil, err
	}
	var issues []forge.Issue
	for _, number := range slices.Sorted(maps.Keys(known.Issues)) {
		issue := known.Issues[number].Issue
		issue.Labels = slices.Clone(issue.Labels)
		for _, b := range known.Issues[number].Blockers {
			if b.Open {
				issue.WaitsFor = append(issue.WaitsFor, b.IssueRef)
			}
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

// look brings a listing up to date.
func (r *repo) look(ctx context.Context, label string, known *listing) error {
	total, now, err := r.count(ctx, label)
	if err != nil {
		return err
	}
	changes, err := r.changesSince(ctx, known.Looked)
	if err != nil {
		return err
	}
	relist := total != known.Total || now.Sub(known.Listed).Abs() > relistAfter || changes.touch(known, label)
	if relist {
		if err := r.list(ctx, label, known); err != nil {
			return err
		}
	}

	// Closing or deleting a blocker does not update the time of the issue that
	// it blocks.
	mayHaveChanged := func(b blocker) bool {
		return b.Repo != "" || changes.include(b.Number) || relist && b.Open && known.Issues[b.Number] == nil
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for _, e := range known.Issues {
		if e.Read.IsZero() {
			reads.Go(func() error { return r.readDetails(ctx, label, e, now) })
		} else if slices.ContainsFunc(e.Blockers, mayHaveChanged) {
			reads.Go(func() error { return r.readBlockers(ctx, e) })
		}
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	known.Looked = now
	if relist {
		known.Listed = now
		known.Total = total
	}
	return nil
}

// openWith returns the filter for open issues with a label. The results must
// still be checked: the server ignores a label that the repo lacks, or inherits
// from its organisation.
func openWith(label string, page sdk.ListOptions) sdk.ListIssueOption {
	filter := sdk.ListIssueOption{ListOptions: page, State: sdk.StateOpen, Type: sdk.IssueTypeIssue}
	if !strings.Contains(label, ",") {
		filter.Labels = []string{label}
	}
	return filter
}

// count returns the number of listed issues and the server's time. A changed
// count is the only sign that an issue was deleted.
func (r *repo) count(ctx context.Context, label string) (total int, now time.Time, err error) {
	_, resp, err := r.api(ctx).ListRepoIssues(r.owner, r.name, openWith(label, sdk.ListOptions{Page: 1, PageSize: 1}))
	if err != nil {
		return 0, now, failure(resp, err)
	}
	total, _ = totalOf(resp)
	if now, err = http.ParseTime(resp.Header.Get("Date")); err != nil {
		now = time.Now().Truncate(time.Second)
	}
	return total, now, nil
}

// changes are the issues and pull requests, in any state, that have changed since the last look.
type changes struct {
	issues []*sdk.Issue
	// unknown says that the list is incomplete, so any issue may have changed.
	unknown bool
}

func (r *repo) changesSince(ctx context.Context, looked time.Time) (changes, error) {
	if looked.IsZero() {
		return changes{unknown: true}, nil
	}
	filter := sdk.ListIssueOption{ListOptions: sdk.ListOptions{Page: 1, PageSize: pageSize}, State: sdk.StateAll, Since: looked.Add(-overlap)}
	issues, resp, err := r.api(ctx).ListRepoIssues(r.owner, r.name, filter)
	if err != nil {
		return changes{}, failure(resp, err)
	}
	total, stated := totalOf(resp)
	return changes{issues: issues, unknown: !stated || total > len(issues)}, nil
}

func (c changes) include(number int) bool {
	return c.unknown || slices.ContainsFunc(c.issues, func(issue *sdk.Issue) bool { return int(issue.Index) == number })
}

// touch reports whether a changed issue is in a listing, or belongs in it.
func (c changes) touch(known *listing, label string) bool {
	return c.unknown || slices.ContainsFunc(c.issues, func(issue *sdk.Issue) bool {
		return known.Issues[int(issue.Index)] != nil || isOpenWith(issue, label)
	})
}

func isOpenWith(issue *sdk.Issue, label string) bool {
	return issue.PullRequest == nil && issue.State == sdk.StateOpen && slices.Contains(labelsOf(issue), label)
}

func labelsOf(issue *sdk.Issue) (names []string) {
	for _, label := range issue.Labels {
		names = append(names, label.Name)
	}
	return names
}

// list replaces a listing's issues, and keeps the details of each that has not changed.
func (r *repo) list(ctx context.Context, label string, known *listing) error {
	issues, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return r.api(ctx).ListRepoIssues(r.owner, r.name, openWith(label, page))
	})
	if err != nil {
		return err
	}
	entries := map[int]*entry{}
	for _, issue := range issues {
		if !isOpenWith(issue, label) {
			continue
		}
		number := int(issue.Index)
		e := known.Issues[number]
		if e == nil {
			e = &entry{}
		}
		// Times are whole seconds. An issue that changed while it was being
		// read may have changed again within that second.
		changedAsRead := !issue.Updated.Before(e.Read.Add(-overlap))
		if !issue.Updated.Equal(e.Updated) || changedAsRead {
			e.Updated = issue.Updated
			e.Read = time.Time{}
			e.TextUnknown = false
		}
		e.Issue.Number = number
		e.Issue.URL = issue.HTMLURL
		e.Issue.Labels = labelsOf(issue)
		e.Issue.Text = forge.Text{Title: issue.Title, Body: issue.Body}
		e.Issue.Author = authorOf(issue.Poster, issue.OriginalAuthor)
		entries[number] = e
	}
	known.Issues = entries
	return nil
}

// readDetails fills in what an issue's timeline and its dependencies tell.
func (r *repo) readDetails(ctx context.Context, label string, e *entry, now time.Time) error {
	events, err := r.timeline(ctx, e.Issue.Number)
	if err != nil {
		return err
	}
	var labelled event
	since := events.sinceLabelled(label)
	if len(since) > 0 {
		labelled = since[0]
	}
	if labelled.ID != e.LabelEvent {
		e.LabelEvent = labelled.ID
		e.WhenLabelled = nil
	}
	e.Issue.LabelledBy = userOf(labelled.User)
	e.Issue.LabelledAt = labelled.Created.UTC()
	e.Issue.Reopened = len(since.ofType("reopen")) > 0
	e.Issue.Activity = ""
	if comments := events.ofType("comment"); len(comments) > 0 {
		e.Issue.Activity = strconv.FormatInt(comments[len(comments)-1].ID, 10)
	}
	e.Blockers = nil
	if len(events.ofType("add_dependency")) > 0 {
		if err := r.readBlockers(ctx, e); err != nil {
			return err
		}
	}
	e.Read = now
	return nil
}

func (r *repo) readBlockers(ctx context.Context, e *entry) error {
	issues, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return r.api(ctx).ListIssueDependencies(r.owner, r.name, int64(e.Issue.Number), sdk.ListIssueDependenciesOptions{ListOptions: page})
	})
	// A repo that has turned dependencies off answers 404.
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return fmt.Errorf("read the dependencies of #%d: %w", e.Issue.Number, err)
	}
	e.Blockers = nil
	for _, issue := range issues {
		b := blocker{IssueRef: forge.IssueRef{Number: int(issue.Index)}, Open: issue.State != sdk.StateClosed}
		// The issue's URL has the repo's present name, which the remote may lack.
		if issue.Repository != nil && !strings.HasSuffix(e.Issue.URL, fmt.Sprintf("/%s/issues/%d", issue.Repository.FullName, e.Issue.Number)) {
			b.Repo = issue.Repository.FullName
		}
		e.Blockers = append(e.Blockers, b)
	}
	return nil
}

// CloseIssue fails for an issue that has an open blocker, which Gitea does not let anyone close.
func (r *repo) CloseIssue(ctx context.Context, number int) error {
	if _, err := result(r.api(ctx).EditIssue(r.owner, r.name, int64(number), sdk.EditIssueOption{State: new(sdk.StateClosed)})); err != nil {
		return fmt.Errorf("close #%d: %w", number, err)
	}
	return nil
}
