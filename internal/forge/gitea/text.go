package gitea

import (
	"context"
	"encoding/json"
	"errors"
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
	var versions []struct {
		HTML string `json:"name"`
	}
	if resp.StatusCode != http.StatusOK || errors.Join(err, json.Unmarshal(history.Results, &versions)) != nil {
		return edited, false, nil
	}
	for _, version := range versions {
		// The time comes last, after the editor's name.
		const attribute = ` datetime="`
		at := strings.LastIndex(version.HTML, attribute)
		if at < 0 {
			return edited, false, nil
		}
		value, _, _ := strings.Cut(version.HTML[at+len(attribute):], `"`)
		when, err := time.Parse(time.RFC3339, value)
		if err != nil {
			return edited, false, nil
		}
		if when.After(edited) {
			edited = when
		}
	}
	return edited, true, nil
}
