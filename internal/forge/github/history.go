package github

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hench/internal/forge"
)

// TextWhenLabelled makes no request for an issue that Issues has found unedited.
func (r *repo) TextWhenLabelled(ctx context.Context, issue forge.Issue) (forge.Text, error) {
	if issue.LabelledAt.IsZero() {
		return forge.Text{}, fmt.Errorf("read issue %d: %w", issue.Number, forge.ErrTextUnknown)
	}
	if r.isUnedited(issue) {
		return issue.Text, nil
	}
	data, err := query[struct{ Repository struct{ Issue history } }](ctx, r, historyQuery, variables{Owner: r.owner, Name: r.name, Number: issue.Number})
	if err != nil {
		return forge.Text{}, fmt.Errorf("read the edits of issue %d: %w", issue.Number, err)
	}
	title, titleKnown := data.Repository.Issue.titleAt(issue.LabelledAt)
	body, bodyKnown := data.Repository.Issue.bodyAt(issue.LabelledAt)
	if !titleKnown || !bodyKnown {
		return forge.Text{}, fmt.Errorf("read issue %d: %w", issue.Number, forge.ErrTextUnknown)
	}
	return forge.Text{Title: title, Body: body}, nil
}

func (r *repo) isUnedited(issue forge.Issue) bool {
	r.issueCache.Lock()
	defer r.issueCache.Unlock()
	text := digest(issue.Text)
	for _, known := range r.issueCache.load() {
		details := known.Details[issue.Number]
		if details.Unedited == text && details.LabelledAt.Equal(issue.LabelledAt) {
			return true
		}
	}
	return false
}

const historyQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      title body lastEditedAt includesCreatedEdit
      userContentEdits(first: 100) { nodes { editedAt deletedAt diff } }
      timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
        pageInfo { hasPreviousPage }
        nodes { ... on RenamedTitleEvent { createdAt previousTitle currentTitle } }
      }
    }
  }
}`

// history is an issue's text and its edits. Times are whole seconds, so an edit
// in the same second as the label leaves the text unknown.
type history struct {
	forge.Text
	LastEditedAt        time.Time
	IncludesCreatedEdit bool                // the oldest version is the one with which the issue was opened
	UserContentEdits    connection[version] // newest first
	TimelineItems       connection[rename]  // oldest first
}

type version struct {
	EditedAt, DeletedAt time.Time
	// Diff is the whole body, though the schema promises only a summary of the changes.
	Diff *string
}

type rename struct {
	CreatedAt                   time.Time
	PreviousTitle, CurrentTitle string
}

// maxVersions is how many versions of a body GitHub keeps. Beyond that, it
// keeps the first and the latest ones.
const maxVersions = 100

func (h history) titleAt(at time.Time) (title string, known bool) {
	title = h.Title
	for _, rename := range slices.Backward(h.TimelineItems.Nodes) {
		if rename.CurrentTitle != title || rename.CreatedAt.Equal(at) {
			return "", false
		}
		if rename.CreatedAt.Before(at) {
			return title, true
		}
		title = rename.PreviousTitle
	}
	return title, !h.TimelineItems.PageInfo.HasPreviousPage
}

func (h history) bodyAt(at time.Time) (body string, known bool) {
	if h.LastEditedAt.Before(at) {
		return h.Body, true
	}
	versions := h.UserContentEdits.Nodes
	// Neither the order nor the meaning of Diff is documented, so both are checked.
	newestFirst := slices.IsSortedFunc(versions, func(a, b version) int { return b.EditedAt.Compare(a.EditedAt) })
	if len(versions) == 0 || !newestFirst || versions[0].Diff == nil || *versions[0].Diff != h.Body {
		return "", false
	}
	for i, version := range versions {
		if i == maxVersions-1 {
			break // GitHub may have dropped versions before this one.
		}
		isOriginal := h.IncludesCreatedEdit && i == len(versions)-1
		if version.EditedAt.After(at) && !isOriginal {
			continue
		}
		if version.EditedAt.Equal(at) && !isOriginal || !version.DeletedAt.IsZero() || version.Diff == nil {
			break
		}
		return *version.Diff, true
	}
	return "", false
}
