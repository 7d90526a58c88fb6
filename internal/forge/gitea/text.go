package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hench/internal/forge"
)

// TextWhenLabelled takes an issue that Issues has returned. It caches the text,
// so that later edits do not hide it.
func (r *repo) TextWhenLabelled(ctx context.Context, issue forge.Issue) (forge.Text, error) {
	unlock, err := r.memory.lock(ctx)
	if err != nil {
		return forge.Text{}, err
	}
	defer unlock()
	for label, known := range r.memory.listings {
		e := known.Issues[issue.Number]
		if e == nil || e.LabelEvent == 0 || e.Issue.LabelledBy != issue.LabelledBy || !e.Issue.LabelledAt.Equal(issue.LabelledAt) {
			continue
		}
		if e.WhenLabelled == nil && !e.TextUnknown {
			if e.WhenLabelled, err = r.readTextWhenLabelled(ctx, label, e); err != nil {
				return forge.Text{}, fmt.Errorf("read the history of #%d: %w", issue.Number, err)
			}
			if e.TextUnknown = e.WhenLabelled == nil; !e.TextUnknown {
				r.memory.saveText(label, e)
			}
		}
		if e.WhenLabelled != nil {
			return *e.WhenLabelled, nil
		}
	}
	return forge.Text{}, forge.ErrTextUnknown
}

// readTextWhenLabelled returns nil if the text cannot be shown.
func (r *repo) readTextWhenLabelled(ctx context.Context, label string, e *entry) (*forge.Text, error) {
	// The text is read first, so that the history holds every edit that is in it.
	issue, err := result(r.api(ctx).GetIssue(r.owner, r.name, int64(e.Issue.Number)))
	if err != nil {
		return nil, err
	}
	events, err := r.timeline(ctx, e.Issue.Number)
	if err != nil {
		return nil, err
	}
	since := events.sinceLabelled(label)
	if len(since) == 0 || since[0].ID != e.LabelEvent {
		return nil, nil
	}
	// A page of events that the token may not see looks like the end of the timeline, and could hide a new title.
	if endsEarly := issue.Updated.After(since[len(since)-1].Created.Add(overlap)); endsEarly {
		return nil, nil
	}
	text := &forge.Text{Title: issue.Title, Body: issue.Body}
	if renamed := since.ofType("change_title"); len(renamed) > 0 {
		text.Title = renamed[0].OldTitle
	}

	edited, shown, err := r.lastEdit(ctx, e.Issue.Number)
	if err != nil {
		return nil, err
	}
	// An edit of the body leaves no event. With no history to go by, any later change may have hidden one.
	if labelled := since[0].Created; shown && edited.Before(labelled) || !shown && !issue.Updated.After(labelled) {
		return text, nil
	}
	return nil, nil
}

// lastEdit returns when an issue's body was last edited, or zero if it never
// was. The API does not say, so this reads the list behind the page's "edited"
// menu. That page ignores tokens, so shown is false in a private repo.
func (r *repo) lastEdit(ctx context.Context, number int) (edited time.Time, shown bool, err error) {
	history, resp, err := get[struct {
		Results json.RawMessage `json:"results"`
	}](ctx, r, fmt.Sprintf("%s/issues/%d/content-history/list?comment_id=0", r.path(), number))
	if resp == nil || resp.StatusCode >= http.StatusInternalServerError {
		return edited, false, failure(resp, err)
	}
	if err != nil || resp.StatusCode != http.StatusOK {
		return edited, false, nil //nolint:nilerr // A sign-in page is not JSON, and only hides the history.
	}
	edited, shown = latestVersion(history.Results)
	return edited, shown, nil
}

// latestVersion returns the latest time in the list of a body's versions. It
// fails unless it can read every version, since the one that it cannot may be
// the latest.
func latestVersion(list []byte) (latest time.Time, ok bool) {
	var versions []struct {
		HTML string `json:"name"`
	}
	if json.Unmarshal(list, &versions) != nil {
		return time.Time{}, false
	}
	for _, version := range versions {
		// The time comes last, after the editor's name.
		const attribute = ` datetime="`
		at := strings.LastIndex(version.HTML, attribute)
		if at < 0 {
			return time.Time{}, false
		}
		value, _, _ := strings.Cut(version.HTML[at+len(attribute):], `"`)
		when, err := time.Parse(time.RFC3339, value)
		if err != nil {
			return time.Time{}, false
		}
		latest = later(latest, when)
	}
	return latest, true
}
