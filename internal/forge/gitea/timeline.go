package gitea

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

// event is an entry of a timeline. The SDK's type cannot hold one that has a label.
type event struct {
	ID       int64      `json:"id"`
	Type     string     `json:"type"`
	User     *sdk.User  `json:"user"`
	Created  time.Time  `json:"created_at"`
	Body     string     `json:"body"`
	Label    *sdk.Label `json:"label"`
	OldTitle string     `json:"old_title"`
	ReviewID int64      `json:"review_id"`
}

// timeline is an issue's events, oldest first.
type timeline []event

func (r *repo) timeline(ctx context.Context, number int) (timeline, error) {
	events, err := allPages(func(page sdk.ListOptions) ([]event, *sdk.Response, error) {
		events, resp, err := getPage[[]event](ctx, r, fmt.Sprintf("/issues/%d/timeline", number), page)
		if err == nil {
			resp.Header.Del("X-Total-Count") // For a timeline, the header counts only the page.
		}
		return events, resp, err
	})
	if err != nil {
		return nil, fmt.Errorf("read the timeline of #%d: %w", number, err)
	}
	return events, nil
}

// sinceLabelled returns the events from the last one that added a label. It is
// empty if the label was never added, or has been removed since.
func (t timeline) sinceLabelled(label string) timeline {
	for i, e := range slices.Backward(t) {
		if e.Type == "label" && e.Label != nil && e.Label.Name == label {
			if added := e.Body == "1"; added {
				return t[i:]
			}
			break
		}
	}
	return nil
}

func (t timeline) ofType(kind string) timeline {
	return slices.DeleteFunc(slices.Clone(t), func(e event) bool { return e.Type != kind })
}
